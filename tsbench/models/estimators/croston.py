"""Intermittent demand: the smoothed chance of a sale times the smoothed size of a sale. The forecast is a mean.

This is the variant of Teunter, Syntetos and Babai (2011). Croston's own smooths the time between sales, which is
biased and goes on forecasting an item that no longer sells.
"""

import numpy as np

from tsbench.models.smoothing.base import LocalForecaster
from tsbench.models.smoothing.filters import Smoother, smooth

SMOOTHERS = tuple(Smoother(alpha) for alpha in (0.02, 0.05, 0.1, 0.2, 0.3))


class Croston(LocalForecaster):
    def extend(self, values: np.ndarray) -> np.ndarray:
        sold = np.abs(values) > 0
        chance = smooth(np.where(np.isnan(values), np.nan, sold), SMOOTHERS, 1)
        sales_last = np.argsort(sold, 0, kind="stable")
        size = smooth(np.take_along_axis(np.where(sold, values, np.nan), sales_last, 0), SMOOTHERS, 1)
        return np.repeat(chance * size, self.spec.horizon, 0)
