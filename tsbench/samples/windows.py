"""Windows over series. They are row numbers until a batch is asked for, so memory follows the series."""

from typing import Self

import numpy as np
import torch
from torch import Tensor

from tsbench.data import calendar
from tsbench.data.kinds import Panel
from tsbench.data.scaling import Scaler
from tsbench.data.steps import Step
from tsbench.masks import everywhere
from tsbench.spec import Batch, Inputs, Samples, Spec


class Rows:
    """A panel's scaled values and calendar as tensors, shared by the windows of all splits."""

    def __init__(self, panel: Panel, scaler: Scaler, spec: Spec) -> None:
        def padded(table: np.ndarray) -> np.ndarray:
            """With room beyond either end, so that the window before row i starts at index i."""
            return np.pad(table, ((spec.lookback, spec.horizon), (0, 0)), "edge")

        # Each channel's steps lie together, since most models map along time.
        values = torch.from_numpy(padded(np.asfortranarray(scaler.scale(panel))))
        self.observed = ~values.isnan()
        self.gaps_before = np.r_[0, (~self.observed.numpy().all(1)).cumsum()]
        self.values = values.nan_to_num_(0)
        self.time = self.date = self.phase = None
        if panel.times is not None and spec.calendar:
            self.time = torch.from_numpy(padded(calendar.time_features(panel.times, spec.calendar)))
            self.date = torch.from_numpy(padded(calendar.date_fields(panel.times)))
            self.phase = torch.from_numpy(calendar.phases(panel.times, Step.parse(str(panel.step)), spec.season))

    def to(self, device: torch.device) -> None:
        vars(self).update({name: value.to(device) for name, value in vars(self).items() if torch.is_tensor(value)})


def cut(rows: Tensor, starts: Tensor, length: int) -> Tensor:
    """[B, length, columns], stored in the order that `rows` is."""
    windows = rows.unfold(0, length, 1)
    return windows.index_select(0, starts).mT if rows.stride(0) == 1 else windows.mT.index_select(0, starts)


class Windows(Samples):
    """A look-back before each origin, and the horizon from it. Rows outside first:last count as missing."""

    def __init__(
        self, rows: Rows, spec: Spec, origins: np.ndarray, limits: tuple[np.ndarray, np.ndarray] | None = None
    ) -> None:
        self.rows, self.spec = rows, spec
        self.origins = torch.from_numpy(origins)
        self.limits = None if limits is None else torch.from_numpy(np.column_stack(limits))
        self.offsets = torch.arange(-spec.lookback, spec.horizon if spec.target == "future" else 0)
        # Judged by these windows alone, so that a gap in another split cannot even change their rounding.
        gaps = rows.gaps_before[origins + len(self.offsets)] - rows.gaps_before[origins]
        self.complete = limits is None and not gaps.any()

    def __len__(self) -> int:
        return len(self.origins)

    def to(self, device: torch.device) -> Self:
        self.rows.to(device)
        return super().to(device)

    def gather(self, origins: Tensor, limits: Tensor | None) -> tuple[Inputs, Tensor, Tensor]:
        """The inputs, and the values and mask of the steps after them."""
        rows, lookback, length = self.rows, self.spec.lookback, len(self.offsets)
        values = cut(rows.values, origins, length)
        observed = everywhere(values) if self.complete else cut(rows.observed, origins, length)
        if limits is not None:
            wanted = origins[:, None] + self.offsets
            observed = observed & ((wanted >= limits[:, :1]) & (wanted < limits[:, 1:]))[..., None]
            values *= observed
        inputs = Inputs(values[:, :lookback], observed[:, :lookback])
        if rows.time is not None and rows.date is not None and rows.phase is not None:
            time, date = cut(rows.time, origins, lookback), cut(rows.date, origins, lookback)
            inputs = inputs._replace(time=time, date=date, phase=(rows.phase[origins - 1] + 1) % self.spec.season)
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
