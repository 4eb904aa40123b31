"""Embeddings of a window's values and dates."""

from typing import Literal

import torch
from torch import Tensor, nn

from tsbench.models.layers.linear import linear
from tsbench.models.layers.position import sinusoids
from tsbench.spec import Inputs, Spec

TimeEmbedding = Literal["timeF", "fixed", "learned", "none"]
DATE_TABLES = (13, 32, 7, 24, 4)  # month, day, weekday, hour, quarter of the hour


class ValueEmbedding(nn.Module):
    """A circular convolution of width 3, as one matrix product."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(3 * channels, width).normal_(std=(2 / (3 * channels)) ** 0.5))

    def forward(self, x: Tensor) -> Tensor:
        """[..., L, C] -> [..., L, width]"""
        channels, width = x.shape[-1], self.weight.shape[1]
        if channels <= width:
            return torch.cat([x.roll(1, -2), x, x.roll(-1, -2)], -1) @ self.weight
        # The narrower side is the cheaper to shift.
        by_tap = self.weight.view(3, channels, width).mT.flatten(0, 1)
        before, now, after = linear(x, by_tap).chunk(3, -1)
        return before.roll(1, -2) + now + after.roll(-1, -2)


class CalendarEmbedding(nn.Module):
    """A linear map of the time features, or the sum of one table row for each field of the date."""

    starts: Tensor

    def __init__(self, spec: Spec, width: int, kind: TimeEmbedding) -> None:
        super().__init__()
        self.kind = kind if spec.calendar else "none"
        if self.kind == "timeF":
            self.linear = nn.Linear(len(spec.calendar), width, bias=False)
        elif self.kind != "none":
            sizes = DATE_TABLES if "minute" in spec.calendar else DATE_TABLES[:-1]
            self.register_buffer("starts", torch.tensor([sum(sizes[:i]) for i in range(len(sizes))]), persistent=False)
            self.tables = nn.Embedding(sum(sizes), width)
            if kind == "fixed":
                self.tables.weight = nn.Parameter(torch.cat([sinusoids(size, width) for size in sizes]), False)

    def forward(self, x: Tensor, inputs: Inputs) -> Tensor:
        if self.kind == "none" or inputs.date is None:
            return x
        if self.kind == "timeF":
            return x + self.linear(inputs.time)
        return x + self.tables(inputs.date[..., : len(self.starts)] + self.starts).sum(-2)


def whole_series(values: Tensor, inputs: Inputs) -> Tensor:
    """[B, C + time features, L]: each channel and each time feature as one token."""
    return (values if inputs.time is None else torch.cat([values, inputs.time], -1)).transpose(1, 2)
