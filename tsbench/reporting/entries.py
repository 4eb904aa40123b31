"""Finds the runs below some folders, and reads what a report needs of each."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tsbench.errors import UserError
from tsbench.store.folder import RunFolder

GROUPS = ("model", "head", "positional_encoding", "optimizer", "scheduler")
NOT_AXES = ("seed", "sweep", "plots", "data_dir", "logger", "choices", "protocol")
LOCATIONS = ("dataset.root", "dataset.url", "dataset.path", "dataset.test_path", "dataset.events")


@dataclass
class Entry:
    folder: RunFolder
    result: dict[str, Any]
    config: dict[str, Any]  # flat, with each group's chosen option and a short hash of the code
    targets: str  # equal for runs that were scored on the same test targets in the same unit


def collect(folders: list[Path]) -> tuple[list[Entry], dict[Path, str]]:
    """The finished runs below these folders, and what went wrong in each job that failed or is unfinished."""
    entries, failed = [], {}
    for folder in _run_folders(folders):
        try:
            status = folder.read("status") if folder.has("status") else {}
            if status.get("state") == "failed":
                failed[folder.path] = status["error"]
            if not folder.has("result"):
                failed.setdefault(folder.path, "It has not finished.")
                continue
            entries.append(_read(folder))
            if folder.path in failed:
                failed[folder.path] += " The rerun failed; its earlier result is shown."
        except UserError as error:
            failed.setdefault(folder.path, str(error))
        except (KeyError, TypeError, AttributeError):
            failed.setdefault(folder.path, "Its files are damaged, or not those of a tsbench run.")
    return entries, failed


def searches(folders: list[Path]) -> dict[Path, dict[str, Any]]:
    """The search.json of each search below these folders."""
    paths = sorted({path.parent for root in folders for path in root.rglob("search.json")})
    found = {path: RunFolder(path).read("search") for path in paths}
    return {path: search for path, search in found.items() if isinstance(search, dict) and "n_trials" in search}


def _run_folders(roots: list[Path]) -> list[RunFolder]:
    found = []
    for root in roots:
        if not root.is_dir():
            raise UserError(f"There is no folder {root}.")
        markers = [*root.rglob("identity.json"), *root.rglob("status.json")]
        for path in sorted({marker.parent for marker in markers}):
            folder = RunFolder(path)
            if path == root or not (folder.is_set_aside() or _is_trial(path)):
                found.append(folder)
    return found


def _is_trial(path: Path) -> bool:
    """A search's trials have no test scores, and search.json tells of them."""
    return any(parent.name == "trials" and (parent.parent / "search.json").is_file() for parent in path.parents)


def _read(folder: RunFolder) -> Entry:
    result, settings = folder.read("result"), folder.settings()
    flat = _flatten({key: value for key, value in settings.items() if key not in NOT_AXES})
    config = {group: settings["choices"][group] for group in GROUPS}
    config |= {key: value for key, value in flat.items() if key not in LOCATIONS}
    config["code"] = result["hashes"]["code"][:6]
    return Entry(folder, result, config, result.get("targets") or _targets_in_format_1(folder, result, config))


def _flatten(node: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in node.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            flat[prefix + key] = json.dumps(value, ensure_ascii=False)
        else:
            flat[prefix + key] = value
    return flat


def _targets_in_format_1(folder: RunFolder, result: dict[str, Any], config: dict[str, Any]) -> str:
    """Format 1 has no hash of the targets. This names what moved them, or their unit, in the version that wrote it."""
    task, facts = result["task"], ["format 1"]
    if task in ("long_term_forecast", "imputation"):  # scored in deviations of the rows that were trained on
        facts.append(f"train_fraction {config['task.train_fraction']}")
    if task == "trajectory" or (task == "long_term_forecast" and _has_several_series(folder)):
        facts.append(f"lookback {result['lookback']}")
    return ", ".join(facts)


def _has_several_series(folder: RunFolder) -> bool:
    return folder.has("task") and len(folder.read("task")["state"]["scaler"]["ids"]) > 1
