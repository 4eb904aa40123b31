"""Properties of folds, on random panels."""

import numpy as np
import pandas as pd
import pytest

from tsbench.data.kinds import Panel
from tsbench.data.splits import LastHorizons, by_shares


def random_panel(random):
    lengths = np.r_[random.integers(30, 90), random.integers(1, 90, random.integers(0, 6))]
    ends = np.where(random.random(len(lengths)) < 0.7, 500, random.integers(100, 500, len(lengths)))
    days = np.concatenate([np.arange(end - length, end) for end, length in zip(ends, lengths, strict=True)])
    series = {str(index): np.ones(length) for index, length in enumerate(lengths)}
    return Panel.of(series, times=pd.to_datetime(days, unit="D"), step="1D")


@pytest.mark.parametrize("seed", range(4))
def test_parts_are_in_order_and_share_no_date_unless_that_is_said(seed):
    random = np.random.default_rng(seed)
    for _ in range(50):
        panel, horizon = random_panel(random), int(random.integers(1, 10))
        for fold in (by_shares(panel, horizon), LastHorizons(horizon, None, None, 2)(panel)):
            assert (np.diff([panel.bounds[:-1], fold.start, fold.val, fold.test, fold.end], axis=0) >= 0).all()
            assert (fold.end == panel.bounds[1:]).all()
            training, val, test = (panel.times[fold.rows(part, panel)] for part in ("training", "validation", "test"))
            assert len(training) and len(val) and len(test)
            assert fold.apart or (training.max() < val.min() and val.max() < test.min())
