"""Dropout. On the CPU torch draws a double for each cell, which can cost more than the layer before it."""

from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

Rate = Annotated[float, Field(ge=0, lt=1)]
LEVELS = 2**16


class Dropout(nn.Module):
    """Draws 16 bits a cell from a generator that torch's own seeds, so the rate is exact to 1 / 65536."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def _mask(self, like: Tensor) -> Tensor:
        bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(-(-like.numel() // 4))
        draws = torch.from_numpy(bits.view(np.int16)[: like.numel()]).view(like.shape)
        dropped = min(round(self.rate * LEVELS), LEVELS - 1)
        return draws.float().ge_(dropped - LEVELS // 2).mul_(LEVELS / (LEVELS - dropped)).to(like.dtype)

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return x
        return x * self._mask(x) if x.is_cpu else F.dropout(x, self.rate)
