"""Gathers runs, finds the axes that vary, and pools seeds and nothing else."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tsbench.errors import UserError
from tsbench.scoring.metrics import as_error
from tsbench.store.folder import RunFolder

T = TypeVar("T")
GROUPS = ("model", "head", "positional_encoding", "optimizer", "scheduler")
NOT_AXES = ("seed", "sweep", "plots", "data_dir", "logger", "choices", "protocol")
LOCATIONS = ("dataset.root", "dataset.url", "dataset.path", "dataset.test_path")


@dataclass
class Entry:
    folder: RunFolder
    result: dict[str, Any]
    config: dict[str, Any]  # flat


@dataclass
class Variant:
    """Runs that differ in their seed alone."""

    axes: dict[str, Any]
    runs: list[Entry]

    @property
    def result(self) -> dict[str, Any]:
        return self.runs[0].result

    @property
    def label(self) -> str:
        return label(self.axes) or self.result["model"]

    @property
    def setting(self) -> str:
        return label(self.result["setting"])

    def values(self, *path: str) -> np.ndarray:
        """Of each run's result at this path; NaN where it has none."""
        found: list[Any] = [run.result for run in self.runs]
        for key in path:
            found = [(node or {}).get(key) for node in found]
        return np.array(found, float)


@dataclass
class Section:
    """Variants on the same task, data and protocol."""

    variants: list[Variant]

    @property
    def metrics(self) -> list[str]:
        shown = [name for v in self.variants for name in v.result["shown"] if name in v.result["metrics"]["test"]]
        return list(dict.fromkeys(shown))

    @property
    def criterion(self) -> str:
        """The validation score that all variants were judged by, or else one that they all have."""
        named = dict.fromkeys(variant.result["validation"]["metric"] for variant in self.variants)
        shared = [
            name for name in [*named, *self.metrics] if all(name in v.result["metrics"]["val"] for v in self.variants)
        ]
        return shared[0]

    def contests(self) -> dict[str, list[Variant]]:
        """For each setting, such as a horizon, its variants from best to worst on validation."""
        criterion = self.criterion
        return {
            setting: sorted(variants, key=lambda v: as_error(criterion, v.values("metrics", "val", criterion).mean()))
            for setting, variants in group_by(self.variants, lambda variant: variant.setting).items()
        }


def label(axes: dict[str, Any]) -> str:
    named = (
        str(value) if key in GROUPS else f"{key.split('.')[-1]} {value}"
        for key, value in axes.items()
        if value is not None
    )
    return ", ".join(named)


def group_by(items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Any, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def _flatten(node: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in node.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = json.dumps(value) if isinstance(value, list) else value
    return flat


def collect(folders: list[Path]) -> tuple[list[Entry], dict[Path, str]]:
    """The finished runs below these folders, and why each other run has no result."""
    entries, failed = [], {}
    for root in folders:
        if not root.is_dir():
            raise UserError(f"There is no folder {root}.")
        for path in sorted({marker.parent for name in ("identity", "status") for marker in root.rglob(f"{name}.json")}):
            folder = RunFolder(path)
            if folder.is_set_aside() and path != root:
                continue
            try:
                if folder.has("status") and (status := folder.read("status")).get("state") == "failed":
                    raise UserError(status["error"])
                if not folder.has("result"):
                    raise UserError("It has not finished.")
                result, settings = folder.read("result"), folder.settings()
            except UserError as error:
                failed[path] = str(error)
                continue
            flat = _flatten({key: value for key, value in settings.items() if key not in NOT_AXES})
            config = {group: settings["choices"][group] for group in GROUPS}
            config |= {key: value for key, value in flat.items() if key not in LOCATIONS}
            entries.append(Entry(folder, result, config | {"code": result["hashes"]["code"][:6]}))
    return entries, failed


def _axes(entries: list[Entry]) -> list[str]:
    """The keys that vary, less those that merely follow from the choice of model, head and so on."""

    def kinds(keys: list[str]) -> int:
        return len({tuple(entry.config.get(key) for key in keys) for entry in entries})

    chosen: list[str] = []
    for group in GROUPS:
        chosen += [group] * (kinds([*chosen, group]) > kinds(chosen))
    keys = dict.fromkeys(key for entry in entries for key in entry.config if key != "code")
    explained = kinds(chosen)
    axes = chosen + [key for key in keys if kinds([*chosen, key]) > explained]
    return axes + ["code"] * (kinds([*axes, "code"]) > kinds(axes))


def compare(entries: list[Entry]) -> list[Section]:
    def subject(entry: Entry) -> Hashable:
        return (
            *(entry.result[key] for key in ("task", "dataset", "variant", "protocol")),
            entry.result["hashes"]["data"],
        )

    return [_section(members) for _, members in sorted(group_by(entries, subject).items())]


def _section(entries: list[Entry]) -> Section:
    axes = _axes(entries)
    groups = group_by(entries, lambda entry: (label(entry.result["setting"]), *(entry.config.get(key) for key in axes)))
    variants = [
        Variant(
            dict(zip(axes, values[1:], strict=True)),
            [same[-1] for _, same in sorted(group_by(runs, _seed).items())],
        )
        for values, runs in groups.items()
    ]
    variants.sort(key=lambda v: [(0, x, "") if isinstance(x, int | float) else (1, 0, str(x)) for x in v.axes.values()])
    return Section(variants)


def _seed(entry: Entry) -> int:
    return entry.result["seed"]


def verdict(ranked: list[Variant], metric: str) -> str:
    """Whether the leader's gap to the runner-up on test is more than seed noise, by Welch's t-test."""
    leader, runner_up = ranked[:2]
    first, second = (variant.values("metrics", "test", metric) for variant in (leader, runner_up))
    gap = as_error(metric, second.mean()) - as_error(metric, first.mean())
    opening = (
        f"Best on validation: {leader.label}. On test its {metric} is {abs(gap):.3g} "
        f"{'better' if gap >= 0 else 'worse'} than that of the runner-up, {runner_up.label}"
    )
    if min(len(first), len(second)) < 2:
        return f"{opening}; it takes two seeds of each to tell that from seed noise."
    if not np.ptp(first) and not np.ptp(second):
        return f"{opening}; neither varies with the seed."
    from scipy.stats import ttest_ind_from_stats

    summaries = [x for sample in (first, second) for x in (sample.mean(), sample.std(ddof=1), len(sample))]
    p = ttest_ind_from_stats(*summaries, equal_var=False).pvalue
    return f"{opening}, which is {'more than' if p < 0.05 else 'within'} seed noise (Welch's t-test, p = {p:.2g})."
