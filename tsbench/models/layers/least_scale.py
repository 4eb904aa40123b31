"""The least scale that a network's outputs are measured in, which keeps forecasts from short series sane.

A network forecasts in multiples of its window's spread. Where a calm window is followed by a jump, such as a first
December, that multiple is in the hundreds. With few rows the network learns it by heart, and later applies it to
the wide spread of a window that holds the jump. Measured in the jump itself, no multiple is large.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from tsbench.masks import masked
from tsbench.models.base import Anchored
from tsbench.spec import Batch, Fitting, Inputs, Spec, batch_size_for

FEW_ROWS = 500  # more show too many windows for a jump to be learned by heart
RARE = 0.05  # the share of windows before a jump that does no harm, among few rows in all
MOST = 0.6  # and among many short series, where a network learns only what most of them do
WINDOWS_SEEN = 256


def least_scale(encode: Callable[[Inputs], Anchored], data: Fitting, spec: Spec) -> float:
    """0 unless the series are short and jump."""
    if data.history is None or data.history.lengths.max() >= FEW_ROWS:
        return 0.0
    batches = data.train.batches(batch_size_for(spec), WINDOWS_SEEN)
    jumps = torch.cat([_jumps(batch, encode(batch.inputs), spec) for batch in batches]).float().cpu()
    harmless = RARE if data.history.lengths.sum() * spec.outputs < FEW_ROWS else MOST
    if jumps.count_nonzero() <= harmless * len(jumps):
        return 0.0
    return float(jumps.quantile(1 - RARE, interpolation="higher"))


def _jumps(batch: Batch, frame: Anchored, spec: Spec) -> Tensor:
    """For each window and target, its largest departure from the window's level; or 0 where the window's scale
    explains the departures, as they are within twice a random walk's."""
    departure, cells = masked(batch.target - frame.loc, batch.mask), batch.mask.sum(1, keepdim=True)
    typical = (departure.square().sum(1, keepdim=True) / cells.clamp(min=1)).sqrt()
    of_random_walk = frame.scale * math.sqrt(2 + 3 * spec.horizon / spec.lookback)
    return (departure.abs().amax(1, keepdim=True) * (typical > 2 * of_random_walk))[cells > 0]
