"""A regression that shrinks each feature by how little it seems to matter, so that useless ones do no harm.

A first ridge solution tells the size of each feature's effect, and the second is penalised by the inverse of its
square: an effect that is within the noise all but vanishes, and a clear one stays whole.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from tsbench.models.regression.moments import Moments, Rows, shares_by_error

DOUBTS = (1, 3, 10, 30, 100)  # the squared t-value of an effect that is halved; overlapping windows inflate it


class ShrunkRegression(nn.Module):
    coefficients: Tensor
    shares: Tensor

    def __init__(self, features: int, columns: int, rows_a_window: int = 1) -> None:
        super().__init__()
        self.rows_a_window = rows_a_window
        self.register_buffer("coefficients", torch.zeros(features, columns))
        self.register_buffer("shares", torch.zeros(len(DOUBTS)))  # what they lack of 1 goes to no effect at all

    def forward(self, features: Tensor) -> Tensor:
        return features @ self.coefficients

    def fit(self, train: Iterable[Rows], val: Iterable[Rows] | None) -> None:
        """Without `val`, the solutions keep their shares."""
        solutions = self._solutions(Moments(train, *self.coefficients.shape))
        if val is not None:
            held_out = Moments(val, *self.coefficients.shape)
            errors = [*map(held_out.error, solutions), held_out.yy]
            self.shares.copy_(shares_by_error(errors)[:-1])
        self.coefficients.copy_(torch.tensordot(self.shares.cpu().double(), solutions, 1))

    def _solutions(self, train: Moments) -> Tensor:
        """[doubts, F, M]"""
        windows = max(train.rows / self.rows_a_window, 1)
        size = train.xx.diagonal().sqrt()
        inverse_size = torch.where(size > 1e-4, 1 / size, 0)[:, None]  # below that is the rounding of a constant
        xx, xy = train.xx * inverse_size * inverse_size.T, train.xy * inverse_size
        identity = torch.eye(len(xx), dtype=xx.dtype)
        first = torch.linalg.solve(xx + (len(xx) / windows + 1e-4) * identity, xy)
        effect = first.square().mean(1, keepdim=True).sqrt()
        noise = train.yy / len(train.known) / windows + 1e-12
        xx, xy = xx * effect * effect.T, xy * effect
        solutions = [torch.linalg.solve(xx + doubt * noise * identity, xy) for doubt in DOUBTS]
        return torch.stack(solutions) * effect * inverse_size
