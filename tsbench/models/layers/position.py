"""Positional encodings. Each adds a [length, width] table to a sequence."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def sinusoids(length: int, width: int) -> Tensor:
    """Component 2i of step p is sin(p / 10000^(2i / width)), component 2i + 1 the cosine."""
    angle = torch.arange(length)[:, None] * 10000.0 ** (-torch.arange(0, width, 2) / width)
    return torch.stack([angle.sin(), angle.cos()], -1).flatten(1)[:, :width]


class NoPosition(nn.Module):
    def __init__(self, length: int, width: int) -> None:
        super().__init__()

    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        return x


class Sinusoidal(nn.Module):
    table: Tensor

    def __init__(self, length: int, width: int) -> None:
        super().__init__()
        self.register_buffer("table", sinusoids(length, width), persistent=False)

    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        return x + self.table[start : start + x.shape[-2]]


class Learned(nn.Module):
    def __init__(self, length: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.empty(length, width).uniform_(-1, 1))

    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        return x + self.table[start : start + x.shape[-2]]


class Plain(nn.Module):
    """The index 0, 1, 2, ... as one more input feature of the embedding, with its own column of weights.

    Added to every component alike, it would be erased by the next layer norm.
    """

    def __init__(self, length: int, width: int) -> None:
        super().__init__()
        self.column = nn.Parameter(torch.empty(width).uniform_(-2 / length, 2 / length))

    def forward(self, x: Tensor, start: int = 0) -> Tensor:
        return x + torch.arange(start, start + x.shape[-2], device=x.device)[:, None] * self.column


Position = Callable[[int, int], nn.Module]
