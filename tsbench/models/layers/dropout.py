"""Dropout. On the CPU, drawing a number for each cell can cost more than the layer before it."""

from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

Rate = Annotated[float, Field(ge=0, lt=1)]
STARTS = 2**20
_pools: dict[tuple[float, torch.dtype], Tensor] = {}


def _pool(rate: float, dtype: torch.dtype, length: int) -> Tensor:
    """Independent draws of 0 or 1 / (1 - rate). A longer pool starts with the shorter one, so runs repeat."""
    if len(_pools.get((rate, dtype), ())) < length:
        if len(_pools) > 4:  # a sweep may try many rates
            _pools.clear()
        draws = np.random.default_rng(0).random(length, np.float32)
        _pools[rate, dtype] = torch.from_numpy(draws).ge_(rate).div_(1 - rate).to(dtype)
    return _pools[rate, dtype]


class Dropout(nn.Module):
    """On the CPU a mask is a stretch of one long pool of draws, from one of a million starts chosen at random."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return x
        if not x.is_cpu:
            return F.dropout(x, self.rate)
        start = int(torch.randint(STARTS, ()))
        return x * _pool(self.rate, x.dtype, STARTS + x.numel())[start : start + x.numel()].view(x.shape)
