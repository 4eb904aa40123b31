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


def padded(table: np.ndarray, spec: Spec) -> Tensor:
    """With room beyond either end, so that the window before row i starts at index i."""
    return torch.from_numpy(np.pad(table, ((spec.lookback, spec.horizon), (0, 0)), "edge"))


class Rows:
    """A panel's scaled values and calendar as tensors, shared by the windows of all splits."""

    def __init__(self, panel: Panel, scaler: Scaler, spec: Spec) -> None:
        self.panel, self.scaler = panel, scaler
        # Each channel's steps lie together, since most models map along time.
        values = padded(np.asfortranarray(scaler.scale(panel)), spec)
        self.observed = ~values.isnan()
        self.gaps_before = np.r_[0, (~self.observed.numpy().all(1)).cumsum()]
        self.values = values.nan_to_num_(0)
        self.time = self.date = self.phase = None
        if panel.times is not None and spec.calendar:
            positions, distinct = panel.times.factorize()  # many series share few dates
            self.time = padded(calendar.time_features(distinct, spec.calendar)[positions], spec)
            self.date = padded(calendar.date_fields(distinct)[positions], spec)
            phases = calendar.phases(distinct, Step.parse(str(panel.step)), spec.season)
            self.phase = torch.from_numpy(phases[positions])

    def to(self, device: torch.device) -> None:
        vars(self).update({name: value.to(device) for name, value in vars(self).items() if torch.is_tensor(value)})


def cut(rows: Tensor, starts: Tensor, length: int) -> Tensor:
    """[B, length, columns], stored in the order that `rows` is."""
    windows = rows.unfold(0, length, 1)
    return windows.index_select(0, starts).mT if rows.stride(0) == 1 else windows.mT.index_select(0, starts)


class Windows(Samples):
    """A look-back before each origin, and the horizon from it. Rows outside a window's `limits` count as missing."""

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

    def inside(self, origins: Tensor, limits: Tensor) -> Tensor:
        """[B, steps, 1]"""
        wanted = origins[:, None] + self.offsets
        return ((wanted >= limits[:, :1]) & (wanted < limits[:, 1:]))[..., None]

    def scaled_values(self, origins: Tensor) -> Tensor:
        return cut(self.rows.values, origins, len(self.offsets))

    def gather(self, origins: Tensor, limits: Tensor | None) -> tuple[Inputs, Tensor, Tensor]:
        """The inputs, and the values and mask of the steps after them."""
        rows, lookback = self.rows, self.spec.lookback
        values = self.scaled_values(origins)
        observed = everywhere(values) if self.complete else cut(rows.observed, origins, len(self.offsets))
        if limits is not None:
            observed = observed & self.inside(origins, limits)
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
