"""Forecasters that fit each series anew on the history they are given, and keep nothing."""

from abc import ABC, abstractmethod

import numpy as np

from tsbench.history import History
from tsbench.models.base import Forecaster
from tsbench.spec import Spec

CONTEXT = 1024  # rows that are read, unless a cycle needs more
LONGEST_CYCLE = 2016  # a week of five-minute steps
CELLS_AT_ONCE = 2**18  # keeps the arrays in the processor's cache


class LocalForecaster(Forecaster, ABC):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.cycles = sorted(cycle for cycle in {spec.season, *spec.cycles} if 1 < cycle <= LONGEST_CYCLE)
        self.context = max(CONTEXT, 3 * max(self.cycles, default=0))

    @abstractmethod
    def extend(self, values: np.ndarray) -> np.ndarray:
        """[T, N] -> [H, N]"""

    def forecast(self, history: History) -> np.ndarray:
        rows = int(np.clip(history.lengths.max(), 1, self.context))
        windows = max(1, CELLS_AT_ONCE // (rows * self.spec.outputs))
        parts = (history.take(slice(first, first + windows)) for first in range(0, len(history), windows))
        return np.concatenate([self._forecast_part(part, rows) for part in parts])

    def _forecast_part(self, history: History, rows: int) -> np.ndarray:
        outputs = self.spec.outputs
        values = history.last(rows)[..., -outputs:]
        side_by_side = np.ascontiguousarray(values.swapaxes(0, 1), dtype=float).reshape(rows, -1)
        forecast = self.extend(side_by_side).reshape(self.spec.horizon, -1, outputs).swapaxes(0, 1)
        silent = np.isnan(values).all(1, keepdims=True)
        if not silent.any():
            return forecast
        last_value = history.last(1, filled=True)[..., -outputs:]
        return np.where(silent, np.nan_to_num(last_value), forecast)


def span(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[N] each series' first and last row with a value; all rows where it has none."""
    seen = ~np.isnan(values)
    return seen.argmax(0), len(values) - 1 - seen[::-1].argmax(0)


def latest(values: np.ndarray, rows: int) -> np.ndarray:
    """Only the `rows` rows up to each series' last value."""
    first = np.maximum(span(values)[1] + 1 - rows, 0)
    kept = np.where(np.arange(len(values))[:, None] >= first, values, np.nan)
    return kept[first.min() :]


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """0 where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.inf)
