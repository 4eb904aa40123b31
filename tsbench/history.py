"""The whole past of each window, for models that read more than a look-back. It is numpy, in the data's units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor


def _unscaled(origins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros((len(origins), 1)), np.ones((len(origins), 1))


@dataclass(frozen=True, eq=False)
class Archive:
    """The rows that histories look into: series laid end to end. Missing values are NaN."""

    values: np.ndarray  # [rows, C], the targets last
    known: np.ndarray  # [rows, K]
    static: np.ndarray  # [series, S]
    starts: np.ndarray  # [series] the first row that may be read
    ends: np.ndarray  # [series]
    scale_at: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]] = _unscaled  # origins -> [B, C] mean, deviation

    @cached_property
    def last_observed(self) -> np.ndarray:
        """[rows, C] the latest row, at or before each, that has a value; -1 where there is none."""
        return _latest(~np.isnan(self.values))

    @cached_property
    def changes(self) -> np.ndarray:
        """[rows, C] the latest row, at or before each, from which the next value differs; -1 where there is none."""
        before = np.vstack([np.full_like(self.last_observed[:1], -1), self.last_observed[:-1]])
        differs = np.abs(self.values - np.take_along_axis(self.values, before, 0)) > 0
        return np.maximum.accumulate(np.where(differs, before, -1))

    @cached_property
    def last_negative(self) -> np.ndarray:
        """[rows, C] the latest row, at or before each, that is below 0; -1 where there is none."""
        return _latest(self.values < 0)


def _latest(flags: np.ndarray) -> np.ndarray:
    rows = np.arange(len(flags), dtype=np.int32)[:, None]
    return np.maximum.accumulate(np.where(flags, rows, -1))


@dataclass(frozen=True, eq=False)
class History:
    """The rows before each of B origins, of which there is at least one. No value at or after an origin can be
    read, except those of known covariates."""

    archive: Archive
    origins: Tensor  # [B] each window's first row to be forecast

    @classmethod
    def of(
        cls,
        series: Sequence[np.ndarray],
        horizon: int,
        known: Sequence[np.ndarray] | None = None,
        static: np.ndarray | None = None,
    ) -> Self:
        """One window after each series [T] or [T, C], whose known covariates are [T + horizon, K]."""
        tables = [np.asarray(values, float).reshape(len(values), -1) for values in series]
        rows = np.concatenate([np.pad(table, ((0, horizon), (0, 0)), constant_values=np.nan) for table in tables])
        bounds = np.cumsum([0, *(len(table) + horizon for table in tables)])
        covariates = np.empty((len(rows), 0)) if known is None else np.concatenate(known)
        constants = np.empty((len(tables), 0)) if static is None else static
        archive = Archive(rows, covariates, constants, bounds[:-1], bounds[1:])
        return cls(archive, torch.from_numpy(bounds[1:] - horizon))

    def __len__(self) -> int:
        return len(self.origins)

    @cached_property
    def _origins(self) -> np.ndarray:
        return self.origins.cpu().numpy()

    @cached_property
    def series(self) -> np.ndarray:
        """[B] which series each window continues. The numbers differ from file to file: do not learn them."""
        return np.searchsorted(self.archive.ends, self._origins)

    @cached_property
    def lengths(self) -> np.ndarray:
        """[B] rows of history."""
        return self._origins - self.archive.starts[self.series]

    @property
    def static(self) -> np.ndarray:
        """[B, S]"""
        return self.archive.static[self.series]

    @property
    def constant(self) -> np.ndarray:
        """[B, C], true where the history has no two different values."""
        return self.archive.changes[self._origins - 1] < self.archive.starts[self.series, None]

    @property
    def has_been_negative(self) -> np.ndarray:
        """[B, C]"""
        return self.archive.last_negative[self._origins - 1] >= self.archive.starts[self.series, None]

    def at(self, lags: np.ndarray, filled: bool = False) -> np.ndarray:
        """[B, n, C] values `lags` ([n] or [B, n]) rows back; 1 is the latest. NaN where there is no such row.

        With `filled`, a gap takes the last value before it.
        """
        rows = self._origins[:, None] - lags
        first = self.archive.starts[self.series, None]
        outside = (rows < first) | (lags < 1)
        rows = np.where(outside, first, rows)
        if filled:
            sources = self.archive.last_observed[rows]
            values = self.archive.values[sources, np.arange(sources.shape[-1])]
            values[sources < first[..., None]] = np.nan
        else:
            values = self.archive.values[rows]
        values[outside] = np.nan
        return values

    def last(self, count: int, filled: bool = False) -> np.ndarray:
        """[B, count, C] the latest rows in order of time, NaN before a series' start."""
        return self.at(np.arange(count, 0, -1), filled)

    def known(self, steps: np.ndarray) -> np.ndarray:
        """[B, n, K] known covariates at `steps` ([n] or [B, n]): 0 is the first step ahead and -1 the latest row."""
        rows = self._origins[:, None] + steps
        first, end = self.archive.starts[self.series, None], self.archive.ends[self.series, None]
        outside = (rows < first) | (rows >= end)
        values = self.archive.known[np.where(outside, first, rows)]
        values[outside] = np.nan
        return values

    def take(self, windows: np.ndarray | slice) -> Self:
        return replace(self, origins=torch.from_numpy(self._origins[windows]))

    def earlier(self, rows: np.ndarray | int) -> Self:
        """These windows as they stood some rows ago: at least 0, and under their `lengths`."""
        return replace(self, origins=torch.from_numpy(self._origins - np.clip(rows, 0, self.lengths - 1)))

    def split_with_sizes(self, sizes: list[int]) -> list[Self]:
        return [replace(self, origins=origins) for origins in self.origins.split_with_sizes(sizes)]

    def scaled(self, forecast: np.ndarray) -> Tensor:
        """A forecast [B, H, O] in the data's units, in the units of a batch's targets."""
        mean, std = (part[:, None, -forecast.shape[-1] :] for part in self.archive.scale_at(self._origins))
        return torch.from_numpy((forecast - mean) / std).float()
