"""Per-series, per-channel scaling."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tsbench.data.kinds import Panel


def series_mean(values: np.ndarray, counted: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """[series, channels] over the counted cells; NaN where there are none."""
    starts = np.minimum(bounds[:-1], len(values) - 1)
    count = np.add.reduceat(counted, starts, dtype=np.int64) * (np.diff(bounds) > 0)[:, None]
    total = np.add.reduceat(np.where(counted, values, 0), starts)
    return np.divide(total, count, out=np.full(total.shape, np.nan), where=count > 0)


def per_row(per_series: np.ndarray, panel: Panel) -> np.ndarray:
    return per_series if len(per_series) == 1 else np.repeat(per_series, panel.lengths, axis=0)


def naive_error(panel: Panel, rows: np.ndarray, season: int) -> np.ndarray:
    """MASE's denominator: the mean absolute change over one season, within these rows of each series."""
    change = np.abs(panel.values - np.roll(panel.values, season, axis=0))
    inside = np.arange(len(rows)) - panel.bounds[panel.series_of_row] >= season
    return series_mean(change, (rows & np.roll(rows, season) & inside)[:, None] & ~np.isnan(change), panel.bounds)


@dataclass(frozen=True)
class Scaler:
    ids: list[str]
    mean: np.ndarray  # [series, channels]
    std: np.ndarray

    @classmethod
    def standard(cls, panel: Panel, rows: np.ndarray) -> Self:
        """Mean and population deviation of these rows. A constant channel is divided by 1."""
        counted = rows[:, None] & ~np.isnan(panel.values)
        mean = np.nan_to_num(series_mean(panel.values, counted, panel.bounds))
        std = np.sqrt(series_mean(np.square(panel.values - per_row(mean, panel)), counted, panel.bounds))
        return cls(panel.ids, mean, np.where(std > 1e-12 * np.abs(mean), std, 1))

    @classmethod
    def by_naive_error(cls, panel: Panel, rows: np.ndarray) -> Self:
        """No centring, so ratios such as sMAPE are unchanged, and an absolute error is a MASE."""
        error = naive_error(panel, rows, panel.season)
        level = series_mean(np.abs(panel.values), rows[:, None] & ~np.isnan(panel.values), panel.bounds)
        return cls(
            panel.ids,
            np.zeros_like(error),
            np.where(error > 1e-9 * level, error, np.where(level > 0, level, 1)),
        )

    def adopt(self, trained: "Scaler") -> Self:
        """Take the trained statistics for the series that training knew, and keep these for the others."""
        known = {name: index for index, name in enumerate(trained.ids)}
        if len(self.ids) == len(trained.ids) == 1 and "" in (self.ids[0], trained.ids[0]):
            known = {self.ids[0]: 0}
        index = np.array([known.get(name, -1) for name in self.ids])
        pairs = ((trained.mean, self.mean), (trained.std, self.std))
        return type(self)(self.ids, *(np.where(index[:, None] >= 0, theirs[index], own) for theirs, own in pairs))

    def scale(self, panel: Panel) -> np.ndarray:
        centred = panel.values - per_row(self.mean, panel)
        return np.divide(centred, per_row(self.std, panel), out=centred).astype(np.float32, order="C")

    def to_state(self) -> dict[str, Any]:
        return {"ids": self.ids, "mean": self.mean.tolist(), "std": self.std.tolist()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(state["ids"], np.array(state["mean"]), np.array(state["std"]))
