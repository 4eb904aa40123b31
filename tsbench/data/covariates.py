"""What each column is to a forecast: a target, or a covariate that is past, known in advance or static."""

import logging
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from tsbench.data import calendar
from tsbench.data.endings import history_ends
from tsbench.data.kinds import Panel
from tsbench.data.rows import between, reduce_series
from tsbench.data.steps import Step
from tsbench.errors import UserError
from tsbench.spec import Covariate

log = logging.getLogger(__name__)
Features = Literal["M", "S", "MS"]
TARGET_NAMES = ("y", "target")
HOLIDAYS = ("holiday", "days_to_holiday", "days_since_holiday")
# Text that nobody named as a covariate is taken for names or notes when it has more values than these.
MAX_CATEGORIES, MAX_PAST_CATEGORIES = 100, 12


@dataclass(frozen=True)
class Roles:
    targets: list[str]
    past: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    static: list[str] = field(default_factory=list)
    categories: dict[str, list[str]] = field(default_factory=dict)  # of the text among them, as seen in training
    calendar: list[str] = field(default_factory=list)
    holidays: str | None = None

    @property
    def columns(self) -> list[str]:
        return [*self.past, *self.targets, *self.known, *self.static]

    def known_covariates(self) -> tuple[Covariate, ...]:
        dated = [Covariate(name, calendar=True, period=calendar.CYCLING[name][0]) for name in self.calendar]
        if self.holidays:
            dated += [Covariate(name, calendar=True) for name in HOLIDAYS]
        return (*map(self._covariate, self.known), *dated)

    def static_covariates(self) -> tuple[Covariate, ...]:
        return tuple(map(self._covariate, self.static))

    def _covariate(self, name: str) -> Covariate:
        return Covariate(name, len(self.categories.get(name, ())))


@dataclass(frozen=True)
class Series:
    """A panel in the form that forecasters read."""

    panel: Panel  # its channels are the past covariates, then the targets
    known: np.ndarray  # [rows, K]
    static: np.ndarray  # [series, S]


def candidate_targets(panel: Panel, features: Features | None, horizon: int) -> list[str]:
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


def _ending_early(panel: Panel, columns: list[str], horizon: int) -> list[str]:
    """The columns that are empty in a last stretch, of a horizon or more, in which the others are filled."""
    ends, starts = panel.bounds[1:], panel.bounds[:-1]
    last_rows = between(np.maximum(ends - horizon, starts), ends, len(panel.values))
    empty = np.isnan(panel.values[last_rows]).all(0)
    early = [name for name in columns if empty[panel.columns.index(name)]]
    if early and (ends - history_ends(panel, early)[0]).sum() <= len(panel.values) / 3:
        return early
    return []


def assign_roles(
    history: Panel, training: np.ndarray, future: Panel, candidates: list[str], features: Features | None, horizon: int
) -> Roles:
    """From what the user said, the training rows and the future rows. Validation and test rows have no say."""
    layout, seen = history.layout, np.where(training[:, None], history.values, np.nan)
    highest, lowest = (reduce_series(end, seen, history.bounds, np.nan) for end in (np.fmax, np.fmin))
    named_target = bool(layout.get("target")) or len(candidates) == 1
    chosen: dict[str, list[str]] = {"targets": [], "past": [], "known": [], "static": []}
    categories, left_out = {}, {}
    for index, name in enumerate(history.columns):
        high, low, planned = highest[:, index], lowest[:, index], future.values[:, index]
        if np.isnan(high).all() and name not in candidates:
            left_out[name] = "empty in the training rows"
            continue
        steady = not (high > low).any()
        alike = steady and not np.fmax.reduce(high) > np.fmin.reduce(low)
        role = next((role for role in ("known", "static") if name in (layout.get(role) or [])), None)
        if role == "static" and not steady:
            raise UserError(f"'{name}' changes within a series, so it is not static; list it in dataset.known instead.")
        if name in history.categories:
            codes = np.unique(seen[:, index])
            categories[name] = [history.categories[name][int(code)] for code in codes[~np.isnan(codes)]]
        if role:
            chosen[role].append(name)
        elif name in candidates and (named_target or alike or not steady or layout.get("static") is not None):
            chosen["targets"].append(name)
        elif features == "S":
            left_out[name] = "task.features=S"
        elif len(categories.get(name, ())) > MAX_CATEGORIES:
            left_out[name] = "text with too many values"
        elif steady and not alike and layout.get("static") is None:
            chosen["static"].append(name)
        elif alike and not (np.abs(planned - np.fmax.reduce(high)) > 0).any():
            left_out[name] = "constant in the training rows"
        elif layout.get("known") is None and _filled_ahead(future, planned, horizon):
            chosen["known"].append(name)
        elif len(categories.get(name, ())) > MAX_PAST_CATEGORIES:
            left_out[name] = "text with too many values"
        else:
            chosen["past"].append(name)
    if not chosen["targets"]:  # every column is constant in every series
        chosen["targets"] = candidates
        chosen["static"] = [name for name in chosen["static"] if name not in candidates]
    if left_out:
        log.info("Left out: %s.", ", ".join(f"{name} ({reason})" for name, reason in left_out.items()))
    categories = {name: values for name, values in categories.items() if name not in left_out}
    return Roles(
        chosen["targets"], chosen["past"], chosen["known"], chosen["static"], categories, [], layout.get("holidays")
    )


def _filled_ahead(future: Panel, values: np.ndarray, horizon: int) -> bool:
    """A row or two without a target are more likely late than planned."""
    return bool(future.lengths.max() >= min(horizon, 3) and np.isnan(values).mean() < 0.5)


def arrange(panel: Panel, roles: Roles) -> Series:
    channels = panel.with_columns([name for name in (*roles.past, *roles.targets) if name not in roles.categories])
    if texts := [name for name in roles.past if name in roles.categories]:
        flags = {}
        for name in texts:
            codes = _values(panel, roles, name)
            for code, category in enumerate(roles.categories[name]):
                flags[f"{name}={category}"] = np.where(np.isnan(codes), np.nan, codes == code)
        values = np.column_stack([*flags.values(), channels.values])
        channels = replace(channels, values=values, columns=[*flags, *channels.columns])

    known = np.empty((len(panel.values), len(roles.known_covariates())), np.float32)
    for index, column in enumerate([*(_values(panel, roles, name) for name in roles.known), *_dated(panel, roles)]):
        known[:, index] = column
    static = np.empty((len(panel.ids), len(roles.static)), np.float32)
    for index, name in enumerate(roles.static):
        firsts = pd.Series(_values(panel, roles, name)).groupby(panel.series_of_row).first()
        static[:, index] = firsts.reindex(range(len(static)))
    return Series(channels, known, static)


def _values(panel: Panel, roles: Roles, name: str) -> np.ndarray:
    """A column's numbers, or its text as training's codes. Text that training did not see counts as missing."""
    values = panel.values[:, panel.columns.index(name)]
    if name not in roles.categories:
        return values
    codes = pd.Index(roles.categories[name]).get_indexer(panel.categories.get(name, []))
    table = np.r_[np.where(codes < 0, np.nan, codes), np.nan]
    return table[np.nan_to_num(values, nan=-1).astype(int)]


def _dated(panel: Panel, roles: Roles) -> list[np.ndarray]:
    if not (roles.calendar or roles.holidays):
        return []
    if panel.times is None:
        raise UserError("The calendar and dataset.holidays need a column of dates, and this data has none.")
    positions, distinct = pd.factorize(panel.times)
    columns = [calendar.cycling_values(distinct, name) for name in roles.calendar]
    if roles.holidays:
        columns += list(calendar.holiday_features(distinct, Step.parse(str(panel.step)), roles.holidays).T)
    return [column[positions] for column in columns]
