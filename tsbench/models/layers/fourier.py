"""Two-dimensional DFTs as small matrix products, for convolving by multiplication.

Each axis is padded by the kernel's radius, so that circular convolution equals the zero-padded one. A complex
product takes three real ones (Gauss), and the sums that this needs are folded into the matrices.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor

Pair = tuple[int, int]


class Transform:
    """A linear map of a grid: the real DFT of its long axis, then the complex DFT of its short one."""

    def __init__(self, long: Tensor, short: Tensor, device: torch.device, dtype: torch.dtype) -> None:
        """`long` is [2 frequencies, n], and `short` [terms at each of those frequencies, 2 m]."""
        self.n, self.m, self.frequencies = long.shape[1], short.shape[1] // 2, len(long) // 2
        self.long = long.to(dtype).to(device)
        self.short = short.to(dtype).to(device).repeat(self.frequencies, 1, 1)
        # oneDNN would copy a view at every call.
        self.long_back, self.short_back = self.long.T.contiguous(), self.short.mT.contiguous()

    def __call__(self, x: Tensor) -> Tensor:
        """[n, m, a, b] -> [terms, a, b]"""
        n, _, a, b = x.shape
        half = torch.mm(self.long, x.reshape(n, -1))
        return torch.bmm(self.short, half.view(self.frequencies, -1, a * b)).view(-1, a, b)

    def transposed(self, spectrum: Tensor) -> Tensor:
        """[terms, a, b] -> [n, m, a, b], which is the map's backward pass."""
        _, a, b = spectrum.shape
        half = torch.bmm(self.short_back, spectrum.view(self.frequencies, -1, a * b))
        return torch.mm(self.long_back, half.view(2 * self.frequencies, -1)).view(self.n, self.m, a, b)


def work(grid: Pair, frequencies: int, terms_each: int) -> int:
    """Multiplications to transform one channel."""
    n, m = grid
    return 2 * frequencies * m * (n + terms_each)


class Transforms(NamedTuple):
    """of_result.transposed(of_data(x) @ of_kernel(k)) is x convolved with k."""

    of_data: Transform
    of_kernel: Transform
    of_result: Transform
    cells: int  # of the padded grid


@lru_cache(maxsize=256)
def transforms_for(grid: Pair, radii: Pair, device: torch.device, dtype: torch.dtype) -> Transforms:
    """(a + bi)(c + di) comes from (a + b)c, a(d - c) and b(c + d)."""
    sizes = grid[0] + radii[0], grid[1] + radii[1]
    steps = [torch.arange(size) for size in grid]
    taps = [radius - torch.arange(2 * radius + 1) for radius in radii]
    of_data = Transform(*_matrices(steps, sizes, [[1, 1], [1, 0], [0, 1]]), device, dtype)
    of_kernel = Transform(*_matrices(taps, sizes, [[1, 0], [-1, 1], [1, 1]]), device, dtype)
    long, short = _matrices(steps, sizes, [[1, 1], [0, 1], [-1, 0]])
    frequency = torch.arange(len(long)) // 2
    long[(frequency > 0) & (2 * frequency < sizes[0])] *= 2  # these stand for their conjugates too
    cells = math.prod(sizes)
    return Transforms(of_data, of_kernel, Transform(long / cells, short, device, dtype), cells)


def _matrices(positions: list[Tensor], sizes: Pair, terms: list[list[int]]) -> tuple[Tensor, Tensor]:
    """DFTs of samples at these positions on circles of these sizes. `terms` mixes real and imaginary parts."""
    angle = torch.outer(torch.arange(sizes[0] // 2 + 1), positions[0]).double() * (-2 * math.pi / sizes[0])
    long = torch.stack([angle.cos(), angle.sin()], 1).flatten(0, 1)
    angle = torch.outer(torch.arange(sizes[1]), positions[1]).double() * (-2 * math.pi / sizes[1])
    parts = torch.stack([torch.cat([angle.cos(), -angle.sin()], 1), torch.cat([angle.sin(), angle.cos()], 1)])
    return long, torch.tensordot(torch.tensor(terms).double(), parts, 1).flatten(0, 1)
