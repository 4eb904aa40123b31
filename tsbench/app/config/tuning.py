"""The rules of conf/tuned/rules.yaml, which Hydra sees as a group with an option for every combination."""

from collections.abc import Mapping
from functools import cache
from typing import Any, cast

from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import OmegaConf

from tsbench.app.config.catalogue import conf_folder

GROUP = "tuned"
MATCHED = ("task", "dataset", "model", "experiment")  # in the order in which conf/config.yaml joins them


@cache
def rules() -> list[dict[str, Any]]:
    return cast(list[dict[str, Any]], OmegaConf.to_container(OmegaConf.load(conf_folder() / GROUP / "rules.yaml")))


def tuned_values(choices: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    values: dict[str, dict[str, Any]] = {}
    for rule in rules():
        if all(_matches(choices[group], wanted) for group, wanted in rule["when"].items()):
            for group in rule:
                if group != "when":
                    values.setdefault(group, {}).update(rule[group])
    return values


def _matches(choice: str, wanted: str | list[str]) -> bool:
    return choice in wanted if isinstance(wanted, list) else choice == wanted


def in_effect(settings: dict[str, Any]) -> list[str]:
    """The tuned values that neither the experiment nor the command line replaced, written as overrides."""
    found = []
    for group, values in tuned_values(settings["choices"]).items():
        for key, value in values.items():
            if settings[group].get(key) == value:
                found.append(f"{group}.{key}={_as_typed(value)}")
    return found


def _as_typed(value: Any) -> str:
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)


class TunedSource(ConfigSource):
    """Answers for `tuned/TASK+DATASET+MODEL+EXPERIMENT`."""

    @staticmethod
    def scheme() -> str:
        return GROUP

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return config_path == GROUP

    def is_config(self, config_path: str) -> bool:
        return config_path.startswith(f"{GROUP}/")

    def load_config(self, config_path: str) -> ConfigResult:
        names = config_path.removeprefix(f"{GROUP}/").split("+", len(MATCHED) - 1)
        values = tuned_values(dict(zip(MATCHED, names, strict=True)))
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(values), {"package": "_global_"})

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return []


class TunedSearchPath(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        search_path.append("tsbench", f"{GROUP}://")
