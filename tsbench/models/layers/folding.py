"""Windows folded into rows of a period's length, several periods to a sheet.

A convolution has a cost for each shape of grid, however few windows take that shape. So folds of nearly the same
shape lie in the corner of one common sheet. Zeros fill the rest of it, as the convolution's own padding would.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

Periods = tuple[int, ...]
SLOT_STEP = 4  # sheets are stacked in multiples of this, since oneDNN compiles each new shape


def sheet_shape(length: int, periods: Periods) -> tuple[int, int]:
    """The long side first, which is how the convolution is fastest."""
    rows, columns = math.ceil(length / min(periods)), max(periods)
    return max(rows, columns), min(rows, columns)


def share_sheets(counts: dict[int, int], work: Callable[[Periods, int], float]) -> list[Periods]:
    """Joins neighbouring periods, given how many windows each has, wherever one sheet is less work than two."""

    def work_of(periods: Periods) -> float:
        return work(periods, sum(counts[period] for period in periods))

    groups: list[Periods] = []
    for period in sorted(counts):
        if groups and work_of((*groups[-1], period)) < work_of(groups[-1]) + work_of((period,)):
            groups[-1] += (period,)
        else:
            groups.append((period,))
    return groups


class Sheet:
    """The smallest grid that holds `length` steps folded at any of these periods."""

    def __init__(self, length: int, periods: Periods) -> None:
        self.shape = sheet_shape(length, periods)
        self.turned = self.shape[0] == max(periods)  # rows run along the second axis
        numbers = np.arange(math.prod(self.shape)).reshape(self.shape)
        by_row = numbers.T if self.turned else numbers
        self.cell_of_step = np.empty((length, len(periods)), np.int64)
        self.inside = np.zeros((numbers.size, len(periods)), bool)
        for fold, period in enumerate(periods):
            cells = by_row[: math.ceil(length / period), :period].ravel()
            self.cell_of_step[:, fold] = cells[:length]
            self.inside[cells, fold] = True  # with the zeros that complete the last row

    def orient(self, kernel: Tensor) -> Tensor:
        return kernel.transpose(0, 1) if self.turned else kernel

    def stacks(self, chosen: np.ndarray, at_once: int, device: torch.device) -> Iterator["Stack"]:
        """The folds that `chosen` [B, periods] marks, about `at_once` to a stack."""
        windows, folds = chosen.nonzero()
        size = _whole_slots(at_once)
        for start in range(0, len(windows), size):
            yield Stack(self, windows[start : start + size], folds[start : start + size], device)


sheet_for = lru_cache(maxsize=512)(Sheet)


class Stack:
    """One copy of a sheet for each of some windows, and a few blank ones."""

    def __init__(self, sheet: Sheet, windows: np.ndarray, folds: np.ndarray, device: torch.device) -> None:
        slots = _whole_slots(len(windows))
        self.shape = (*sheet.shape, slots)
        places = sheet.cell_of_step[:, folds] * slots + np.arange(len(windows))
        self.places = torch.from_numpy(places.ravel()).to(device)
        self.windows = torch.tensor(windows, device=device)
        self.folds = torch.tensor(folds, device=device)
        self.inside = None
        if not sheet.inside.all():
            inside = sheet.inside.take(np.resize(folds, slots), axis=1)
            self.inside = torch.from_numpy(inside.reshape(*self.shape, 1)).to(device)

    def fold(self, x: Tensor) -> Tensor:
        """[T, B, d] -> [n, m, slots, d]"""
        steps = x.index_select(1, self.windows).flatten(0, 1)
        blank = x.new_zeros(math.prod(self.shape), x.shape[-1])
        return blank.index_copy_(0, self.places, steps).view(*self.shape, -1)

    def clear_margins(self, grid: Tensor) -> Tensor:
        """What a convolution spilled over a fold's edge must not come back in the next."""
        return grid if self.inside is None else grid * self.inside.to(grid.dtype)

    def unfold(self, grid: Tensor) -> Tensor:
        """[n, m, slots, d] -> [T, windows, d]"""
        return grid.flatten(0, 2).index_select(0, self.places).view(-1, len(self.windows), grid.shape[-1])


def _whole_slots(count: int) -> int:
    return SLOT_STEP * math.ceil(count / SLOT_STEP)
