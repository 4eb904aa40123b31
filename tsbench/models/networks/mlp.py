"""A residual MLP over the whole window, with attention over neighbours where the task supplies them."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.models.base import Backbone
from tsbench.models.layers.attention import feed_forward
from tsbench.models.layers.dropout import Rate
from tsbench.spec import Inputs, Spec

HEADS, HEAD_WIDTH = 4, 16


class NeighbourAttention(nn.Module):
    def __init__(self, spec: Spec, width: int) -> None:
        super().__init__()
        steps, size = spec.lookback + spec.differenced, HEADS * HEAD_WIDTH
        features = steps * (spec.channels + 1) + (steps - 1) * spec.channels
        self.encode = nn.Sequential(nn.Linear(features, size), nn.ReLU())
        self.condition, self.query = nn.Linear(width, size), nn.Linear(width, size)
        self.key_value = nn.Linear(size, 2 * size)
        self.out = nn.Linear(size, width)

    def forward(self, x: Tensor, neighbours: Tensor) -> Tensor:
        positions, seen = neighbours[..., :-1], neighbours[..., -1:]
        moves = 4 * positions.diff(dim=2) * seen[:, :, :-1]
        others = self.encode(torch.cat([part.flatten(2) for part in (positions.asinh(), seen, moves)], -1))
        others = F.relu(others + self.condition(x)[:, None])  # each neighbour, in relation to the walker
        key, value = self.key_value(others).unflatten(-1, (2, HEADS, -1)).unbind(2)  # [B, N, heads, 16]
        scores = (key * self.query(x).view(len(x), 1, HEADS, -1)).sum(-1) / HEAD_WIDTH**0.5
        scores = scores.masked_fill(seen[:, :, -1] == 0, -1e4)
        weights = F.pad(scores, (0, 0, 0, 1)).softmax(1)[:, :-1]  # the extra slot attends to nobody
        return self.out((weights[..., None] * value).sum(1).flatten(1))


class Mlp(Backbone):
    reads = ("past", "neighbours")

    def __init__(self, spec: Spec, d_model: PositiveInt, layers: PositiveInt, dropout: Rate = 0.0) -> None:
        super().__init__(spec, "whole", d_model, dropout=dropout)
        self.embedding = nn.Linear((2 * spec.lookback - 1) * spec.channels, d_model)
        self.social = NeighbourAttention(spec, d_model) if spec.neighbours else None
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(d_model), feed_forward(d_model, d_model, nn.ReLU(), dropout))
            for _ in range(layers)
        )

    def initialise_readout(self, readout: nn.Linear) -> None:
        readout.weight.data *= 0.1

    def forward(self, inputs: Inputs) -> Tensor:
        x = self.embedding(torch.cat([inputs.values, 4 * inputs.values.diff(dim=1)], 1).flatten(1))  # [B, d]
        if self.social:
            x = x + self.social(x, inputs.neighbours)
        for block in self.blocks:
            x = x + block(x)
        return x
