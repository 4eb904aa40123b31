"""Statistics of windows [B, L, ...] that have gaps (NaN), along their second axis."""

import numpy as np


def mean_of(values: np.ndarray, memory: float = np.inf) -> np.ndarray:
    """[B, 1, ...] the mean of the values that are there, and 0 where none is. See `fading` for `memory`."""
    seen = ~np.isnan(values)
    weights = fading(values.shape[1], memory).astype(values.dtype)
    total = np.einsum("bl...,l->b...", np.where(seen, values, 0), weights)
    count = np.einsum("bl...,l->b...", seen.astype(values.dtype), weights)
    return (total / np.maximum(count, 1e-30))[:, None]


def spread_of(values: np.ndarray) -> np.ndarray:
    """[B, 1, ...] the standard deviation, and 1 where all values are alike."""
    mean = mean_of(values)
    spread = np.sqrt(mean_of(np.square(values - mean)))
    return np.where(spread > 1e-12 * np.abs(mean), spread, 1)


def median_of(values: np.ndarray) -> np.ndarray:
    """[B, 1, ...], NaN where no value is there. Far faster than `np.nanmedian`."""
    ordered = np.sort(values, axis=1)
    count = np.maximum((~np.isnan(values)).sum(1, keepdims=True), 1)
    return (np.take_along_axis(ordered, (count - 1) // 2, 1) + np.take_along_axis(ordered, count // 2, 1)) / 2


def fading(length: int, memory: float) -> np.ndarray:
    """Weights of `length` values in order of time, which fall by a factor of e every `memory` steps back."""
    return np.exp(np.maximum(np.arange(1 - length, 1) / memory, -40))


def filled(windows: np.ndarray) -> np.ndarray:
    """[B, L] in which each gap takes the value before it, and the rows before the first value take that."""
    seen = ~np.isnan(windows)
    sources = np.where(seen, np.arange(windows.shape[1]), seen.argmax(1)[:, None])
    return np.take_along_axis(windows, np.maximum.accumulate(sources, axis=1), 1)


def running_means(windows: np.ndarray, width: int) -> np.ndarray:
    """[B, L - width + 1] the mean of each run of `width` rows, with gaps filled."""
    sums = np.pad(filled(windows).cumsum(1), ((0, 0), (1, 0)))
    return (sums[:, width:] - sums[:, :-width]) / width


def pick(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """[B, n, ...] each window's values at its own places [B, n], and NaN at a negative place."""
    picked = values[np.arange(len(values))[:, None], np.maximum(places, 0)]
    picked[places < 0] = np.nan
    return picked
