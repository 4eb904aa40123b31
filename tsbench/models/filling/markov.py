"""A Gaussian over steps by channels in which a step depends on a few steps before it, and so on no earlier one.

Its precision matrix is banded, and is the same along the band except near the ends. So the matrix of a short window
serves for windows of any length, and conditioning takes time linear in the length. Cells are ordered by step and then
by channel. G groups of channels, B windows. All of it runs on the CPU, where LAPACK's banded solver is.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

CELLS_AT_ONCE = 2**22  # cells times the band's width
JITTER = 1 + 1e-6  # on the diagonal, as the precision is stored in float32


class Markov(NamedTuple):
    size: int  # channels in a group
    span: int  # a step and those that it depends on
    steps: int  # of the short window: 2 × span - 1, unless that is more than any window has

    def precision(self, covariance: Tensor) -> Tensor:
        """[G, steps × size, steps × size] from the covariance of `span` steps."""
        width, cells = self.span * self.size, self.steps * self.size
        identity = torch.eye(width, dtype=covariance.dtype)
        whitening = covariance.new_zeros(len(covariance), cells, cells)
        head = torch.linalg.solve_triangular(torch.linalg.cholesky(covariance), identity, upper=False)
        whitening[:, :width, :width] = head
        for end in range(width + self.size, cells + 1, self.size):
            whitening[:, end - self.size : end, end - width : end] = head[:, -self.size :]
        return (whitening.mT @ whitening).float()

    def condition(self, precision: Tensor, guess: Tensor, hidden: Tensor) -> Tensor:
        """[G, B, cells] with the mean of the hidden cells, given the others, in place of the guess."""
        groups, windows, cells = guess.shape
        pulls, filled = self._times(precision, guess).flatten(0, 1), guess.flatten(0, 1).clone()
        rows, short = self._rows_in_short_window(cells), precision.shape[1]
        together = max(1, CELLS_AT_ONCE // (cells * self.span * self.size))
        for first in range(0, groups * windows, together):
            part = slice(first, first + together)
            window, cell = hidden.flatten(0, 1)[part].nonzero().T
            if len(cell):
                diagonal = (first + window) // windows * short**2 + rows[cell] * (short + 1)
                band = self._band(precision, window * cells + cell, diagonal, reach=short - rows[cell])
                filled[part][window, cell] -= _solve(band, pulls[part][window, cell])
        return filled.view_as(guess)

    def _rows_in_short_window(self, cells: int) -> Tensor:
        """Each cell's row in the precision matrix: its own near either end, and else that of the middle step."""
        steps = torch.arange(cells // self.size)
        steps -= (steps - (self.span - 1)).clamp(0, len(steps) - self.steps)
        return (steps[:, None] * self.size + torch.arange(self.size)).flatten()

    def _times(self, precision: Tensor, x: Tensor) -> Tensor:
        """The product of whole windows with their precision matrix."""
        short, start, end = precision.shape[1], (self.span - 1) * self.size, self.span * self.size
        if x.shape[2] == short:
            return x @ precision
        around = x.unfold(2, short, self.size)
        middle = (around.flatten(1, 2) @ precision[..., start:end]).view(*x.shape[:2], -1)
        return torch.cat([around[:, :, 0] @ precision[..., :start], middle, around[:, :, -1] @ precision[..., end:]], 2)

    def _band(self, precision: Tensor, places: Tensor, diagonal: Tensor, reach: Tensor) -> Tensor:
        """[hidden cells, width] the precision between each hidden cell and those that follow it. `reach` is how far
        its row goes on from the diagonal, which is never into the next window."""
        following = torch.searchsorted(places, places + self.span * self.size) - torch.arange(len(places))
        width = int(following.max())
        places = F.pad(places, (0, width - 1), value=int(places[-1] + precision.shape[1])).int()
        offsets = places.unfold(0, width, 1) - places[: len(diagonal), None]
        inside = offsets < reach.int()[:, None]
        entries = offsets.mul_(inside).add_(diagonal.int()[:, None])
        return precision.flatten().index_select(0, entries.flatten()).view_as(entries).mul_(inside)


def _solve(band: Tensor, pull: Tensor) -> Tensor:
    from scipy.linalg import solveh_banded

    system = band.double().numpy().T
    system[0] *= JITTER
    solution = solveh_banded(system, pull.double().numpy(), overwrite_ab=True, lower=True, check_finite=False)
    return torch.from_numpy(solution).float()
