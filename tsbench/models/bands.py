"""Intervals around any model's forecast. `learning/conformal.py` fits them to its backtest errors."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from tsbench.data.scaling import Units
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
    is_amount: np.ndarray  # no value is negative
    wander: np.ndarray  # the power of the lag by which changes grow: 0 for noise, 0.5 for a random walk; or NaN

    @classmethod
    def of(cls, history: History, spec: Spec) -> Self:
        rows = int(np.clip(4 * max(spec.horizon, spec.season), 16, 256))
        recent = history.last(rows)[..., -spec.outputs :]
        changes = np.diff(recent, axis=1)
        usual, count = _mean(np.abs(changes))
        latest, latest_count = _mean(np.abs(changes[:, -(rows // 4) :]))
        unrest = np.where((latest_count > 0) & (usual > 0), (1 + latest / np.where(usual > 0, usual, 1)) / 2, 1)
        if 1 < spec.season < rows / 2:  # a change that comes every season is no surprise
            surprise, seen = _mean(np.abs(changes[:, spec.season :] - changes[:, : -spec.season]) / np.sqrt(2))
            usual = np.where((seen >= 4) & (surprise > 0), np.minimum(usual, surprise), usual)
        return cls(
            usual * unrest,
            count,
            _mean(np.abs(recent))[0],
            np.count_nonzero(recent < 0, axis=1) == 0,
            _wander(recent, usual, spec),
        )

    def scale(self, usual_share: np.ndarray, forecast: Tensor, units: Units) -> Tensor:
        """[B, H, O], scaled as the forecast is. A series too new to tell is taken to move by the share of its level
        that is usual in the others. As with counts, the errors of an amount grow as its root."""
        moves = (self.count * self.change + PRIOR_CHANGES * usual_share * self.level) / (self.count + PRIOR_CHANGES)
        # The widening is sqrt((|forecast| / level + 0.2) / 1.2). All that a window's steps share is worked out first.
        per_level = self.is_amount / (1.2 * np.where(self.level > 0, self.level, np.inf))
        growth = (forecast * _at_every_step(units.std * per_level)).add_(_at_every_step(units.mean * per_level)).abs_()
        widening = growth.add_(_at_every_step(np.where(self.is_amount, 0.2 / 1.2, 1))).clamp_(max=10).sqrt_()
        return widening.mul_(_at_every_step(moves / units.std))


def _at_every_step(values: np.ndarray) -> Tensor:
    """[B, O] -> [B, 1, O]"""
    return torch.from_numpy(values).float()[:, None]


def _wander(recent: np.ndarray, change: np.ndarray, spec: Spec) -> np.ndarray:
    """From the changes over about a horizon of whole seasons."""
    season = spec.season if spec.season < recent.shape[1] / 2 else 1
    lag = max(2, season, min(spec.horizon, recent.shape[1] // 4) // season * season)
    far, count = _mean(np.abs(recent[:, lag:] - recent[:, :-lag]))
    ratio = np.where((count >= lag) & (far > 0) & (change > 0), far, np.nan) / np.where(change > 0, change, 1)
    return np.log(ratio) / np.log(lag)


def _mean(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    total = values.sum(1)
    count = np.full(total.shape, values.shape[1])
    if np.isnan(total).any():
        total, count = np.nansum(values, 1), (~np.isnan(values)).sum(1)
    return total / count.clip(1), count


@dataclass(frozen=True)
class Bands:
    """A quantile is the forecast plus the series' scale, times the spread of its step and channel, times a quantile
    of the standardised errors. All levels share the first two, so bands cannot cross."""

    usual_share: np.ndarray  # [O]
    by_step: np.ndarray  # [H]
    by_channel: np.ndarray  # [O]
    errors: np.ndarray  # ascending quantiles at LEVELS

    def spread(self, scale: Tensor) -> Tensor:
        """[B, H, O]"""
        return scale * torch.from_numpy(np.outer(self.by_channel, self.by_step).T).float()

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
