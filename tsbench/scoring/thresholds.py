"""Thresholds for anomaly scores: fitted on held-out normal rows, and raised while the scores run high."""

import numpy as np
import pandas as pd

from tsbench.scoring.base import Calibration

BUSY = 0.9  # the quantile of the scores that the threshold follows
RECENT = 5  # look-backs over which that is taken
BY_CHANCE = 0.25  # of the way from there to the threshold: a smaller rise is not followed
GAIN = 1.5  # scores that run higher also vary more, so the threshold rises faster than they do
FEWEST_RECENT = 20  # rows
BLOCKS = 10
ABOVE_TYPICAL = 1.5  # times the threshold that the median block would set
MOST_SPOILED = 5  # times the promised share: so many of the normal rows may be taken for anomalies


def fit_thresholds(held_out: list[np.ndarray], quantile: float, max_rise: float, capped: bool = False) -> Calibration:
    """For each series from its own held-out scores, or from all series' if it has none."""
    everything = np.concatenate(held_out)
    samples = [everything if np.isnan(scores).all() else scores for scores in held_out]
    # With Weibull's positions a new score exceeds the quantile as often as promised, even in a small sample.
    thresholds, busy = np.transpose([np.nanquantile(each, [quantile, BUSY], method="weibull") for each in samples])
    if capped:
        thresholds = np.minimum(thresholds, [_cap(each, quantile) for each in samples])
    return {"thresholds": thresholds.tolist(), "busy": busy.tolist(), "max_rise": max_rise, "quantile": quantile}


def _cap(scores: np.ndarray, quantile: float) -> float:
    """A long anomaly among the normal rows would set the threshold alone, but it leaves most blocks of them clean."""
    scores = scores[~np.isnan(scores)]
    blocks = min(BLOCKS, int(len(scores) * (1 - quantile)))  # each long enough to show the quantile
    if blocks < 3:
        return np.inf
    typical = np.median([np.quantile(block, quantile, method="weibull") for block in np.array_split(scores, blocks)])
    if not typical:  # the series is mostly still, and its bursts are what it does
        return np.inf
    lowest = np.quantile(scores, max(0, 1 - MOST_SPOILED * (1 - quantile)))
    return float(max(ABOVE_TYPICAL * typical, lowest))


def one_threshold(errors: np.ndarray, quantile: float, series: int) -> Calibration:
    """As the published protocol has it."""
    return {"thresholds": [float(np.nanquantile(errors, quantile))] * series, "pooled": True}


def rescaled(calibration: Calibration, factor: float) -> Calibration:
    """For a model whose scores are `factor` times those of the calibrated one."""
    scaled = {name: [factor * x for x in calibration[name]] for name in ("thresholds", "busy") if name in calibration}
    return calibration | scaled


def limits(scores: np.ndarray, calibration: Calibration, series: int, lookback: int) -> np.ndarray:
    """[rows] the threshold at each row. It rises as the scores before the row have risen above normal.

    Real series change with the seasons, and a fixed threshold would then flag them for good. Rare events do not
    raise it, nor does an event's first rows, and a gross fault stays above its ceiling.
    """
    threshold, max_rise = calibration["thresholds"][series], calibration.get("max_rise", 1)
    if max_rise == 1:
        return np.full(len(scores), threshold)
    rows, usual = max(FEWEST_RECENT, RECENT * lookback), calibration["busy"][series]
    busy = pd.Series(scores).rolling(rows, min_periods=FEWEST_RECENT).quantile(BUSY).shift(lookback // 4)
    rise = busy.to_numpy() - usual
    clear = rise > BY_CHANCE * abs(threshold - usual)
    return np.where(clear, np.minimum(threshold + GAIN * rise, max_rise * threshold), threshold)
