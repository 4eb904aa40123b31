"""The scale on which the trees see a window."""

import numpy as np
from scipy.special import boxcox, inv_boxcox

from tsbench.models.boosting.gappy import mean_of

OFFSET = 0.1  # of a window's mean; it keeps values near 0 from ruling a logarithm


class Warp:
    """Maps each window's range to -0.5..0.5, after a Box-Cox transform that makes shares of the level additive."""

    def __init__(self, windows: np.ndarray, power: float, wanted: np.ndarray) -> None:
        """Only the `wanted` [B, 1] windows are transformed, and none that has a negative value."""
        self.low, self.high = np.nanmin(windows, 1, keepdims=True), np.nanmax(windows, 1, keepdims=True)
        self.rows = (~np.isnan(windows)).sum(1, keepdims=True)
        self.varies = self.high > self.low
        self.size = np.where(self.varies, mean_of(np.abs(windows)), 1)
        self.power, self.bends = power, wanted & (self.low >= 0)
        low, high = self._bent(self.low), self._bent(self.high)
        self.centre, self.span = (low + high) / 2, np.where(high > low, high - low, 1)

    def _bent(self, values: np.ndarray) -> np.ndarray:
        ratios = values / self.size
        if not self.bends.any():
            return ratios
        return np.where(self.bends, boxcox(np.maximum(ratios, 0) + OFFSET, self.power), ratios)

    def apply(self, values: np.ndarray) -> np.ndarray:
        return ((self._bent(values) - self.centre) / self.span).astype(np.float32)

    def undo(self, forecast: np.ndarray) -> np.ndarray:
        """[B, H] in the data's units. It may leave the window's range at a few times the pace at which the window
        crossed it, so a constant stays so; and it is not negative unless the window has been."""
        steps = np.arange(1, forecast.shape[1] + 1)
        room = (self.high - self.low) * (2 + 2 * steps / self.rows)
        lowest = np.where(self.low >= 0, np.maximum(self.low - room, 0), self.low - room)
        highest = self.high + room
        ratios = np.clip(forecast * self.span + self.centre, self._bent(lowest), self._bent(highest))
        unbent = inv_boxcox(np.where(self.bends, ratios, 0), self.power) - OFFSET
        return np.clip(np.where(self.bends, unbent, ratios) * self.size, lowest, highest)
