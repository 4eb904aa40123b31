"""TimeMixer: mix seasonal parts from fine to coarse scales and trends from coarse to fine, each channel alone.

Wang et al., TimeMixer: Decomposable Multiscale Mixing for Time Series Forecasting, ICLR 2024.
"""

from itertools import pairwise
from typing import Any

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.masks import everywhere, is_complete
from tsbench.models.base import Anchored, Backbone
from tsbench.models.layers.decomposition import Decomposition
from tsbench.models.layers.dropout import Dropout, Rate
from tsbench.models.layers.embedding import ValueEmbedding
from tsbench.models.layers.linear import Linear, linear
from tsbench.models.layers.normalise import standardise
from tsbench.spec import Inputs, Spec


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(Linear(inputs, hidden), nn.GELU(), Linear(hidden, outputs))


def _pooled(inputs: Inputs, size: int) -> tuple[Tensor, Tensor]:
    """Means of the observed cells among each `size` steps, and where there are any."""
    total = F.avg_pool1d(inputs.values.mT, size).mT
    if is_complete(inputs.observed):
        return total, everywhere(total)
    share = F.avg_pool1d(inputs.observed.float().mT, size).mT
    return total / share.clamp(min=1e-6), share > 0


class PastMixing(nn.Module):
    def __init__(self, lengths: list[int], width: int, inner: int, moving_average: int) -> None:
        super().__init__()
        self.decompose: Any = nn.ModuleList(Decomposition(length, moving_average) for length in lengths)
        self.down: Any = nn.ModuleList(_mlp(fine, coarse, coarse) for fine, coarse in pairwise(lengths))
        self.up = nn.ModuleList(_mlp(coarse, fine, fine) for fine, coarse in pairwise(lengths))
        self.expand, self.reduce = nn.Linear(width, inner), nn.Linear(inner, width)

    def forward(self, scales: list[Tensor]) -> list[Tensor]:
        """Each [d, B C, L_i]: with width first and time last, both kinds of mixing need no transpose.

        The finest and largest scale is never split: its season and trend would only be added up again, and the map
        that reads its season can take the decomposition into its weights.
        """
        finest, *coarser = scales
        parts = [split(x) for split, x in zip(list(self.decompose)[1:], coarser, strict=True)]
        seasons, trends = [season for season, _ in parts], [trend for _, trend in parts]
        for level, down in enumerate(self.down):
            seasons[level] = seasons[level] + (down(seasons[level - 1]) if level else self._from_finest(finest))
        for level in reversed(range(1, len(coarser))):
            trends[level - 1] = trends[level - 1] + self.up[level](trends[level])
        mixed = [finest + self.up[0](trends[0]) if coarser else finest]
        mixed += [season + trend for season, trend in zip(seasons, trends, strict=True)]
        return [x + self._across_width(both) for x, both in zip(scales, mixed, strict=True)]

    def _from_finest(self, finest: Tensor) -> Tensor:
        first, activation, second = self.down[0]
        of_season = first.weight - first.weight @ self.decompose[0].average.T
        return second(activation(linear(finest, of_season, first.bias)))

    def _across_width(self, x: Tensor) -> Tensor:
        hidden = F.gelu(torch.addmm(self.expand.bias[:, None], self.expand.weight, x.flatten(1)))
        return torch.addmm(self.reduce.bias[:, None], self.reduce.weight, hidden).view_as(x)


class TimeMixer(Backbone):
    reads = ()  # each channel is forecast from itself

    def __init__(
        self,
        spec: Spec,
        d_model: PositiveInt,
        d_ff: PositiveInt,
        layers: PositiveInt,
        halvings: NonNegativeInt = 3,
        moving_average: PositiveInt = 25,
        dropout: Rate = 0.1,
        dates: bool = True,
    ) -> None:
        super().__init__(spec, "cells", d_model, normalise=False, dropout=dropout)
        lengths = [length for level in range(halvings + 1) if (length := spec.lookback >> level)]
        self.gain = nn.Parameter(torch.ones(len(lengths), spec.channels))
        self.shift = nn.Parameter(torch.zeros(len(lengths), spec.channels))
        self.value = ValueEmbedding(1, d_model)
        self.time = nn.Linear(len(spec.calendar), d_model, bias=False) if dates and spec.calendar else None
        self.dropout = Dropout(dropout)
        self.blocks = nn.Sequential(*(PastMixing(lengths, d_model, d_ff, moving_average) for _ in range(layers)))
        self.predictors: Any = nn.ModuleList(nn.Linear(length, spec.steps) for length in lengths)

    def forward(self, inputs: Inputs) -> Anchored:
        scales, frames = [], []
        for level, (gain, shift) in enumerate(zip(self.gain, self.shift, strict=True)):
            values, *frame = standardise(*_pooled(inputs, 2**level))
            x = self.value((values * gain + shift).mT[..., None])  # [B, C, L_i, d]
            if self.time and inputs.time is not None:
                x = x + self.time(inputs.time[:, :: 2**level][:, None, : x.shape[2]])
            scales.append(self.dropout(x.flatten(0, 1).permute(2, 0, 1).contiguous()))
            frames.append(frame)
        weight = torch.cat([predict.weight for predict in self.predictors], 1)  # their sum, as one product
        bias = torch.stack([predict.bias for predict in self.predictors]).sum(0)
        summed = linear(torch.cat(self.blocks(scales), -1), weight, bias)
        loc, scale = frames[0]
        scale = scale / (self.gain[0] + 1e-10)
        features = summed.unflatten(1, (-1, self.spec.channels)).permute(1, 3, 2, 0)  # [B, T, C, d]
        return Anchored(features, loc - self.shift[0] * scale, scale)
