"""Hydra's side: resolvers, composing, and turning its complaints into advice."""

import os
import re
import secrets
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, cast

import hydra
import platformdirs
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.errors import (
    ConfigCompositionException,
    HydraException,
    MissingConfigException,
    OverrideParseException,
)
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from tsbench.app.config.catalogue import GROUPS, conf_folder, options
from tsbench.app.config.identity import config_hash
from tsbench.app.config.tuning import TunedSearchPath, TunedSource
from tsbench.errors import UserError, suggest


def default_data_dir() -> str:
    return os.environ.get("TSBENCH_DATA") or platformdirs.user_cache_dir("tsbench")


def unique_name() -> str:
    return f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{secrets.token_hex(3)}"


def to_settings(config: DictConfig, choices: Any) -> dict[str, Any]:
    """Plain resolved values, with the options that were chosen."""
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    settings = cast(dict[str, Any], OmegaConf.to_container(own, resolve=True, throw_on_missing=True))
    return settings | {"choices": {group: choices[group] for group in GROUPS}}


def swept(overrides: Iterable[str], typed: list[str]) -> list[str]:
    """Those of a job's overrides that the sweeper made: the command line does not hold them as they are."""
    return [override for override in overrides if override not in typed]


def job_folder(typed: list[str], *, _root_: DictConfig) -> str:
    """A sweep job's folder: its overrides, to read, and its config's hash, to find it again."""
    from tsbench.app.config.schema import check

    settings = to_settings(_root_, _root_.hydra.runtime.choices)
    try:
        key = config_hash(check(settings))[:8]
    except UserError:  # the job will say so itself, without stopping the others
        key = config_hash(settings)[:8]
    if earlier := next(Path(_root_.hydra.sweep.dir).glob(f"*-{key}"), None):
        return earlier.name
    overrides = sorted(_root_.hydra.overrides.task)
    leading = dict.fromkeys(swept(overrides, typed) + overrides)  # what differs must survive the cut to length
    pairs = (override.lstrip("+~").partition("=")[::2] for override in leading)
    hidden = ("sweep", "experiment", "logger", "data_dir", "plots")
    words = [f"{k.split('.')[-1]}_{Path(v).name}" for k, v in pairs if k.split(".")[0] not in hidden]
    return f"{re.sub(r'[^A-Za-z0-9._-]', '', '-'.join(words))[:120] or 'job'}-{key}"


def name_jobs_after(typed: list[str]) -> None:
    """Launchers hand the resolvers on to their workers, and with this one what was typed."""
    OmegaConf.register_new_resolver("job_folder", partial(job_folder, typed), replace=True)


OmegaConf.register_new_resolver("default_data_dir", default_data_dir, replace=True)
OmegaConf.register_new_resolver("unique_name", unique_name, replace=True, use_cache=True)
name_jobs_after([])
Plugins.instance().register(TunedSource)
Plugins.instance().register(TunedSearchPath)


def use_config_dir(folder: Path) -> None:
    """Let the user's YAML files find the Python files beside them, here and in a launcher's workers."""
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder} for --config-dir.")
    for path in folder.glob("*/*.yaml"):
        if (conf_folder() / path.relative_to(folder)).exists():
            raise UserError(f"{path} has the name of a built-in option, which Hydra would use instead; rename it.")
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))


def quoted(overrides: list[str]) -> list[str]:
    """Hydra's grammar has no place for accents or brackets in a bare value, and file and column names have both."""
    parser = OverridesParser.create()

    def quote(override: str) -> str:
        try:
            parser.parse_overrides([override])
        except HydraException:
            key, _, value = override.partition("=")
            if value[:1] not in "['\"":
                return f"{key}={QuotedString(value, Quote.single).with_quotes()}"
        return override

    return [quote(override) for override in overrides]


@contextmanager
def own_hydra() -> Iterator[Any]:
    """A Hydra of our own. The caller's is put back afterwards."""
    callers = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_module("tsbench.conf", version_base="1.3"):
            yield GlobalHydra.instance().hydra
    finally:
        GlobalHydra.instance().hydra = callers


def search_path(config_dir: Path | None) -> list[str]:
    """What --config-dir does, as an override."""
    if config_dir is None:
        return []
    return [f"hydra.searchpath=[{QuotedString(f'file://{config_dir.resolve()}', Quote.single).with_quotes()}]"]


def compose(overrides: list[str], config_dir: Path | None = None) -> DictConfig:
    with own_hydra():
        return hydra.compose("config", search_path(config_dir) + overrides, return_hydra_config=True)


def _keys(node: Any, prefix: str = "") -> Iterator[str]:
    for key, value in node.items():
        if isinstance(value, dict):
            yield from _keys(value, f"{prefix}{key}.")
        elif key != "_target_":
            yield f"{prefix}{key}"


def _unknown_key(key: str, overrides: list[str], config_dir: Path | None) -> str:
    choices = dict(override.split("=", 1) for override in overrides if override.partition("=")[0] in GROUPS)
    first = [f"{group}={names.split(',')[0]}" for group, names in choices.items()]
    group = key.partition(".")[0]
    swept_options = choices.get(group, "").split(",")
    if len(swept_options) > 1:
        having = [name for name in swept_options if key in known_keys([*first, f"{group}={name}"], config_dir)]
        if having and (lacking := [name for name in swept_options if name not in having]):
            return (
                f"{group}={lacking[0]} has no key {key}, though {group}={having[0]} has. "
                "Run them in two commands with the same sweep=NAME; the report will hold both."
            )
    keys = [name for name in known_keys(first, config_dir) if name.startswith("hydra") == key.startswith("hydra")]
    if key in keys:
        return f"Not every job of this sweep has a key {key}. Run those that have in a command of their own."
    keys += GROUPS
    same_ending = [name for name in keys if name.split(".")[-1] == key.split(".")[-1]]
    siblings = [name for name in keys if "." in key and name.startswith(f"{group}.")]
    advice = f"Did you mean '{same_ending[0]}'?" if same_ending else suggest(key, siblings or keys)
    return f"There is no key {key}. {advice}"


def known_keys(choices: list[str], config_dir: Path | None) -> list[str]:
    return list(_keys(OmegaConf.to_container(compose(choices, config_dir))))


@contextmanager
def explained(overrides: list[str], config_dir: Path | None, to_sweep: str = "Add -m") -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        known = error.options or options(group)
        raise UserError(f"There is no {group} '{option}'. {suggest(option, known)}") from error
    except OverrideParseException as error:
        raise UserError(
            f"The override {error.override} cannot be read. Write key=value, and quote names within a list, "
            "as in \"dataset.columns=['Sales (EUR)',visits]\"."
        ) from error
    except ConfigCompositionException as error:
        if unknown := re.match(r"Could not override '([^']+)'", str(error)):
            raise UserError(_unknown_key(unknown[1], overrides, config_dir)) from error
        if "Ambiguous value" in str(error):
            raise UserError(f"{str(error).splitlines()[0]}. {to_sweep} to sweep, or write a list as [a,b].") from error
        raise UserError(" ".join(str(error).split())) from error
    except (HydraException, OmegaConfBaseException) as error:
        if "does not support sweep type" in str(error):
            raise UserError("An interval has too many values to try them all. Add hydra/sweeper=search.") from error
        if missing := re.search(r"Missing mandatory value.*full_key: (\S+)", str(error), re.DOTALL):
            raise UserError(f"{missing[1]} needs a value: add {missing[1]}=...") from error
        raise UserError(" ".join(str(error).split())) from error
