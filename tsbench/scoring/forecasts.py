"""Forecasts as users get them: floored, with constant series kept constant, and with quantiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from tsbench.data.scaling import Units
from tsbench.history import History
from tsbench.models.bands import Bands, Movement
from tsbench.samples.forecast_windows import HeldOutWindows
from tsbench.scoring.base import Calibration
from tsbench.scoring.cells import DRAWS, band_levels, sample_quantile
from tsbench.scoring.evaluator import Evaluator
from tsbench.spec import Batch, Prediction, Spec

PRECISION = 1.3e-6  # ten times float32's, so that the first power of ten below it is still right
SURELY_CONSTANT = 12  # rows after which a series that has never moved gets bands of no width
EVERY = slice(None)


@dataclass(frozen=True)
class Forecast:
    """Of one batch. Tensors are [B, H, O] and scaled like the batch's targets."""

    batch: Batch
    prediction: Prediction
    units: Units  # [B, O]
    spec: Spec
    calibration: Calibration

    @property
    def history(self) -> History:
        assert self.batch.inputs.history is not None
        return self.batch.inputs.history

    @cached_property
    def point(self) -> Tensor:
        point = self.prediction.point
        if self._constant.any():
            point = torch.where(torch.from_numpy(self._constant)[:, None], self.history.scaled(self._last), point)
        return self._floored(point)

    @cached_property
    def ordered_samples(self) -> Tensor | None:
        return None if self.prediction.samples is None else self.prediction.samples.sort(1).values

    @property
    def has_quantiles(self) -> bool:
        return "bands" in self.calibration or self.prediction.samples is not None

    def quantile(self, level: float) -> Tensor:
        if "bands" in self.calibration:
            return self._floored(self.point.add(self._spread, alpha=self._bands.error_at(level)))
        assert self.ordered_samples is not None
        return self._floored(sample_quantile(self.ordered_samples, level))

    def band(self, level: float) -> tuple[Tensor, Tensor]:
        low, high = band_levels(level)
        return self.quantile(low), self.quantile(high)

    def restored(self, scaled: Tensor, windows: slice = EVERY) -> np.ndarray:
        """These windows of the batch in the data's units, without the digits that rounding has made up."""
        scaled, units = scaled[windows], Units(self.units.mean[windows], self.units.std[windows])
        size = units.std[:, None] * scaled.abs().clamp(min=1).numpy()
        values = _rounded(units.restore(scaled), -np.floor(np.log10(PRECISION * size)))
        if self._floor is not None:
            floor = self._floor[windows]
            values = np.where((scaled <= self._scaled_floor[windows]).numpy(), floor, np.maximum(values, floor))
        return values + 0.0  # turns -0 into 0

    def scale(self, usual_share: np.ndarray) -> Tensor:
        """[B, H, O] the scaled size of the errors to expect, up to a factor that the bands learn: the head's
        own spread if it has one, else how much the series has lately moved."""
        if self.prediction.samples is not None:
            return self.prediction.samples.std(1)
        return self.movement.scale(usual_share, self.point, self.units)

    def is_possible(self, values: Tensor) -> np.ndarray:
        return (self._floored(values) == values).numpy()

    @cached_property
    def movement(self) -> Movement:
        return Movement.of(self.history, self.spec)

    @cached_property
    def _bands(self) -> Bands:
        return Bands.from_state(self.calibration["bands"])

    @cached_property
    def _spread(self) -> Tensor:
        settled = self._constant & (self.history.lengths >= SURELY_CONSTANT)[:, None]
        spread = self._bands.spread(self.scale(self._bands.usual_share))
        return spread * torch.from_numpy(~settled)[:, None] if settled.any() else spread

    @cached_property
    def _last(self) -> np.ndarray:
        return self.history.last(1, filled=True)[..., -self.spec.outputs :]

    @cached_property
    def _constant(self) -> np.ndarray:
        """[B, O]"""
        if not self.calibration.get("keeps_constants"):
            return np.zeros_like(self.units.std, bool)
        return self.history.constant[:, -self.spec.outputs :] & ~np.isnan(self._last[:, 0])

    @cached_property
    def _floor(self) -> np.ndarray | None:
        """[B, 1, O] in the data's units. One that was only guessed gives way once a series has gone below it."""
        if all(value is None for value in self.calibration.get("floor", [])):
            return None
        floor = np.array([-np.inf if value is None else value for value in self.calibration["floor"]], float)
        floor = np.broadcast_to(floor, self.units.std.shape)[:, None]
        if not self.calibration["floor_is_guess"]:
            return floor
        return np.where(self.history.has_been_negative[:, None, -self.spec.outputs :], -np.inf, floor)

    @cached_property
    def _scaled_floor(self) -> Tensor:
        assert self._floor is not None
        return self.history.scaled(self._floor)

    def _floored(self, values: Tensor) -> Tensor:
        return values if self._floor is None else torch.maximum(values, self._scaled_floor)


def _rounded(values: np.ndarray, decimals: np.ndarray) -> np.ndarray:
    """Only positive powers of ten are exact, so the others are divided by."""
    up, down = 10.0 ** decimals.clip(0), 10.0 ** (-decimals).clip(0)
    return np.round(values * up / down) * down / up


def forecasts(evaluate: Evaluator, windows: HeldOutWindows, calibration: Calibration) -> Iterator[Forecast]:
    targeted = slice(-windows.spec.outputs, None)
    for batch, prediction in evaluate(windows, DRAWS):
        mean, std = windows.units(batch.rows)
        yield Forecast(batch, prediction, Units(mean[:, targeted], std[:, targeted]), windows.spec, calibration)
