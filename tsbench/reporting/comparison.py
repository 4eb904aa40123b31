"""Which runs may be pooled (seeds, and nothing else), and which may be compared (those with the same test targets)."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from tsbench.reporting.entries import GROUPS, Entry
from tsbench.scoring.metrics import as_error

T = TypeVar("T")


@dataclass(eq=False)
class Variant:
    """Runs that differ in their seed alone."""

    axes: dict[str, Any]  # its value of each key that varies in its section
    runs: list[Entry]
    name: str = ""  # what tells it from its rivals, and is the same on every data set

    @property
    def result(self) -> dict[str, Any]:
        return self.runs[0].result

    @property
    def config(self) -> dict[str, Any]:
        return self.runs[0].config

    @property
    def targets(self) -> str:
        """Several, where the seed draws the test cases."""
        return " ".join(sorted({run.targets for run in self.runs}))

    def values(self, *path: str) -> np.ndarray:
        """Of each run's result at this path; NaN where it has none."""
        found: list[Any] = [run.result for run in self.runs]
        for key in path:
            found = [(node or {}).get(key) for node in found]
        return np.array(found, float)

    def test(self, metric: str) -> np.ndarray:
        return self.values("metrics", "test", metric)


@dataclass(eq=False)
class Contest:
    """Variants that were tested in the same setting on the same targets: a row of the main table."""

    variants: list[Variant]
    criterion: str  # the validation score that ranks them
    facts: dict[str, Any]  # the setting, and whatever else tells this contest from the others on its data

    @cached_property
    def ranked(self) -> list[Variant]:
        """From best to worst on validation."""

        def error(variant: Variant) -> float:
            score = variant.values("metrics", "val", self.criterion).mean()
            return np.inf if np.isnan(score) else as_error(self.criterion, score)

        return sorted(self.variants, key=error)

    def baselines(self, metric: str) -> dict[str, float]:
        """The score of each baseline that has one and was not itself run as a variant."""
        found: dict[str, float] = {}
        names = {variant.name for variant in self.variants}
        for variant in self.variants:
            for name, scores in variant.result["baselines"].items():
                if name not in found and name not in names and scores.get(metric) is not None:
                    found[name] = variant.values("baselines", name, metric).mean()
        return found


@dataclass
class Section:
    """Variants on the same task, data and protocol."""

    variants: list[Variant]

    @property
    def result(self) -> dict[str, Any]:
        return self.variants[0].result

    @cached_property
    def metrics(self) -> list[str]:
        """The test scores to show, the leading one first."""
        results = [variant.result for variant in self.variants]
        return distinct(name for result in results for name in result["shown"] if name in result["metrics"]["test"])

    @cached_property
    def criterion(self) -> str:
        """The validation score that all variants were judged by, or else one that they all have."""
        results = [variant.result for variant in self.variants]
        candidates = distinct(result["validation"]["metric"] for result in results) + self.metrics
        shared = (name for name in candidates if all(name in result["metrics"]["val"] for result in results))
        return next(shared, candidates[0])

    @cached_property
    def contests(self) -> list[Contest]:
        contests = []
        for alike in group_by(self.variants, lambda variant: label(variant.result["setting"])).values():
            groups = list(group_by(alike, lambda variant: variant.targets).values())
            for variants, marks in zip(groups, _marks(groups), strict=True):
                contests.append(Contest(variants, self.criterion, variants[0].result["setting"] | marks))
        return sorted(contests, key=lambda contest: _in_order(contest.facts.values()))


def compare(entries: list[Entry]) -> list[Section]:
    def subject(entry: Entry) -> Hashable:
        result = entry.result
        return result["task"], result["dataset"], result["variant"], result["protocol"], result["hashes"]["data"]

    sections = [_section(members) for _, members in sorted(group_by(entries, subject).items())]
    for family in group_by(sections, lambda section: (section.result["task"], section.result["protocol"])).values():
        _name_variants([contest for section in family for contest in section.contests])
    return sections


def _section(entries: list[Entry]) -> Section:
    axes = _varying([entry.config for entry in entries])

    def recipe(entry: Entry) -> Hashable:
        return label(entry.result["setting"]), entry.result["format"], *map(entry.config.get, axes)

    variants = []
    for runs in group_by(entries, recipe).values():
        by_seed = {run.result["seed"]: run for run in runs}  # a run that was repeated counts once
        values = {key: runs[0].config.get(key) for key in axes}
        variants.append(Variant(values, [by_seed[seed] for seed in sorted(by_seed)]))
    return Section(sorted(variants, key=lambda variant: _in_order(variant.axes.values())))


def _varying(configs: list[dict[str, Any]]) -> list[str]:
    """The keys that vary, less those that merely follow from the choice of model, head and so on."""

    def adds_to(keys: list[str], key: str) -> bool:
        """Whether configs that agree in all of `keys` can differ in `key`."""
        seen: dict[Hashable, Any] = {}
        for config in configs:
            value = config.get(key)
            if seen.setdefault(tuple(map(config.get, keys)), value) != value:
                return True
        return False

    groups: list[str] = []
    for group in GROUPS:
        if adds_to(groups, group):
            groups.append(group)
    keys = distinct(key for config in configs for key in config if key != "code")
    axes = groups + [key for key in keys if adds_to(groups, key)]
    if adds_to(axes, "code"):
        axes.append("code")
    return axes


def _name_variants(contests: list[Contest]) -> None:
    """By the keys in which rivals differ, so that a horizon or a data set's own settings do not split a column."""
    configs = [variant.config for contest in contests for variant in contest.variants]
    keys = [group for group in ("model", "head") if len({config[group] for config in configs}) > 1]
    for contest in contests:
        keys += _varying([variant.config for variant in contest.variants])
    keys = sorted(distinct(keys), key=lambda key: key not in GROUPS)
    for contest in contests:
        for variant in contest.variants:
            own = {key: variant.config[key] for key in keys if key in variant.config}
            variant.name = label(own) or variant.result["model"]


def _marks(groups: list[list[Variant]]) -> list[dict[str, Any]]:
    """What tells apart groups that have the same setting and different targets: the keys to blame, if any are."""
    marks: list[dict[str, Any]] = [{} for _ in groups]
    for key in groups[0][0].config:
        is_option = key.startswith(("task.", "dataset.")) and not key.endswith("._target_")
        if not is_option or any(key not in group[0].config for group in groups):
            continue
        values = [{variant.config.get(key) for variant in group} for group in groups]
        if all(len(own) == 1 for own in values) and any(own != values[0] for own in values):
            for mark, own in zip(marks, values, strict=True):
                mark[key] = own.pop()
    if len({label(mark) for mark in marks}) < len(groups):
        for mark, group in zip(marks, groups, strict=True):
            mark["targets"] = group[0].targets[:8]
    return marks


def label(values: dict[str, Any]) -> str:
    """Such as "dlinear, lr 0.001"."""
    parts = []
    for key, value in values.items():
        text = "null" if value is None else str(value)
        parts.append(text if key in GROUPS else f"{key.split('.')[-1]} {text}")
    return ", ".join(parts)


def _in_order(values: Iterable[Any]) -> list[tuple[int, float, str]]:
    """A sort key: numbers by size, then the rest as text."""
    return [(0, value, "") if isinstance(value, int | float) else (1, 0, str(value)) for value in values]


def group_by(items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Any, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def distinct(items: Iterable[T]) -> list[T]:
    """In the order in which they first come."""
    return list(dict.fromkeys(items))
