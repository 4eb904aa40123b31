"""Baseline: repeat the last seasonally adjusted value. The M4 competition's reference forecast."""

import numpy as np

from tsbench.data.seasonality import seasonal_indices
from tsbench.history import History
from tsbench.models.base import Forecaster


class Naive2(Forecaster):
    def forecast(self, history: History) -> np.ndarray:
        horizon, outputs, season = self.spec.horizon, self.spec.outputs, self.spec.season
        last = np.nan_to_num(history.last(1, filled=True)[..., -outputs:])
        forecast = last.repeat(horizon, 1)
        if season == 1:
            return forecast
        for window, length in enumerate(history.lengths):
            past = history.take(slice(window, window + 1)).last(length)[0, :, -outputs:]
            for channel, values in enumerate(past.T):
                indices = seasonal_indices(values, season)
                last_seen = -1 - np.isnan(values[::-1]).argmin()
                forecast[window, :, channel] *= indices[np.arange(horizon) % season] / indices[last_seen % season]
        return forecast
