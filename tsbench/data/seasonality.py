"""The classical seasonal adjustment behind the M4 competition's Naive2."""

import numpy as np


def seasonal_indices(history: np.ndarray, season: int) -> np.ndarray:
    """Multiplicative indices for the `season` steps that follow the history; ones where it is not seasonal."""
    length, seen = len(history), np.flatnonzero(~np.isnan(history))
    if season == 1 or len(seen) < 3 * season or history[seen].min() <= 0:
        return np.ones(season)
    history = np.interp(np.arange(length), seen, history[seen])
    centred = history - history.mean()
    covariance = np.correlate(np.r_[centred, np.zeros(season)], centred, "valid")
    if not covariance[0]:
        return np.ones(season)
    correlation = covariance[1:] / covariance[0]
    if abs(correlation[-1]) <= 1.645 * np.sqrt((1 + 2 * np.square(correlation[:-1]).sum()) / length):
        return np.ones(season)
    weights = np.ones(season) if season % 2 else np.r_[0.5, np.ones(season - 1), 0.5]
    centres = np.arange(season // 2, length - season // 2)
    ratio = history[centres] / np.convolve(history, weights / season, "valid")
    phase = (centres - length) % season
    indices = np.bincount(phase, ratio) / np.bincount(phase)
    return indices / indices.mean()
