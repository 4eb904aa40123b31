"""Decides what each column is to a forecast: a target, or a covariate that is past, known in advance or static."""

import logging
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from tsbench.data.covariates import Roles
from tsbench.data.endings import history_ends
from tsbench.data.kinds import Panel
from tsbench.data.rows import between, count_rows, reduce_series
from tsbench.errors import UserError, listed

log = logging.getLogger(__name__)
Features = Literal["M", "S", "MS"]
TARGET_NAMES = ("y", "target")
# Text that nobody named as a covariate is taken for names or notes when it has more values than these.
MAX_CATEGORIES, MAX_PAST_CATEGORIES = 100, 12
PLANNED_ROWS = 3  # a row or two without a target are more likely late than planned


def candidate_targets(panel: Panel, features: Features | None, horizon: int | None) -> list[str]:
    """The columns to forecast. If nobody names them, `assign_roles` still takes the static ones away."""
    told = panel.layout.get("target")
    covariates = [*(panel.layout.get("known") or []), *(panel.layout.get("static") or [])]
    if both := sorted(set(told or []) & set(covariates)):
        raise UserError(f"'{both[0]}' is named both as a target and as a covariate; take it out of one list.")
    numeric = [name for name in panel.columns if name not in panel.categories and name not in covariates]
    if not numeric:
        raise UserError("No column of numbers is left to forecast; name one with dataset.target.")
    named = told or [name for name in numeric if name.lower() in TARGET_NAMES][:1]
    if features in ("S", "MS"):
        return named or [panel.target or numeric[-1]]
    if named and features is None:
        return named
    if panel.layout.get("known") is None:
        return _ending_early(panel, numeric, horizon) or numeric
    return numeric


def _ending_early(panel: Panel, columns: list[str], horizon: int | None) -> list[str]:
    """The columns that are empty in last rows that hold a plan. Other columns that end early have merely stopped."""
    starts, ends = panel.bounds[:-1], panel.bounds[1:]
    last_rows = between(np.maximum(ends - max(horizon or 0, PLANNED_ROWS), starts), ends, len(panel.values))
    has_values = count_rows(last_rows[:, None] & ~np.isnan(panel.values), panel.bounds) > 0
    empty = has_values.mean(0) < 0.5  # not in every series, as one that has stopped has no plan
    early = [name for name, is_empty in zip(panel.columns, empty, strict=True) if is_empty and name in columns]
    if not early:
        return []
    history, _ = history_ends(panel, early)
    ahead = panel.values[between(history, ends, len(panel.values))][:, ~empty]
    is_brief = (ends - history).max() <= 2 * horizon if horizon else len(ahead) <= len(panel.values) / 3
    is_stepwise = all(len(np.unique(column)) <= min(MAX_PAST_CATEGORIES, len(column) / 2) for column in ahead.T)
    return early if is_brief or is_stepwise else []


@dataclass(frozen=True)
class Evidence:
    """What the training rows and the future rows show of a column. Validation and test rows have no say."""

    empty: bool
    changes: bool  # within some series
    differs: bool  # between series
    planned: bool  # it is filled in the future rows
    about_to_change: bool  # the future rows hold a value that training does not
    categories: list[str] | None  # None for numbers

    @classmethod
    def of(cls, name: str, training: Panel, future: Panel, horizon: int) -> Self:
        seen, ahead = (panel.values[:, panel.columns.index(name)] for panel in (training, future))
        highs, lows = (reduce_series(end, seen, training.bounds, np.nan) for end in (np.fmax, np.fmin))
        high, low = np.fmax.reduce(highs), np.fmin.reduce(lows)
        categories = None
        if name in training.categories:
            categories = [training.categories[name][int(code)] for code in np.unique(seen[~np.isnan(seen)])]
        enough_rows = future.lengths.max() >= min(horizon, PLANNED_ROWS)
        return cls(
            empty=bool(np.isnan(high)),
            changes=bool((highs > lows).any()),
            differs=bool(high > low),
            planned=bool(enough_rows and np.isnan(ahead).mean() < 0.5),
            about_to_change=bool(((ahead > high) | (ahead < low)).any()),
            categories=categories,
        )


def assign_roles(
    training: Panel, future: Panel, candidates: list[str], features: Features | None, horizon: int
) -> Roles:
    layout = training.layout
    evidence = {name: Evidence.of(name, training, future, horizon) for name in training.columns}
    targets = candidates
    if not layout.get("target") and layout.get("static") is None:
        targets = [name for name in candidates if not _is_static(evidence[name])] or candidates

    chosen: dict[str, list[str]] = {"past": [], "known": [], "static": []}
    left_out = []
    for name in training.columns:
        if name in targets:
            continue
        role = _told_role(name, evidence[name], layout) or _guessed_role(evidence[name], layout, features)
        if role in chosen:
            chosen[role].append(name)
        else:
            left_out.append(f"{name} ({role})")
    if left_out:
        log.info("Left out: %s.", listed(left_out))
    categories = {name: texts for names in chosen.values() for name in names if (texts := evidence[name].categories)}
    holidays = layout.get("holidays")
    return Roles(targets, chosen["past"], chosen["known"], chosen["static"], categories, holidays=holidays)


def _is_static(column: Evidence) -> bool:
    return column.differs and not column.changes


def _told_role(name: str, column: Evidence, layout: dict[str, list[str] | None]) -> str | None:
    if column.empty:
        return None
    if name in (layout.get("known") or []):
        return "known"
    if name not in (layout.get("static") or []):
        return None
    if column.changes:
        raise UserError(f"'{name}' changes within a series, so it is not static; list it in dataset.known instead.")
    return "static"


def _guessed_role(column: Evidence, layout: dict[str, list[str] | None], features: Features | None) -> str:
    """Or the reason for leaving it out."""
    texts = len(column.categories or [])
    if column.empty:
        return "empty in the training rows"
    if features == "S":
        return "task.features=S"
    if texts > MAX_CATEGORIES:
        return "text with too many values"
    if _is_static(column) and layout.get("static") is None:
        return "static"
    if not column.differs and not column.about_to_change:
        return "constant in the training rows"
    if column.planned and layout.get("known") is None:
        return "known"
    return "past" if texts <= MAX_PAST_CATEGORIES else "text with too many values"
