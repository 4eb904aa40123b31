"""Windows over series. They are row numbers until a batch is asked for, so memory follows the series."""

from typing import Self

import numpy as np
import torch
from torch import Tensor

from tsbench.data import calendar
from tsbench.data.kinds import Panel
from tsbench.data.scaling import Scaler
from tsbench.data.steps import Step
from tsbench.spec import Batch, Inputs, Samples, Spec


class Rows:
    """A panel's scaled values and calendar as tensors, shared by the windows of all splits."""

    def __init__(self, panel: Panel, scaler: Scaler, spec: Spec) -> None:
        values = torch.from_numpy(scaler.scale(panel))
        self.observed = ~values.isnan()
        self.complete = bool(self.observed.all())
        self.values = values.nan_to_num_(0)
        self.time = self.date = self.phase = None
        if panel.times is not None and spec.calendar:
            self.time = torch.from_numpy(calendar.time_features(panel.times, spec.calendar))
            self.date = torch.from_numpy(calendar.date_fields(panel.times))
            self.phase = torch.from_numpy(calendar.phases(panel.times, Step.parse(str(panel.step)), spec.season))

    def to(self, device: torch.device) -> None:
        vars(self).update({name: value.to(device) for name, value in vars(self).items() if torch.is_tensor(value)})


def take(rows: Tensor, index: Tensor) -> Tensor:
    """rows[index], by the faster route."""
    return rows.index_select(0, index.flatten()).view(*index.shape, -1)


class Windows(Samples):
    """A look-back before each origin, and the horizon from it. Rows outside first:last count as missing."""

    def __init__(
        self, rows: Rows, spec: Spec, origins: np.ndarray, limits: tuple[np.ndarray, np.ndarray] | None = None
    ) -> None:
        self.rows, self.spec = rows, spec
        self.origins = torch.from_numpy(origins)
        self.limits = None if limits is None else torch.from_numpy(np.column_stack(limits))
        self.offsets = torch.arange(-spec.lookback, spec.horizon if spec.target == "future" else 0)

    def __len__(self) -> int:
        return len(self.origins)

    def to(self, device: torch.device) -> Self:
        self.rows.to(device)
        return super().to(device)

    def gather(self, origins: Tensor, limits: Tensor | None) -> tuple[Inputs, Tensor, Tensor]:
        """The inputs, and the values and mask of the steps after them."""
        rows, lookback = self.rows, self.spec.lookback
        wanted = origins[:, None] + self.offsets
        index = wanted if limits is None else wanted.clamp(0, len(rows.values) - 1)
        values = take(rows.values, index)
        observed = torch.ones_like(values, dtype=torch.bool) if rows.complete else take(rows.observed, index)
        if limits is not None:
            observed &= ((wanted >= limits[:, :1]) & (wanted < limits[:, 1:]))[..., None]
            values *= observed
        inputs = Inputs(values[:, :lookback], observed[:, :lookback])
        if rows.time is not None and rows.date is not None and rows.phase is not None:
            past = index[:, :lookback]
            phase = (rows.phase[past[:, -1]] + 1) % self.spec.season
            inputs = inputs._replace(time=take(rows.time, past), date=take(rows.date, past), phase=phase)
        targeted = (slice(None), slice(lookback, None), slice(-self.spec.outputs, None))
        return inputs, values[targeted], observed[targeted]

    def batch(self, rows: Tensor) -> Batch:
        inputs, future, mask = self.gather(self.origins[rows], None if self.limits is None else self.limits[rows])
        if self.spec.target == "future":
            return Batch(inputs, future, mask, rows)
        return Batch(inputs, inputs.values, inputs.observed, rows)


def ranges(starts: np.ndarray, ends: np.ndarray, stride: int = 1) -> np.ndarray:
    """range(start, end, stride) for every pair, end to end."""
    counts = np.maximum(0, -(-(ends - starts) // stride))
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.repeat(starts, counts) + within * stride


def between(starts: np.ndarray, ends: np.ndarray, rows: int) -> np.ndarray:
    inside = np.zeros(rows, bool)
    inside[ranges(starts, ends)] = True
    return inside


def covering(starts: np.ndarray, ends: np.ndarray, length: int, stride: int) -> np.ndarray:
    """The ends of windows that cover each span, its tail included. A short span's window reaches back."""
    return np.union1d(ranges(starts + length, ends, stride), ends[ends > starts])


def latest_share(starts: np.ndarray, ends: np.ndarray, share: float) -> np.ndarray:
    """Where the latest share of each span starts."""
    return ends - np.ceil((ends - starts) * share - 1e-9).astype(int)
