"""Thresholds for anomaly scores: fitted on held-out normal rows, and raised while the scores run high."""

import numpy as np
import pandas as pd

from tsbench.scoring.base import Calibration

BUSY = 0.9  # the quantile of the scores that the threshold follows
RECENT = 5  # look-backs over which that is taken
BY_CHANCE = 0.25  # of the way from there to the threshold: a smaller rise is not followed
FEWEST_RECENT = 20  # rows


def fit_thresholds(held_out: list[np.ndarray], quantile: float, max_rise: float) -> Calibration:
    """For each series from its own held-out scores, or from all series' if it has none."""
    everything = np.concatenate(held_out)
    samples = [everything if np.isnan(scores).all() else scores for scores in held_out]
    # With Weibull's positions a new score exceeds the quantile as often as promised, even in a small sample.
    thresholds, busy = np.transpose([np.nanquantile(each, [quantile, BUSY], method="weibull") for each in samples])
    return {"thresholds": thresholds.tolist(), "busy": busy.tolist(), "max_rise": max_rise}


def one_threshold(errors: np.ndarray, quantile: float, series: int) -> Calibration:
    """As the published protocol has it."""
    return {"thresholds": [float(np.nanquantile(errors, quantile))] * series, "pooled": True}


def rescaled(calibration: Calibration, factor: float) -> Calibration:
    """For a model whose scores are `factor` times those of the calibrated one."""
    scaled = {name: [factor * x for x in calibration[name]] for name in ("thresholds", "busy") if name in calibration}
    return calibration | scaled


def limits(scores: np.ndarray, calibration: Calibration, series: int, lookback: int) -> np.ndarray:
    """[rows] the threshold at each row. It rises by as much as the scores before the row have risen above normal.

    Real series change with the seasons, and a fixed threshold would then flag them for good. Rare events do not
    raise it, nor does an event's first half look-back, and a gross fault stays above its ceiling.
    """
    threshold, max_rise = calibration["thresholds"][series], calibration.get("max_rise", 1)
    if max_rise == 1:
        return np.full(len(scores), threshold)
    rows, usual = max(FEWEST_RECENT, RECENT * lookback), calibration["busy"][series]
    busy = pd.Series(scores).rolling(rows, min_periods=FEWEST_RECENT).quantile(BUSY).shift(lookback // 2)
    rise = busy.to_numpy() - usual
    clear = rise > BY_CHANCE * abs(threshold - usual)
    return np.where(clear, np.minimum(threshold + rise, max_rise * threshold), threshold)
