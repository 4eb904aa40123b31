"""A pre-norm encoder-decoder Transformer.

Franco et al., Under the Hood of Transformer Networks for Trajectory Forecasting, arXiv 2203.11878.
"""

from typing import Any

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from tsbench.models.base import EncoderDecoder
from tsbench.models.layers.attention import Attention, feed_forward, time_first
from tsbench.models.layers.dropout import Dropout, Rate
from tsbench.models.layers.position import Position, Sinusoidal
from tsbench.spec import Inputs, Spec

Memory = tuple[Tensor, Tensor]


def layer_norm(width: int) -> nn.LayerNorm:
    """The paper's norm divides by the n - 1 deviation: torch's, with a smaller gain."""
    norm = nn.LayerNorm(width, eps=1e-12)
    nn.init.constant_(norm.weight, ((width - 1) / width) ** 0.5)
    return norm


class EncoderLayer(nn.Module):
    def __init__(self, width: int, inner: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention, self.attention_norm = Attention(width, heads, dropout), layer_norm(width)
        self.feed_forward = feed_forward(width, inner, nn.ReLU(), dropout)
        self.feed_forward_norm = layer_norm(width)
        self.dropout = Dropout(dropout)

    def transform(self, x: Tensor) -> Tensor:
        return x + self.dropout(self.feed_forward(self.feed_forward_norm(x)))

    def forward(self, x: Tensor) -> Tensor:
        return self.transform(x + self.dropout(self.attention.among(self.attention_norm(x))))


class DecoderLayer(EncoderLayer):
    def __init__(self, width: int, inner: int, heads: int, dropout: float, steps: int) -> None:
        super().__init__(width, inner, heads, dropout)
        self.cross, self.cross_norm = Attention(width, heads, dropout), layer_norm(width)
        self.steps = steps

    def decode(self, x: Tensor, memory: Memory, cache: dict[Any, Tensor] | None, step: int) -> Tensor:
        normed = self.attention_norm(x)
        if cache is None:
            x = x + self.dropout(self.attention.among(normed, causal=True))
        else:
            x = x + self.attention.step(normed, cache, step, self.steps)
        return self.transform(x + self.dropout(self.cross(self.cross_norm(x), memory)))


class Transformer(EncoderDecoder):
    def __init__(
        self,
        spec: Spec,
        d_model: PositiveInt,
        d_ff: PositiveInt,
        layers: PositiveInt,
        heads: PositiveInt,
        dropout: Rate = 0.1,
        predict_start_flag: bool = False,
        position: Position = Sinusoidal,
    ) -> None:
        super().__init__(spec, "steps", d_model, dropout=dropout)
        self.predicts_start_flag = predict_start_flag
        self.dropout = Dropout(dropout)
        self.embedding = nn.Linear(spec.channels + len(spec.calendar), d_model)
        sizes = (d_model, d_ff, heads, dropout)
        self.encoder = nn.Sequential(*(EncoderLayer(*sizes) for _ in range(layers)), layer_norm(d_model))
        if spec.target == "future":
            self.decoder: Any = nn.ModuleList(DecoderLayer(*sizes, spec.horizon) for _ in range(layers))
            self.decoder_norm = layer_norm(d_model)
        for weight in self.parameters():
            if weight.dim() > 1:
                nn.init.xavier_uniform_(weight)
        self.encoder_position = position(spec.lookback, d_model)
        if spec.target == "future":
            self.decoder_position = position(spec.horizon, d_model)

    def initialise_readout(self, readout: nn.Linear) -> None:
        nn.init.xavier_uniform_(readout.weight)

    def forward(self, inputs: Inputs) -> Tensor:
        x = inputs.values if inputs.time is None else torch.cat([inputs.values, inputs.time], -1)
        x = self.encoder_position(self.embedding(x) * self.width**0.5)
        return self.encoder(self.dropout(time_first(x))).transpose(0, 1)  # [B, L, d]

    def remember(self, encoded: Tensor) -> list[Memory]:
        return [layer.cross.remember(encoded.transpose(0, 1)) for layer in self.decoder]

    def decode(self, embedded: Tensor, memory: Any, cache: dict[Any, Tensor] | None, step: int) -> Tensor:
        x = self.dropout(time_first(self.decoder_position(embedded * self.width**0.5, step)))
        for layer, remembered in zip(self.decoder, memory, strict=True):
            x = layer.decode(x, remembered, cache, step)
        return self.decoder_norm(x).transpose(0, 1)  # [B, n, d]
