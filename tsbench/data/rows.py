"""Arithmetic on the row numbers of series that are laid end to end."""

import numpy as np

from tsbench.data.kinds import Panel


def series_at(panel: Panel, rows: np.ndarray | int) -> np.ndarray:
    """Which series each row is in."""
    return np.asarray(np.searchsorted(panel.bounds, rows, "right") - 1)


def ranges(starts: np.ndarray, ends: np.ndarray, stride: int = 1) -> np.ndarray:
    """range(start, end, stride) for every pair, end to end."""
    counts = np.ceil((ends - starts).clip(0) / stride).astype(int)
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.repeat(starts, counts) + within * stride


def between(starts: np.ndarray, ends: np.ndarray, rows: int) -> np.ndarray:
    """[rows], true inside any of the spans."""
    inside = np.zeros(rows, bool)
    inside[ranges(starts, ends)] = True
    return inside


def covering(starts: np.ndarray, ends: np.ndarray, length: int, stride: int) -> np.ndarray:
    """The ends of windows that cover each span, its tail included. A short span's window reaches back."""
    return np.union1d(ranges(starts + length, ends, stride), ends[ends > starts])


def reduce_series(reduction: np.ufunc, values: np.ndarray, bounds: np.ndarray, empty: float) -> np.ndarray:
    """[series, ...] sums, maxima or the like of each series' rows; `empty` for a series without rows."""
    filled, dtype = np.diff(bounds) > 0, np.int64 if values.dtype == bool else None
    if len(filled) == 1 and filled[0]:  # reduceat takes a column at a time, which is slow on one long series
        return reduction.reduce(values[bounds[0] :], dtype=dtype, keepdims=True)
    reduced = reduction.reduceat(values, bounds[:-1][filled], dtype=dtype)
    result = np.full((len(filled), *values.shape[1:]), empty, reduced.dtype)
    result[filled] = reduced
    return result


def count_rows(flags: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """[series, ...] how many of each series' rows are true."""
    return reduce_series(np.add, flags, bounds, 0)


def after_last(flags: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """[series] the row after the last true one, or the series' start."""
    following = np.where(flags, np.arange(1, len(flags) + 1), 0)
    return np.maximum(reduce_series(np.maximum, following, bounds, 0), bounds[:-1])


def per_row(per_series: np.ndarray, panel: Panel) -> np.ndarray:
    """Each series' entry on each of its rows, or something that broadcasts like that."""
    return per_series if len(per_series) == 1 else np.repeat(per_series, panel.lengths, axis=0)


def clock(panel: Panel) -> np.ndarray | None:
    """[rows] times that can be compared between series, if there are any."""
    return panel.counter if panel.times is None else panel.times.to_numpy()
