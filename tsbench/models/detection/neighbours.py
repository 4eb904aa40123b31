"""Distances from windows, as `windows.describe` gives them, to normal windows, to earlier ones and to centroids."""

import numpy as np
from scipy.cluster.vq import kmeans, vq

CELLS_AT_ONCE = 2**18  # distances in one block, which stays in the cache
QUERIES_TOGETHER = 48  # share one stretch of earlier windows
CENTROIDS = 16
RARE = 0.02  # a cluster with a smaller share of the windows may be one of anomalies


def sample(candidates: np.ndarray, count: int) -> np.ndarray:
    """At most `count`, in order. Drawn by a fixed seed, as an even spread can fall in step with a period."""
    if len(candidates) <= count:
        return candidates
    return np.sort(np.random.default_rng(0).choice(candidates, count, replace=False))


def _nearest(queries: np.ndarray, bank: np.ndarray, barred: np.ndarray | None = None) -> np.ndarray:
    """Bank windows barred[i, 0]:barred[i, 1] are no neighbours of query i. Infinite where that is all of them."""
    # With these last columns, one product orders the bank by distance.
    left = np.column_stack([queries, np.ones(len(queries), np.float32)])
    right = np.vstack([-2 * bank.T, np.square(bank).sum(1)])
    columns = np.arange(len(bank), dtype=np.int32)
    best = np.empty(len(queries), int)
    step = max(1, CELLS_AT_ONCE // len(bank))
    for first in range(0, len(queries), step):
        block = slice(first, first + step)
        order = left[block] @ right
        if barred is not None:
            _bar(order, columns, barred[block])
        best[block] = order.argmin(1)
    distances = np.linalg.norm(queries - bank[best], axis=1)  # the product alone would round small ones away
    if barred is not None:
        distances[(best >= barred[:, 0]) & (best < barred[:, 1])] = np.inf
    return distances


def _bar(order: np.ndarray, columns: np.ndarray, barred: np.ndarray) -> None:
    touched = slice(barred[:, 0].min(), barred[:, 1].max())
    inside = (columns[touched] >= barred[:, :1]) & (columns[touched] < barred[:, 1:])
    np.copyto(order[:, touched], np.inf, where=inside)


def to_normal(queries: np.ndarray, own: np.ndarray, bank: np.ndarray, starts: np.ndarray, radius: int) -> np.ndarray:
    """To the nearest window of the bank, whose windows start at the normal rows `starts`.

    `own` is where each query starts among the normal rows. Windows within `radius` rows of that do not count.
    """
    barred = np.searchsorted(starts, np.column_stack([own - radius + 1, own + radius])).astype(np.int32)
    return _nearest(queries, bank, barred)


def to_earlier(windows: np.ndarray, starts: np.ndarray, length: int, reach: int) -> np.ndarray:
    """From the windows at `starts` to the nearest of those that end before each begins, about `reach` rows back."""
    distances = np.full(len(starts), np.inf, np.float32)
    for first in range(np.searchsorted(starts, length), len(starts), QUERIES_TOGETHER):
        block = slice(first, first + QUERIES_TOGETHER)
        ends = starts[block] - length + 1
        low = max(0, (ends[0] + ends[-1]) // 2 - reach)
        too_late = np.column_stack([ends, np.full(len(ends), ends[-1])]) - low
        distances[block] = _nearest(windows[starts[block]], windows[low : ends[-1]], too_late.astype(np.int32))
    return distances


def find_centroids(windows: np.ndarray, count: int) -> np.ndarray:
    """[CENTROIDS, features], of which at most `count` differ."""
    guess = windows[sample(np.arange(len(windows)), min(count, CENTROIDS))]
    centroids, _ = kmeans(windows, guess, thresh=1e-3)
    sizes = np.bincount(vq(windows, centroids)[0], minlength=len(centroids))
    return np.resize(centroids[sizes >= RARE * len(windows)], (CENTROIDS, windows.shape[1]))


def to_centroids(queries: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    return _nearest(queries, centroids)
