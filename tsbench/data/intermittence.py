"""Recognises intermittent demand, whose median lies far below its mean."""

import numpy as np

from tsbench.data.kinds import Panel

ZERO_SHARE = 0.15
SWITCH_SHARE = 0.1  # of steps that go from 0 to a sale or back; nights and long pauses make fewer


def is_intermittent(panel: Panel, rows: np.ndarray, outputs: int) -> bool:
    """Whether the targets in these rows are never negative, and keep going to 0 and back."""
    values = panel.values[rows, -outputs:]
    seen, zero = ~np.isnan(values), values == 0
    if (values < 0).any() or zero.sum() <= ZERO_SHARE * seen.sum():
        return False
    pairs = seen[1:] & seen[:-1]
    return bool((pairs & (zero[1:] != zero[:-1])).sum() > SWITCH_SHARE * pairs.sum())
