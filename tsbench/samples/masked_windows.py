"""Windows with hidden cells, which are their targets."""

import numpy as np
import torch
from torch import Tensor

from tsbench.samples.windows import Rows, Windows, cut, padded
from tsbench.spec import Batch, Spec

POOL = 2**22


class MaskedWindows(Windows):
    """A window's mask is a stretch of one long random pattern: always the same stretch, or one drawn afresh.
    `spared` [rows, channels] is true for cells that are never hidden."""

    def __init__(
        self,
        rows: Rows,
        spec: Spec,
        origins: np.ndarray,
        rate: float,
        block: int,
        seed: int,
        fixed: bool,
        spared: np.ndarray,
    ) -> None:
        super().__init__(rows, spec, origins)
        random, self.cells = np.random.default_rng(seed), spec.lookback * spec.channels
        hidden_blocks = random.random((POOL + self.cells) // block + 1, np.float32) < rate
        self.pattern = torch.from_numpy(hidden_blocks.repeat(block))
        self.stretches = torch.from_numpy(random.integers(POOL, size=len(origins))) if fixed else None
        self.distinct_rows = int(np.diff(origins).clip(max=spec.lookback).sum()) + spec.lookback
        self.spared = padded(spared, spec) if spared.any() else None

    def batch(self, rows: Tensor) -> Batch:
        inputs, target, observed, _ = super().batch(rows)
        stretches = torch.randint_like(rows, POOL) if self.stretches is None else self.stretches[rows]
        hidden = self.pattern.unfold(0, self.cells, 1)[stretches].view(len(rows), -1, self.spec.lookback).mT
        if self.spared is not None:
            hidden = hidden & ~cut(self.spared, self.origins[rows], self.spec.lookback)
        shown = observed & ~hidden
        return Batch(inputs._replace(values=target * shown, observed=shown), target, observed & hidden, rows)
