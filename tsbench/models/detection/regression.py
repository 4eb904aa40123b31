"""Ridge regressions whose residuals are held out even on the rows that they learned from.

Each is fitted FOLDS + 1 times: without each block of the normal rows, for that block, and with all, for new rows.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsbench.models.detection.neighbours import sample
from tsbench.models.detection.windows import sliding_min

FOLDS = 5
PENALTIES = (1e-6, 1e-3, 1e-1)  # for each row
MAX_ROWS = 6000
ROWS_AT_ONCE = 1024
GROUP = 64  # channels that are regressed on each other, which keeps the cost linear
CLIP = 5.0  # deviations, so that one channel's spike does not spoil what is expected of the others


def folds(rows: int, offset: int, normal_rows: int) -> np.ndarray:
    """[rows] which fit serves each row of a series whose first row is normal row `offset`."""
    own = np.arange(rows) + offset
    return np.where((own >= 0) & (own < normal_rows), own * FOLDS // normal_rows, FOLDS)


def _fold_moments(table: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """[FOLDS + 1, columns, columns] the sums of products over the rows that each fit learns from."""
    parts = [table[fold == index].astype(float) for index in range(FOLDS + 1)]
    products = np.stack([part.T @ part for part in parts])
    return products.sum(0) - products


@cache
def _projection(order: int, hidden: int) -> tuple[np.ndarray, np.ndarray]:
    """Random weights and biases, each unit reading a few lags. RandomState's stream is the same in every numpy."""
    random = np.random.RandomState(0)
    weights = random.normal(size=(order, hidden)) * (random.random((order, hidden)) < 0.15)
    weights /= np.maximum(np.linalg.norm(weights, axis=0), 1e-6)
    return weights.astype(np.float32), random.normal(size=hidden).astype(np.float32)


def _lag_table(windows: np.ndarray, hidden: int) -> np.ndarray:
    """From [n, order + 1] rows: a constant, the lags, bent mixtures of them and, last, the row to be forecast.

    All are relative to the mean of the lags, so that a new level is no surprise in itself.
    """
    relative = windows - windows[:, :-1].mean(1, keepdims=True)
    weights, biases = _projection(windows.shape[1] - 1, hidden)
    bent = np.tanh(relative[:, :-1] @ weights + biases)
    return np.hstack([np.ones((len(windows), 1), np.float32), relative[:, :-1], bent, relative[:, -1:]])


def fit_forecast(values: np.ndarray, sound: np.ndarray, fold: np.ndarray, order: int, hidden: int) -> np.ndarray:
    """[FOLDS + 1, 1 + order + hidden] weights that forecast a row from the `order` before it."""
    starts = sample(np.flatnonzero(sliding_min(sound, order + 1)), MAX_ROWS)
    table = _lag_table(sliding_window_view(values, order + 1)[starts], hidden)
    fold = fold[starts + order]
    moments = _fold_moments(table, fold)
    ridge = max(1, len(table)) * np.eye(table.shape[1] - 1)

    def held_out_error(weights: np.ndarray) -> float:
        return float(np.abs(_residuals(table, weights, fold)).sum())

    fits = [np.linalg.solve(moments[:, :-1, :-1] + penalty * ridge, moments[:, :-1, -1:]) for penalty in PENALTIES]
    return min((fit[..., 0].astype(np.float32) for fit in fits), key=held_out_error)


def _residuals(table: np.ndarray, weights: np.ndarray, fold: np.ndarray) -> np.ndarray:
    return table[:, -1] - (table[:, :-1] @ weights.T)[np.arange(len(table)), fold]


def forecast_residuals(values: np.ndarray, weights: np.ndarray, fold: np.ndarray, order: int) -> np.ndarray:
    """[rows], NaN for the first `order`."""
    residuals = np.full(len(values), np.nan, np.float32)
    for first in range(order, len(values), ROWS_AT_ONCE):
        rows = slice(first, first + ROWS_AT_ONCE)
        windows = sliding_window_view(values[first - order : rows.stop], order + 1)
        residuals[rows] = _residuals(_lag_table(windows, weights.shape[1] - 1 - order), weights, fold[rows])
    return residuals


def _groups(channels: int) -> list[slice]:
    return [slice(first, min(first + GROUP, channels)) for first in range(0, channels, GROUP)]


def fit_relations(values: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """[FOLDS + 1, GROUP or fewer, C] weights that give each centred channel from the others of its group."""
    rows = sample(np.arange(len(values)), MAX_ROWS)
    weights = np.zeros((FOLDS + 1, min(GROUP, values.shape[1]), values.shape[1]), np.float32)
    for group in _groups(values.shape[1]):
        size = group.stop - group.start
        moments = _fold_moments(values[rows, group].clip(-CLIP, CLIP), fold[rows])
        precision = np.linalg.inv(moments + (size + 1e-3 * len(rows)) * np.eye(size))
        weights[:, :size, group] = np.eye(size) - precision / np.diagonal(precision, axis1=1, axis2=2)[:, None]
    return weights


def relation_residuals(values: np.ndarray, weights: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """[rows, C]"""
    residuals = values.copy()
    for index in np.unique(fold):
        rows = fold == index
        for group in _groups(values.shape[1]):
            others = values[rows, group].clip(-CLIP, CLIP)
            residuals[rows, group] -= others @ weights[index, : others.shape[1], group]
    return residuals
