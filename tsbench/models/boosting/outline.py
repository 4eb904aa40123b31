"""A quick statistical reading of many windows [B, L] at once: covariate effects, seasonal profiles, level and slope."""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from tsbench.models.boosting.gappy import fading, filled, mean_of, median_of, running_means

RATES = np.array([1.0, 0.6, 0.3, 0.12, 0.04])  # the weight of the latest value in each smoothed level
PROFILE_MEMORY = 6  # cycles
TINY = 1e-9


def covariate_effects(windows: np.ndarray, covariates: np.ndarray, lag: int) -> np.ndarray:
    """[B, L + H] what covariates [B, L + H, K] add to each window, by a regression of changes over `lag` steps.

    Each coefficient is shrunk by its own uncertainty, so that one which may be chance counts for nothing.
    """
    length, count = windows.shape[1], covariates.shape[2]
    changes = windows[:, lag:, None] - windows[:, :-lag, None]
    causes = covariates[:, lag:length] - covariates[:, : length - lag]
    rows = (~np.isnan(changes)).sum(1, keepdims=True)
    causes, changes = np.where(np.isnan(changes + causes), 0, causes), np.nan_to_num(changes)
    norms = np.linalg.norm(causes, axis=1, keepdims=True)
    norms[norms == 0] = 1
    causes /= norms
    inverse = np.linalg.inv(causes.mT @ causes + np.eye(count) / (rows + 1))
    slopes = inverse @ (causes.mT @ changes)
    noise = np.square(changes - causes @ slopes).sum(1, keepdims=True) / np.maximum(rows - count, 1)
    doubt = 2 * noise * np.diagonal(inverse, axis1=1, axis2=2)[..., None]
    slopes *= np.clip(1 - doubt / (slopes**2 + TINY), 0, 1)
    slopes = np.where(rows > count + 2, slopes, 0)
    centred = np.nan_to_num(covariates - mean_of(covariates[:, :length]))
    return (centred / norms @ slopes)[..., 0]


class Profile(NamedTuple):
    """[B, cycle] departures from the trend, starting with that of the first step ahead."""

    trusted: np.ndarray  # their mean times `trust`
    recent: np.ndarray
    median: np.ndarray
    trust: np.ndarray  # [B, 1] from 0, where the cycles disagree or there is only one, to 1


def seasonal_profile(windows: np.ndarray, cycle: int) -> Profile:
    turns = windows.shape[1] // cycle
    departures = (windows - _trend(windows, cycle))[:, -turns * cycle :].reshape(len(windows), turns, cycle)
    means = mean_of(departures, PROFILE_MEMORY)
    scatter = mean_of(np.square(departures - means), PROFILE_MEMORY).mean(2)
    turns_seen = (~np.isnan(departures)).sum((1, 2))[:, None] / cycle
    doubt = scatter / np.maximum(turns_seen - 1, 0.1)
    trust = np.clip(1 - doubt / (means.var(2) + TINY), 0, 1) * np.clip(2 * (turns_seen - 1.2), 0, 1)
    trusted = trust * (means[:, 0] - means.mean(2))
    return Profile(trusted, mean_of(departures, 1.2)[:, 0], median_of(departures)[:, 0], trust)


def _trend(windows: np.ndarray, cycle: int) -> np.ndarray:
    """The centred mean over a cycle, continued at both ends along the window's overall slope."""
    means, rows = running_means(windows, cycle), np.arange(windows.shape[1])
    last = means.shape[1] - 1
    first = np.minimum((~np.isnan(windows)).argmax(1), last)[:, None]
    slope = (means[:, -1:] - np.take_along_axis(means, first, 1)) / np.maximum(last - first, 1)
    starts = np.clip(rows - cycle // 2, first, last)
    off_centre = rows - starts - (cycle - 1) / 2
    return np.take_along_axis(means, starts, 1) + (slope * off_centre).astype(windows.dtype)


class Smoothed(NamedTuple):
    """[B, len(RATES)] exponential smoothing at each rate."""

    levels: np.ndarray
    errors: np.ndarray  # the typical error one step ahead
    shares: np.ndarray  # how much each rate deserves to count

    def blend(self, by_rate: np.ndarray) -> np.ndarray:
        return (by_rate * self.shares).sum(1, keepdims=True)


def smooth(windows: np.ndarray, squared: bool) -> Smoothed:
    """The typical error is the root mean square if `squared`, else the mean absolute one."""
    length, seen = windows.shape[1], ~np.isnan(windows)
    first = seen.argmax(1)[:, None]
    scored = seen[:, 1:] & (np.arange(1, length) > first)
    weights = scored * fading(length - 1, length / 2).astype(windows.dtype)
    weights /= np.maximum(weights.sum(1, keepdims=True), TINY)
    values = filled(windows)
    opening = np.take_along_axis(values, np.minimum(first + np.arange(3), length - 1), 1).mean(1, keepdims=True)
    values = np.where(np.arange(length) < first, 0, values - opening)
    power = 2 if squared else 1
    levels, errors = np.empty((2, len(windows), len(RATES)))
    for column, rate in enumerate(RATES):
        path = lfilter(np.array([rate], windows.dtype), np.array([1, rate - 1], windows.dtype), values)
        misses = np.abs(values[:, 1:] - path[:, :-1]) ** power
        levels[:, column] = path[:, -1] + opening[:, 0]
        errors[:, column] = np.einsum("bl,bl->b", misses, weights) ** (1 / power) + TINY
    evidence = np.minimum(scored.sum(1, keepdims=True), 40)
    likelihoods = (errors.min(1, keepdims=True) / errors) ** evidence
    return Smoothed(levels, errors, likelihoods / likelihoods.sum(1, keepdims=True))


def slope_of(windows: np.ndarray, memory: float) -> np.ndarray:
    """[B, 1] the slope of a line through the values, the older of which fade. Two or three values give little."""
    times = np.where(np.isnan(windows), np.nan, np.arange(windows.shape[1], dtype=windows.dtype))
    times -= mean_of(times, memory)
    return mean_of(times * windows, memory) / (mean_of(times * times, memory) + 0.5)
