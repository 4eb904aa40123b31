"""Intervals around any model's forecast. `learning/conformal.py` fits them to its backtest errors."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tsbench.history import History
from tsbench.spec import Spec

LEVELS = np.r_[0.0001, 0.001, np.arange(1, 200) / 200, 0.999, 0.9999]
PRIOR_CHANGES = 2  # how many of a series' own changes the other series' count for


@dataclass(frozen=True)
class Movement:
    """How much each of B windows has lately moved from step to step. All are [B, O], in the data's units."""

    change: np.ndarray  # the mean absolute change
    count: np.ndarray  # of changes seen
    level: np.ndarray  # the mean absolute value

    @classmethod
    def of(cls, history: History, spec: Spec) -> Self:
        rows = int(np.clip(4 * max(spec.horizon, spec.season), 16, 256))
        recent = history.last(rows)[..., -spec.outputs :]
        change, count = _mean(np.abs(np.diff(recent, axis=1)))
        return cls(change, count, _mean(np.abs(recent))[0])

    def scale(self, usual_share: np.ndarray) -> np.ndarray:
        """A series too new to tell is taken to move by the share of its level that is usual in the others."""
        return (self.count * self.change + PRIOR_CHANGES * usual_share * self.level) / (self.count + PRIOR_CHANGES)


def _mean(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count = (~np.isnan(values)).sum(1)
    return np.nansum(values, 1) / count.clip(1), count


@dataclass(frozen=True)
class Bands:
    """A quantile is the forecast plus the series' scale, times the spread of its step and channel, times a quantile
    of the standardised errors. All levels share the first two, so bands cannot cross."""

    usual_share: np.ndarray  # [O]
    by_step: np.ndarray  # [H]
    by_channel: np.ndarray  # [O]
    errors: np.ndarray  # ascending quantiles at LEVELS

    def spread(self, scale: np.ndarray) -> np.ndarray:
        """[B, H or 1, O] -> [B, H, O]"""
        return scale * self.by_step[:, None] * self.by_channel

    def error_at(self, level: float) -> float:
        """Below the median it is never positive, and above it never negative, so a band holds its forecast."""
        error = float(np.interp(level, LEVELS, self.errors))
        if level < 0.5:
            return min(error, 0)
        return max(error, 0) if level > 0.5 else 0

    def to_state(self) -> dict[str, Any]:
        return {name: values.tolist() for name, values in vars(self).items()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**{name: np.array(values) for name, values in state.items()})
