"""Finds the few events among normal rows that stand far above all the others: anomalies that nobody labelled."""

import numpy as np
from scipy import ndimage

from tsbench.models.detection import neighbours
from tsbench.models.detection.windows import ROUNDING, SHORT, describe, least_over_windows, spread_out, strided

ABOVE_USUAL = 3.0  # times the strangeness that a tenth of the rows exceed
ABOVE_OTHERS = 2.0  # times the peak of the next event
JOIN = 8  # rows on either side of a strange row that belong to its event
FEWEST_ROWS = 24  # to tell what is usual
LENGTH, STRIDE, BANK = 16, 4, 512


def lone_events(strangeness: np.ndarray) -> np.ndarray:
    """[rows] true in the events that are few, and far stranger than any other. A bursty series has none."""
    if np.isnan(strangeness).all():
        return np.zeros(len(strangeness), bool)
    strange = strangeness > ABOVE_USUAL * np.nanquantile(strangeness, 0.9) + ROUNDING
    strangeness = np.nan_to_num(strangeness)
    event, count = ndimage.label(ndimage.maximum_filter1d(strange, 2 * JOIN + 1))
    peaks = np.zeros(count + 1)  # the first is that of the rows in no event
    np.maximum.at(peaks, event, strangeness)
    most = 3 + len(strangeness) // 5000
    ordered = np.sort(peaks)[::-1][: most + 1]
    apart = ordered[:-1] > ABOVE_OTHERS * ordered[1:]
    apart[1:] &= ordered[2:] > ROUNDING  # several events in an otherwise still channel are what that channel does
    gaps = np.flatnonzero(apart)
    if not len(gaps):
        return np.zeros(len(strangeness), bool)
    return strange & (peaks[event] >= ordered[gaps[-1]])


def lone_values(column: np.ndarray) -> np.ndarray:
    """[rows] the lone events by distance from the median alone, in a channel that otherwise varies."""
    seen = column[~np.isnan(column)]
    if len(seen) < FEWEST_ROWS:
        return np.zeros(len(column), bool)
    middle = np.median(seen)
    usual = np.quantile(np.abs(seen - middle), 0.9)
    if not usual:
        return np.zeros(len(column), bool)
    return lone_events(np.abs(column - middle) / usual)


def lone_rows(values: np.ndarray) -> np.ndarray:
    """[rows] the lone events of a channel without gaps: far from its usual values, or unlike any other stretch."""
    short = describe(values, "values", SHORT)
    centroids = neighbours.find_centroids(short[neighbours.sample(np.arange(len(short)), BANK)], neighbours.CENTROIDS)
    lone = lone_events(least_over_windows(neighbours.to_centroids(short, centroids), SHORT))
    if len(values) < 6 * LENGTH:
        return lone
    windows = describe(values, "values", LENGTH)
    starts, kept = strided(len(windows), STRIDE), neighbours.sample(np.arange(len(windows)), BANK)
    distances = neighbours.to_normal(windows[starts], starts, windows[kept], kept, len(values) // 8)
    stretches = lone_events(least_over_windows(spread_out(distances, starts), LENGTH, STRIDE - 1))
    return lone | ndimage.maximum_filter1d(stretches, 2 * STRIDE + 1)
