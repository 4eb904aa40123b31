"""The Theta method: simple exponential smoothing that drifts at half the slope of the series' straight line.

Assimakopoulos and Nikolopoulos 2000, in the form of Hyndman and Billah, Unmasking the Theta Method, 2003.
"""

import numpy as np

from tsbench.models.smoothing.base import LocalForecaster, latest, ratio
from tsbench.models.smoothing.filters import Smoother, smooth
from tsbench.models.smoothing.seasons import adjust

ROWS = 128  # an older slope says little about the next steps
SMOOTHERS = tuple(Smoother(alpha) for alpha in (0.02, 0.07, 0.15, 0.3, 0.5, 0.7, 0.85, 1.0))


class Theta(LocalForecaster):
    def extend(self, values: np.ndarray) -> np.ndarray:
        horizon = self.spec.horizon
        adjusted, season = adjust(values, self.cycles, horizon)
        adjusted = latest(adjusted, ROWS)
        drift = np.arange(-len(adjusted), horizon)[:, None] * _slope(adjusted) / 2
        level = smooth(adjusted - drift[:-horizon], SMOOTHERS, horizon)
        return season.restore(level + drift[-horizon:])


def _slope(values: np.ndarray) -> np.ndarray:
    """[N] of the least-squares line."""
    seen = ~np.isnan(values)
    time = _centred(np.arange(len(values))[:, None], seen)
    return ratio((time * _centred(values, seen)).sum(0), (time * time).sum(0))


def _centred(values: np.ndarray, seen: np.ndarray) -> np.ndarray:
    mean = ratio(np.where(seen, values, 0).sum(0), seen.sum(0))
    return np.where(seen, values - mean, 0)
