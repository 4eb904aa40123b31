"""What the normal rows say about a channel before any distance is measured."""

import numpy as np
from scipy.signal import correlate, find_peaks

BLOCKS = 6


def find_period(values: np.ndarray, longest: int) -> int:
    """The first lag at which the autocorrelation peaks nearly as high as anywhere; 0 if it has no clear peak."""
    centred = values - values.mean(dtype=float)
    covariance = correlate(centred, centred, method="fft")[len(values) - 1 :][: longest + 2]
    if covariance[0] <= 0:
        return 0
    lags, peaks = find_peaks(covariance / covariance[0], height=0.3, prominence=0.2)
    if not len(lags):
        return 0
    return int(lags[np.argmax(peaks["peak_heights"] >= 0.9 * peaks["peak_heights"].max())])


def find_drift(values: np.ndarray) -> float:
    """How far the level wanders, in the values' units: their deviation for a trend, next to 0 for a steady level."""
    levels = [np.median(block) for block in np.array_split(values, min(BLOCKS, len(values)))]
    return float(np.var(levels) / max(values.std(), 1e-9))


def find_offset(values: np.ndarray, normal: np.ndarray) -> int | None:
    """Which of the normal rows [n, C] the first of these rows is, if the two overlap. It may be negative."""
    known, starts, counts = np.unique(_fingerprints(normal), return_index=True, return_counts=True)
    telling = (counts == 1) & ~np.isnan(known)
    known, starts, prints = known[telling], starts[telling], _fingerprints(values)
    found = np.flatnonzero(np.isin(prints, known))
    if not len(found):
        return None
    offsets, votes = np.unique(starts[np.searchsorted(known, prints[found])] - found, return_counts=True)
    offset = int(offsets[votes.argmax()])
    overlapping = np.count_nonzero((starts >= offset) & (starts < offset + len(prints)))
    return offset if 2 * votes.max() > overlapping else None


def _fingerprints(values: np.ndarray, length: int = 8) -> np.ndarray:
    """A number for each stretch of rows that is equal only where the stretches are; NaN if it has an empty row."""
    random = np.random.RandomState(0)
    rows = np.zeros(len(values))
    for column in values.T:  # not a matrix product, whose rounding depends on where a row lies
        rows += random.uniform(1, 2) * np.nan_to_num(column).astype(float)
    rows[np.isnan(values).all(1)] = np.nan
    prints = np.zeros(max(0, len(values) - length + 1))
    for lag in range(length):
        prints += random.uniform(1, 2) * rows[lag : lag + len(prints)]
    return prints
