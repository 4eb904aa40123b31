"""Sums over the rows of a regression, and the blending of its solutions by their validation errors."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from tsbench.masks import masked

CLOSE = 0.02  # a solution whose validation error is this much above the best one's counts 1 / e as much
CELLS_KEPT = 2**20


class Rows(NamedTuple):
    x: Tensor  # [n, F]
    y: Tensor  # [n, M]
    mask: Tensor  # [n, M] true where y is known


class Moments:
    """Means of x'x, x'y and y'y. Each column of y is averaged over the rows where it is known."""

    def __init__(self, batches: Iterable[Rows], features: int, columns: int) -> None:
        xx, xy = (torch.zeros(features, size, dtype=torch.float64) for size in (features, columns))
        yy, known = torch.zeros(2, columns, dtype=torch.float64)
        self.rows, cells, kept = 0, 0, []
        for x, y, mask in batches:
            usable = mask.any(1, keepdim=True)
            x, y = x * usable, masked(y, mask)
            xx += (x.T @ x).cpu()
            xy += (x.T @ y).cpu()
            yy += y.square().sum(0).cpu()
            known += mask.sum(0).cpu()
            self.rows += int(usable.sum())
            cells += x.numel() + y.numel()
            if cells <= CELLS_KEPT:
                kept.append(Rows(x.cpu(), y.cpu(), mask.cpu()))
        self.known = known.clamp(min=1)
        self.xx, self.xy, self.yy = xx / max(self.rows, 1), xy / self.known, float((yy / self.known).sum())
        # With unknown targets, x'x and x'y are of different rows. Over few rows that can even make an error negative.
        ragged = bool((known < self.rows).any())
        self.kept = kept if ragged and cells <= CELLS_KEPT else []

    def error(self, weight: Tensor) -> float:
        """The mean squared error, summed over the columns, of a map [f, M] that reads the last f features."""
        read = slice(-len(weight), None)
        if not self.kept:
            return float((weight * (self.xx[read, read] @ weight - 2 * self.xy[read])).sum()) + self.yy
        squares = [((x[:, read].double() @ weight - y) * mask).square().sum(0) for x, y, mask in self.kept]
        return float((torch.stack(squares).sum(0) / self.known).sum())


def shares_by_error(errors: Sequence[float]) -> Tensor:
    """The best on validation is often so by luck, so those close behind it count too."""
    positive = torch.tensor(errors, dtype=torch.float64).clamp(min=1e-12)
    return (-positive / positive.min() / CLOSE).softmax(0)
