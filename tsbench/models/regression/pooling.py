"""A window's past covariates as one row of features."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from tsbench.spec import Spec

MAX_FEATURES = 512  # of the channels together, though each has at least one
MAX_STRETCHES = 48
MAX_TARGETS = 16  # up to this many are features too, which lets a covariate take over from a target's own past


class PastPooling(nn.Module):
    pooling: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.channels = spec.channels - spec.outputs
        if self.channels and spec.outputs <= MAX_TARGETS:
            self.channels = spec.channels
        stretches = min(max(MAX_FEATURES // max(self.channels, 1), 1), MAX_STRETCHES, spec.lookback)
        self.register_buffer("pooling", _pooling(spec.lookback, stretches), persistent=False)
        self.size = self.channels * self.pooling.shape[1]

    def forward(self, window: Tensor) -> Tensor:
        """[B, L, C] -> [B, size]"""
        return (window[..., : self.channels].mT @ self.pooling).flatten(1)


def _pooling(lookback: int, stretches: int) -> Tensor:
    """[L, at most `stretches`] means over single steps at the window's end, and ever longer stretches before."""
    single = (stretches + 1) // 2
    longer = np.geomspace(single, lookback, stretches - single + 1).round()
    edges = range(lookback + 1) if stretches == lookback else np.unique(np.r_[:single, longer]).astype(int)
    pooling = np.zeros((lookback, len(edges) - 1), np.float32)
    for column, (nearest, furthest) in enumerate(pairwise(edges)):
        pooling[lookback - furthest : lookback - nearest, column] = 1 / (furthest - nearest)
    return torch.tensor(pooling)
