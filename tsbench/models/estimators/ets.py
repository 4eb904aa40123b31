"""Exponential smoothing, fitted to each series. Its forms are averaged by likelihood, where AutoETS picks one.

The seasons are smoothed first, additively or multiplicatively, and then the level and trend of what they leave.
"""

from itertools import product

import numpy as np

from tsbench.models.smoothing.base import LocalForecaster
from tsbench.models.smoothing.filters import Smoother, family, smooth
from tsbench.models.smoothing.seasons import adjust

ALPHAS = (0.02, 0.1, 0.25, 0.45, 0.7, 1.0)
FIRST_SLOPE = 1.5


def _fading(lasting: float, share: float, phi: float) -> Smoother:
    """An error moves the level for good by `lasting`; a `share` of the rest fades by `phi` a step."""
    fades = share * (1 - lasting)
    beta = -fades * (1 - phi) / phi
    return Smoother(lasting + fades, beta, phi, first_slope=-beta * phi / np.sqrt(1 - phi**2))


LEVEL = [Smoother(alpha) for alpha in ALPHAS]
DRIFT = [Smoother(alpha, first_slope=FIRST_SLOPE) for alpha in ALPHAS]
FADING = [_fading(*settings) for settings in product((0.02, 0.15), (0.5, 1.0), (0.5, 0.75, 0.92))]
DAMPED = [
    Smoother(alpha, share * alpha, phi, FIRST_SLOPE)
    for alpha, (share, phi) in product(ALPHAS[1:], ((0.05, 0.98), (0.2, 0.9), (0.3, 0.995)))
]


class Ets(LocalForecaster):
    def extend(self, values: np.ndarray) -> np.ndarray:
        # Yearly series often turn for good. At finer steps, what looks like a new slope seldom lasts.
        damped_prior = 0.05 if self.cycles else 2.0
        smoothers = family(LEVEL, 1) + family(DRIFT, 1) + family(FADING, 1) + family(DAMPED, damped_prior)
        adjusted, season = adjust(values, self.cycles, self.spec.horizon)
        return season.restore(smooth(adjusted, smoothers, self.spec.horizon))
