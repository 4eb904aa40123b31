"""A forecast's targets and covariates, and the arrays that they become."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tsbench.data import calendar
from tsbench.data.kinds import Panel
from tsbench.data.steps import Step
from tsbench.errors import UserError
from tsbench.spec import Covariate

HOLIDAYS = ("holiday", "days_to_holiday", "days_since_holiday")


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
