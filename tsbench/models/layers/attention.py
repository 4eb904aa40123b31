"""Multi-head attention, and the Transformer layer built on it. Sequences are [T, B, width]."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.errors import UserError
from tsbench.models.layers.dropout import Dropout
from tsbench.models.layers.linear import Linear

FEW_KEYS = 32  # up to here the CPU's fused kernel is slower than two products and a softmax
VECTOR = 16  # numbers that a CPU takes at once


class Attention(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        if width % heads:
            raise UserError(f"model.d_model ({width}) must be a multiple of model.heads ({heads}).")
        self.heads = heads
        self.query, self.key, self.value, self.out = (Linear(width, width) for _ in range(4))
        self.dropout = Dropout(dropout)

    def _split(self, x: Tensor) -> Tensor:
        """[T, B, width] -> [B, heads, T, width / heads]. With time first, batch and heads merge without a copy."""
        return x.unflatten(-1, (self.heads, -1)).permute(1, 2, 0, 3)

    def remember(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """Keys and values."""
        return self._split(self.key(source)), self._split(self.value(source))

    def forward(self, x: Tensor, memory: tuple[Tensor, Tensor], causal: bool = False) -> Tensor:
        query, (key, value) = self._split(self.query(x)), memory
        rate = self.dropout.rate if self.training else 0.0
        # The CPU's fused kernel has no dropout, and torch's fallback is slow.
        if x.is_cpu and (rate or key.shape[2] <= FEW_KEYS):
            mixed = self._mix(query.flatten(0, 1), key.flatten(0, 1), value.flatten(0, 1), causal)
        else:
            mixed = F.scaled_dot_product_attention(query, key, value, dropout_p=rate, is_causal=causal).flatten(0, 1)
        return self.out(mixed.transpose(0, 1).reshape(x.shape))

    def _mix(self, query: Tensor, key: Tensor, value: Tensor, causal: bool) -> Tensor:
        later = query.new_full((key.shape[1], query.shape[1]), -torch.inf).tril(-1)
        scale = query.shape[-1] ** -0.5
        if key.shape[1] < VECTOR:  # with keys first, the softmax fills its vectors across the batch
            scores = torch.baddbmm(later, key, query.mT, beta=int(causal), alpha=scale).transpose(0, 1)
            weights = self.dropout(scores.softmax(0)).permute(1, 2, 0)
        else:
            scores = torch.baddbmm(later.T, query, key.mT, beta=int(causal), alpha=scale)
            weights = self.dropout(scores.softmax(-1))
        return torch.bmm(weights, value)

    def among(self, x: Tensor, causal: bool = False) -> Tensor:
        return self(x, self.remember(x), causal)

    def step(self, x: Tensor, cache: dict[Any, Tensor], step: int, steps: int) -> Tensor:
        """Causal self-attention for one more step, [1, B, width], of `steps` in all."""
        key, value = self.remember(x)
        if step == 0:
            cache[self] = key.new_empty(2, len(key), self.heads, steps, key.shape[-1])
        kept = cache[self][:, :, :, : step + 1]
        kept[0, :, :, step:], kept[1, :, :, step:] = key, value
        return self(x, (kept[0], kept[1]))


def feed_forward(width: int, inner: int, activation: nn.Module, dropout: float) -> nn.Sequential:
    return nn.Sequential(Linear(width, inner), activation, Dropout(dropout), Linear(inner, width))


def time_first(x: Tensor) -> Tensor:
    return x.transpose(0, 1).contiguous()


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
