"""Windows folded into rows of a period's length, several periods to a sheet.

A convolution has a cost for each shape of grid, however few windows take that shape. So folds of nearly the same
shape lie in the corner of one common sheet. Zeros fill the rest of it, as the convolution's own padding would.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

SLOT_STEP = 4  # sheets are stacked in multiples of this, since oneDNN compiles code for each new shape


class Fold(NamedTuple):
    """Some windows of a batch, to be folded at one period."""

    period: int
    rows: int
    windows: Tensor | None  # None is all of them
    weights: Tensor  # [windows, 1]

    @property
    def size(self) -> int:
        return self.weights.shape[0]

    def split(self, size: int) -> list["Fold"]:
        """Into folds of about this many windows."""
        size += -size % SLOT_STEP
        if self.size <= size:
            return [self]
        windows = torch.arange(self.size, device=self.weights.device) if self.windows is None else self.windows
        parts = zip(windows.split(size), self.weights.split(size), strict=True)
        return [Fold(self.period, self.rows, *part) for part in parts]


class Sheet:
    """The smallest grid that holds each of these folds, with its long axis first."""

    def __init__(self, *folds: Fold) -> None:
        self.folds = folds
        rows, columns = max(fold.rows for fold in folds), max(fold.period for fold in folds)
        self.turned = columns > rows
        self.shape = (columns, rows) if self.turned else (rows, columns)
        self.sizes = [fold.size for fold in folds]
        if blanks := -sum(self.sizes) % SLOT_STEP:
            self.sizes.append(blanks)

    def turn(self, grid: Tensor) -> Tensor:
        """From rows and columns to the sheet's axes, or back."""
        return grid.transpose(0, 1) if self.turned else grid

    def fold(self, x: Tensor) -> Tensor:
        """[T, B, d] -> a stack of sheets [n, m, slots, d]"""
        grids = []
        for fold in self.folds:
            windows = x if fold.windows is None else x.index_select(1, fold.windows)
            whole_rows = _resized(windows, fold.rows * fold.period)
            grids.append(whole_rows.view(fold.rows, fold.period, *windows.shape[1:]))
        return self._stack(grids)

    def clear_margins(self, stack: Tensor) -> Tensor:
        """What a convolution spilled over a fold's edge must not come back in the next."""
        if len(self.folds) == 1:
            return stack
        return stack * self._stack([stack.new_ones(fold.rows, fold.period, fold.size, 1) for fold in self.folds])

    def add_unfolded(self, stack: Tensor, total: Tensor) -> None:
        """Adds each window of the stack, unfolded and weighted, to its place in `total` [T, B, d]."""
        sheets = stack.split_with_sizes(self.sizes, 2) if len(self.sizes) > 1 else (stack,)
        for fold, sheet in zip(self.folds, sheets, strict=False):  # the blanks are left over
            grid = _resized(self.turn(sheet), fold.rows, fold.period)
            steps = _resized(grid.flatten(0, 1), total.shape[0])
            if fold.windows is None:
                total.addcmul_(steps, fold.weights)
            else:
                total.index_add_(1, fold.windows, (steps * fold.weights).to(total.dtype))

    def _stack(self, grids: list[Tensor]) -> Tensor:
        sheets = [_resized(self.turn(grid), *self.shape) for grid in grids]
        for blanks in self.sizes[len(grids) :]:
            sheets.append(grids[0].new_zeros(*self.shape, blanks, grids[0].shape[-1]))
        return torch.cat(sheets, 2) if len(sheets) > 1 else sheets[0]


def share_sheets(folds: list[Fold], work: Callable[[Sheet], float]) -> list[Sheet]:
    """Joins each fold to those before it, wherever one sheet is less work than two."""
    sheets = [Sheet(folds[0])]
    for fold in folds[1:]:
        alone, joined = Sheet(fold), Sheet(*sheets[-1].folds, fold)
        if work(joined) < work(sheets[-1]) + work(alone):
            sheets[-1] = joined
        else:
            sheets.append(alone)
    return sheets


def _resized(x: Tensor, *sizes: int) -> Tensor:
    """With its first axes cut to these sizes, or filled up to them with zeros."""
    if x.shape[: len(sizes)] == sizes:  # even a change of nothing would cost a copy each way
        return x
    margins = [0, 0] * (x.dim() - len(sizes))
    for axis in reversed(range(len(sizes))):
        margins += [0, sizes[axis] - x.shape[axis]]
    return F.pad(x, margins)
