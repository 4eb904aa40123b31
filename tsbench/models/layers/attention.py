"""Multi-head attention, and the Transformer layer built on it."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.errors import UserError
from tsbench.models.layers.dropout import Dropout


class Attention(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        if width % heads:
            raise UserError(f"model.d_model ({width}) must be a multiple of model.heads ({heads}).")
        self.heads = heads
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))
        self.dropout = Dropout(dropout)

    def _split(self, x: Tensor) -> Tensor:
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def remember(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """Keys and values, [B, heads, S, width / heads] each."""
        return self._split(self.key(source)), self._split(self.value(source))

    def forward(self, x: Tensor, memory: tuple[Tensor, Tensor], causal: bool = False) -> Tensor:
        query, (key, value) = self._split(self.query(x)), memory
        rate = self.dropout.rate if self.training else 0.0
        if rate and x.is_cpu:  # the CPU's fused kernel has no dropout, and torch's fallback is slow
            scores = query @ key.transpose(-1, -2) * query.shape[-1] ** -0.5
            if causal:
                scores = scores + torch.full_like(scores[0, 0], -torch.inf).triu(1)
            mixed = self.dropout(scores.softmax(-1)) @ value
        else:
            mixed = F.scaled_dot_product_attention(query, key, value, dropout_p=rate, is_causal=causal)
        return self.out(mixed.transpose(1, 2).flatten(2))

    def among(self, x: Tensor, causal: bool = False) -> Tensor:
        return self(x, self.remember(x), causal)

    def step(self, x: Tensor, cache: dict[Any, Tensor], step: int, steps: int) -> Tensor:
        """Causal self-attention for one more step, [B, 1, width], of `steps` in all."""
        key, value = self.remember(x)
        if step == 0:
            cache[self] = key.new_empty(2, len(x), self.heads, steps, key.shape[-1])
        kept = cache[self][:, :, :, : step + 1]
        kept[0, :, :, step:], kept[1, :, :, step:] = key, value
        return self(x, (kept[0], kept[1]))


def feed_forward(width: int, inner: int, activation: nn.Module, dropout: float) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, inner), activation, Dropout(dropout), nn.Linear(inner, width))


class PostNormLayer(nn.Module):
    """The encoder layer of Vaswani et al., with GELU."""

    def __init__(self, width: int, inner: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention = Attention(width, heads, dropout)
        self.attention_norm = nn.LayerNorm(width)
        self.feed_forward = feed_forward(width, inner, nn.GELU(), dropout)
        self.feed_forward_norm = nn.LayerNorm(width)
        self.dropout = Dropout(dropout)

    def attend(self, x: Tensor) -> Tensor:
        return self.attention_norm(x + self.dropout(self.attention.among(x)))

    def transform(self, x: Tensor) -> Tensor:
        return self.feed_forward_norm(x + self.dropout(self.feed_forward(x)))

    def forward(self, x: Tensor) -> Tensor:
        return self.transform(self.attend(x))
