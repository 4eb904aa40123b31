"""Per-series, per-channel scaling, and the units of scaled scores."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from tsbench.data.kinds import Panel
from tsbench.data.rows import count_rows, per_row, reduce_series
from tsbench.data.splits import Fold

ENOUGH_VALUES = 6  # to tell a series' scale


class Units(NamedTuple):
    mean: np.ndarray
    std: np.ndarray

    def restore(self, scaled: Any) -> np.ndarray:
        """[B, ..., O] of the last O channels, in the data's units, given units [B, C]."""
        scaled = np.asarray(scaled)
        shape = (len(self.mean), *[1] * (scaled.ndim - 2), scaled.shape[-1])
        mean, std = (part[:, -scaled.shape[-1] :].reshape(shape) for part in self)
        return scaled * std + mean


@dataclass(frozen=True)
class Scaler:
    """`mean` is NaN where there was no value to fit on, and `std` also where the values were all the same."""

    ids: list[str]
    mean: np.ndarray  # [series, channels]
    std: np.ndarray

    def at(self, series: np.ndarray) -> Units:
        return Units(self.mean[series], self.std[series])

    def only(self, cells: np.ndarray) -> Self:
        return replace(self, mean=np.where(cells, self.mean, np.nan), std=np.where(cells, self.std, np.nan))

    def otherwise(self, other: "Scaler") -> Self:
        """With the other's statistics where this one saw no value."""
        unseen = np.isnan(self.mean)
        return replace(self, mean=np.where(unseen, other.mean, self.mean), std=np.where(unseen, other.std, self.std))

    def filled(self) -> Self:
        """Without NaN. What was never seen is taken to be like the other series, and a constant is divided by 1."""
        if not np.isnan(self.std).any():
            return self
        typical = replace(self, mean=_median(self.mean), std=_median(self.std))
        likened = self.otherwise(typical)
        return replace(self, mean=np.nan_to_num(likened.mean), std=np.nan_to_num(likened.std, nan=1))

    def for_series(self, ids: list[str]) -> Self:
        """For the series of another file. Those that were not fitted have no statistics."""
        positions = positions_of(ids, self.ids)
        return type(self)(ids, *self.at(positions)).only(positions[:, None] >= 0)

    def scale(self, panel: Panel) -> np.ndarray:
        centred = panel.values - per_row(self.mean, panel)
        return np.divide(centred, per_row(self.std, panel), out=centred).astype(np.float32, order="C")

    def to_state(self) -> dict[str, Any]:
        return {"ids": self.ids, "mean": self.mean.tolist(), "std": self.std.tolist()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(state["ids"], np.array(state["mean"], float), np.array(state["std"], float))


def positions_of(ids: list[str], known: list[str]) -> np.ndarray:
    """Where each series is among the known ones, or -1. A file without ids continues the only series."""
    if len(ids) == len(known) == 1 and "" in (ids[0], known[0]):
        return np.zeros(1, int)
    return pd.Index(known).get_indexer(ids)


@dataclass(frozen=True)
class Standard:
    """Mean and population deviation."""

    def fit(self, panel: Panel, rows: np.ndarray) -> Scaler:
        counted = _counted(panel, rows)
        mean = series_mean(panel.values, counted, panel.bounds)
        std = np.sqrt(series_mean(np.square(panel.values - per_row(mean, panel)), counted, panel.bounds))
        return Scaler(panel.ids, mean, np.where(std > 1e-12 * np.abs(mean), std, np.nan))

    def running(self, panel: Panel) -> Units:
        """[rows, channels] the statistics of each series up to and with each row."""
        first = _by_series(panel.values, panel).transform("first").to_numpy()
        change = panel.values - first  # squares of large values would drown a small spread
        mean = running_mean(change, panel)
        return Units(first + mean, np.sqrt((running_mean(change**2, panel) - mean**2).clip(0)))


@dataclass(frozen=True)
class ByNaiveError:
    """The mean, and MASE's denominator, so that an absolute error is a MASE."""

    centred: bool = True

    def fit(self, panel: Panel, rows: np.ndarray) -> Scaler:
        counted = _counted(panel, rows)
        change = seasonal_change(np.where(counted, panel.values, np.nan), panel)
        error = series_mean(change, ~np.isnan(change), panel.bounds)
        standard = Standard().fit(panel, rows)
        mean = standard.mean if self.centred else 0 * standard.mean
        return Scaler(panel.ids, mean, np.where(error > 1e-6 * standard.std, error, standard.std))

    def running(self, panel: Panel) -> Units:
        mean, std = Standard().running(panel)
        error = running_mean(seasonal_change(panel.values, panel), panel)
        return Units(mean if self.centred else 0 * mean, np.where(error > 1e-6 * std, error, std))


Scaling = Standard | ByNaiveError


def fit_where_sure(scaling: Scaling, panel: Panel, rows: np.ndarray) -> tuple[Scaler, Scaler]:
    """The scaler; and the same without the series that have a mere handful of values, unless all are like that."""
    scaler, counts = scaling.fit(panel, rows), count_rows(_counted(panel, rows), panel.bounds)
    return scaler, scaler.only(counts >= np.minimum(ENOUGH_VALUES, counts.max(0)))


def score_units(scaling: Scaling, panel: Panel, fold: Fold) -> tuple[Scaler, Scaler]:
    """The units of validation scores and of test scores. They follow from the data and the fold alone, so that
    all models' scores can be compared: those of a series' training rows or, where it has too few, of its rows up to
    the end of the part that is scored. A channel that is constant in them has no unit."""
    rows = fold.rows("training", panel)
    _, trained = fit_where_sure(scaling, panel, rows)
    val, test = trained, trained
    if np.isnan(trained.mean).any():
        rows = rows | fold.rows("validation", panel)
        val = trained.otherwise(scaling.fit(panel, rows))
        test = trained.otherwise(scaling.fit(panel, rows | fold.rows("test", panel)))
    return val, test


def series_mean(values: np.ndarray, counted: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """[series, channels] over the counted cells; NaN where there are none."""
    count = count_rows(counted, bounds)
    total = reduce_series(np.add, np.where(counted, values, 0), bounds, 0)
    return np.divide(total, count, out=np.full(total.shape, np.nan), where=count > 0)


def running_mean(values: np.ndarray, panel: Panel) -> np.ndarray:
    """[rows, channels] of each series' values up to and with each row; NaN before the first."""
    seen = ~np.isnan(values)
    total = _by_series(np.where(seen, values, 0), panel).cumsum().to_numpy()
    count = _by_series(seen, panel).cumsum().to_numpy()
    return np.divide(total, count, out=np.full(total.shape, np.nan), where=count > 0)


def seasonal_change(values: np.ndarray, panel: Panel, season: int | None = None) -> np.ndarray:
    """[rows, channels] the absolute change over one season; NaN in each series' first season."""
    return np.abs(_by_series(values, panel).diff(season or panel.season).to_numpy())


def _counted(panel: Panel, rows: np.ndarray) -> np.ndarray:
    return rows[:, None] & ~np.isnan(panel.values)


def _by_series(values: np.ndarray, panel: Panel) -> Any:
    return pd.DataFrame(values, copy=False).groupby(panel.series_of_row)


def _median(statistic: np.ndarray) -> np.ndarray:
    return pd.DataFrame(statistic).median().to_numpy()
