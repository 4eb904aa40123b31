"""The Theta method: simple exponential smoothing that drifts along the series' straight line.

Assimakopoulos and Nikolopoulos 2000, in the form of Hyndman and Billah, Unmasking the Theta Method, 2003. Their
drift is half the line's slope. Here it grows to the whole slope as that stands out from the noise of each step.
"""

import numpy as np

from tsbench.models.smoothing.base import LocalForecaster, latest, ratio, span
from tsbench.models.smoothing.filters import Smoother, smooth, trend_steps
from tsbench.models.smoothing.seasons import adjust

ROWS = 128  # an older slope says little about the next steps
STEADY = 0.3  # a squared slope of this share of the steps' variance is followed by three quarters
SMOOTHERS = tuple(Smoother(alpha) for alpha in (0.02, 0.07, 0.15, 0.3, 0.5, 0.7, 0.85, 1.0))


class Theta(LocalForecaster):
    def extend(self, values: np.ndarray) -> np.ndarray:
        horizon = self.spec.horizon
        adjusted, season = adjust(values, self.cycles, horizon)
        adjusted = latest(adjusted, ROWS)
        drift, since_last = _drift(adjusted), np.arange(len(adjusted))[:, None] - span(adjusted)[1]
        level = smooth(adjusted - drift * since_last, SMOOTHERS, horizon)
        return season.restore(level + drift * trend_steps(adjusted, horizon))


def _drift(values: np.ndarray) -> np.ndarray:
    slope, steps = _slope(values), np.diff(values, axis=0)
    noise = ratio(np.nansum((steps - slope) ** 2, 0), (~np.isnan(steps)).sum(0))
    steadiness = ratio(slope**2, slope**2 + STEADY * noise)
    return slope * (1 + steadiness) / 2


def _slope(values: np.ndarray) -> np.ndarray:
    """[N] of the least-squares line."""
    seen = ~np.isnan(values)
    time = _centred(np.arange(len(values))[:, None], seen)
    return ratio((time * _centred(values, seen)).sum(0), (time * time).sum(0))


def _centred(values: np.ndarray, seen: np.ndarray) -> np.ndarray:
    mean = ratio(np.where(seen, values, 0).sum(0), seen.sum(0))
    return np.where(seen, values - mean, 0)
