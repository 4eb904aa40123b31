"""Quantiles of fixed intervals of a case, of its first and second differences, and of its spectrum.

The features are QUANT's (Dempster et al. 2024). In place of its forest, each passes through soft thresholds that are
drawn from the training cases, into the ridge classifier.
"""

from typing import NamedTuple

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor
from torch.nn import functional as F

from tsbench.models.estimators.feature_ridge import FeatureRidge
from tsbench.models.layers.dilated import Signals
from tsbench.spec import Spec

HALVINGS, MOST_QUANTILES = 6, 8
STEEPNESS = 1.5


class Cut(NamedTuple):
    """Intervals of one length, and which of their sorted values are kept."""

    length: int
    starts: np.ndarray
    ranks: np.ndarray


def _cuts(steps: int) -> list[Cut]:
    """The whole, its halves, their halves and so on, and the intervals that lie across their borders."""
    cuts = []
    for halving in range(min(HALVINGS, steps.bit_length())):
        length = steps // 2**halving
        starts = np.unique(np.linspace(0, steps - length, 2 ** (halving + 1) - 1).round().astype(int))
        count = min(MOST_QUANTILES, 1 + (length - 1) // 4)
        ranks = np.linspace(0, length - 1, count).round().astype(int) if count > 1 else np.array([length // 2])
        cuts.append(Cut(length, starts, ranks))
    return cuts


class Intervals(FeatureRidge):
    damping = 1.0
    sources: Tensor
    thresholds: Tensor
    slopes: Tensor

    def __init__(self, spec: Spec, features: PositiveInt = 2000) -> None:
        """`features` is the least number; every quantile gives at least one."""
        cuts = [_cuts(spec.lookback)] * 3 + [_cuts(spec.lookback // 2 + 1)]
        quantiles = spec.channels * sum(len(cut.starts) * len(cut.ranks) for own in cuts for cut in own)
        features = max(features, quantiles)
        super().__init__(spec, features, responses=4 * spec.channels)
        self.cuts = cuts
        self.register_buffer("sources", torch.arange(features) % quantiles, persistent=False)
        self.register_buffer("thresholds", torch.zeros(features))
        self.register_buffer("slopes", torch.zeros(features))

    def _quantiles(self, signals: Signals) -> Tensor:
        """[B, features]. They are sorted by numpy, which is ten times as fast at it as torch."""
        changes = signals.differenced
        smoothed = F.avg_pool1d(changes.values, 5, stride=1, padding=2, count_include_pad=False)
        forms = (signals.values, smoothed, changes.differenced.values, torch.fft.rfft(signals.values).abs())
        quantiles = []
        for form, cuts in zip(forms, self.cuts, strict=True):
            values = form.transpose(0, 1).contiguous().cpu().numpy()
            for cut in cuts:
                intervals = values.take(cut.starts[:, None] + np.arange(cut.length), axis=2)
                intervals.sort()
                kept = intervals[..., cut.ranks]
                kept[..., 1::2] -= intervals.mean(-1, keepdims=True)  # every other one tells spread, not level
                quantiles.append(kept.reshape(len(values), -1))
        return torch.from_numpy(np.concatenate(quantiles, 1)).to(self.sources.device)[:, self.sources]

    def draw(self, examples: Signals) -> None:
        quantiles = torch.cat([self._quantiles(part) for part in examples.split(self.cases_at_once)])
        chosen = torch.randint(len(quantiles), (1, len(self.sources)), device=quantiles.device)
        self.thresholds.copy_(quantiles.gather(0, chosen)[0])
        spread = (quantiles - quantiles.mean(0)).abs().mean(0)
        self.slopes.copy_(torch.where(spread > 1e-5, STEEPNESS / spread, 0))

    def features(self, signals: Signals) -> Tensor:
        return ((self._quantiles(signals) - self.thresholds) * self.slopes).tanh_()
