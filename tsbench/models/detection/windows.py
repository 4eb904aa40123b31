"""From a channel's rows to a short vector for each window, and from a number for each window back to the rows."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d, minimum_filter1d

View = Literal["values", "shape", "summary"]
POINTS = 32  # a longer window is averaged down to this, so that its length costs nothing
SHORT = 4  # rows in the shortest window
ROUNDING = 1e-4  # errors that differ by less, in deviations, are the same


def sliding_mean(values: np.ndarray, length: int) -> np.ndarray:
    """[rows - length + 1]"""
    sums = np.concatenate([[0], np.cumsum(values, dtype=float)])
    return (sums[length:] - sums[:-length]) / length


def sliding_min(values: np.ndarray, length: int) -> np.ndarray:
    return minimum_filter1d(values, length)[length // 2 :][: len(values) - length + 1]


def sliding_max(values: np.ndarray, length: int) -> np.ndarray:
    return maximum_filter1d(values, length)[length // 2 :][: len(values) - length + 1]


def describe(values: np.ndarray, view: View, length: int) -> np.ndarray:
    """[windows, features], scaled so that the distance between two is a root mean square."""
    if view == "summary":
        return _summaries(values, length)
    pool = -(-length // POINTS)
    points = length // pool
    pooled = (sliding_mean(values, pool) / np.sqrt(points)).astype(np.float32)
    windows = sliding_window_view(pooled, length - pool + 1)[:, ::pool]
    if view == "shape":
        level = (sliding_mean(values, length) / np.sqrt(points)).astype(np.float32)
        return windows - level[:, None]
    return windows


def _summaries(values: np.ndarray, length: int) -> np.ndarray:
    """Level, spread, roughness and extremes. Unlike shapes, they tell noise from a sensor that is stuck."""
    level = sliding_mean(values, length)
    spread = np.sqrt(np.maximum(sliding_mean(np.square(values, dtype=float), length) - level**2, 0))
    roughness = sliding_mean(np.abs(np.diff(values)), length - 1)
    low, high = sliding_min(values, length), sliding_max(values, length)
    return np.column_stack([level, spread, roughness, low / 2, high / 2]).astype(np.float32) / 2


def mean_over_windows(errors: np.ndarray, length: int) -> np.ndarray:
    """[rows] the mean of the errors [windows] of the windows that hold each row, NaN where none has one."""
    known = ~np.isnan(errors)
    total = sliding_mean(np.pad(np.where(known, errors, 0), length - 1), length)
    share = sliding_mean(np.pad(known, length - 1), length)
    return total / np.where(share > 0, share, np.nan)


def least_over_windows(errors: np.ndarray, length: int, margin: int = 0) -> np.ndarray:
    """[rows] the least error of the windows that hold each row, or come within `margin` rows of it.

    It is high only for the rows that are themselves unusual: their neighbours also lie in windows that are not.
    """
    reach = length - 1 + margin
    padded = np.pad(np.where(np.isnan(errors), np.inf, errors), reach, constant_values=np.inf)
    least = sliding_min(padded, length + 2 * margin)
    if length > SHORT:  # few windows hold the outermost rows, so these are blamed only along with the rows further in
        edge = min(reach, (len(least) - 1) // 2)
        least[:edge] = np.minimum(least[:edge], least[edge])
        least[-edge:] = np.minimum(least[-edge:], least[-edge - 1])
    return np.where(np.isinf(least), np.nan, least)


def strided(windows: int, stride: int) -> np.ndarray:
    """The starts of every `stride`-th window, and of the last."""
    return np.append(np.arange(0, windows - 1, stride), windows - 1)


def spread_out(distances: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """[windows] from the distances of the windows at `starts`. One that had no neighbour gives NaN."""
    return np.interp(np.arange(starts[-1] + 1), starts, np.where(np.isinf(distances), np.nan, distances))
