"""Exponential smoothing with a damped trend, run with many settings at once and averaged by their likelihoods.

Nothing is optimised. The first level and slope are unknown, so the gains start high and settle at the smoothing
parameters, as a Kalman filter's do, and each setting's likelihood is exact without fitting a start.
Hyndman et al., Forecasting with Exponential Smoothing: The State Space Approach, 2008.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from tsbench.models.smoothing.base import latest, ratio, span

ROWS = 256  # the latest rows that are smoothed
EVIDENCE = 60  # a longer series counts as this many rows, since no setting is true and none should win outright
UNKNOWN = 1e6  # the variance of the first level, in units of the errors'


class Smoother(NamedTuple):
    """ETS(A,Ad,N): an error adds `alpha` of itself to the level and `beta` to the slope, which decays by `phi`."""

    alpha: float
    beta: float = 0.0
    phi: float = 1.0
    first_slope: float = 0.0  # its standard deviation, in units of the errors'
    prior: float = 1.0


def family(smoothers: Sequence[Smoother], prior: float) -> tuple[Smoother, ...]:
    """These smoothers, sharing one prior weight equally."""
    return tuple(smoother._replace(prior=prior / len(smoothers)) for smoother in smoothers)


class _Gains(NamedTuple):
    """[ROWS, smoothers], by the rows since a series' first value."""

    level: np.ndarray
    slope: np.ndarray
    variance: np.ndarray  # of the error, as a multiple of what it settles at


def smooth(values: np.ndarray, smoothers: tuple[Smoother, ...], horizon: int) -> np.ndarray:
    """[T, N] -> [H, N] the smoothers' forecasts, averaged by posterior weight. 0 for a series without values."""
    values = latest(values, ROWS)
    first, last = span(values)
    longest_first = np.argsort(first - last, kind="stable")
    values, first, last = values[:, longest_first], first[longest_first], last[longest_first]

    rows = first + np.arange(min(ROWS, (last - first).max() + 1))[:, None]
    from_start = np.take_along_axis(values, np.minimum(rows, last), 0)
    running = rows <= last
    seen = running & ~np.isnan(from_start)
    start = np.nan_to_num(from_start[0])
    level, slope, squares = _filter(np.where(seen, from_start - start, 0), seen, running.sum(1), smoothers)
    weights = _posterior(squares, seen, smoothers)

    steps = trend_steps(values, horizon) - 1
    phi = np.array([smoother.phi for smoother in smoothers])
    rise = np.cumsum(phi ** np.arange(steps.max() + 1)[:, None], 0) @ (weights * slope).T
    forecast = start + (weights * level).sum(1) + np.take_along_axis(rise, steps, 0)
    return forecast[:, np.argsort(longest_first)]


def trend_steps(values: np.ndarray, horizon: int) -> np.ndarray:
    """[H, N] for how many steps after each series' last value its trend has run. It stops after twice the stretch
    that it was seen on, so that three rows do not set a course for months."""
    first, last = span(values)
    since_last = len(values) - last + np.arange(horizon)[:, None]
    return np.clip(since_last, 1, np.maximum(2 * (last - first), 1))


def _filter(
    values: np.ndarray, seen: np.ndarray, running: np.ndarray, smoothers: tuple[Smoother, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """[N, smoothers] the last level, the next step's rise and the sum of squared standardised errors.

    All series start in row 0, and the first `running[row]` of them have not ended.
    """
    gains, phi = _gains(smoothers), np.array([smoother.phi for smoother in smoothers])
    precision = 1 / gains.variance
    state = np.zeros((3, values.shape[1], len(smoothers)))
    for row, count in enumerate(running):
        level, slope, squares = state[:, :count]
        level += slope
        error = values[row, :count, None] - level
        error *= seen[row, :count, None]
        level += gains.level[row] * error
        slope *= phi
        slope += gains.slope[row] * error
        error *= error
        squares += precision[row] * error
    return state[0], state[1], state[2]


def _posterior(squares: np.ndarray, seen: np.ndarray, smoothers: tuple[Smoother, ...]) -> np.ndarray:
    """[N, smoothers] weights. A series' first value only sets its level, so it is no evidence."""
    evidence = seen[1:].T.astype(float)
    count = evidence.sum(1, keepdims=True)
    misfit = count * np.log(squares + np.finfo(float).tiny)
    uncertainty = evidence @ np.log(_gains(smoothers).variance[1 : len(seen)])
    trust = ratio(np.minimum(count, EVIDENCE), count)
    return softmax(np.log([smoother.prior for smoother in smoothers]) - trust * (misfit + uncertainty) / 2, 1)


@cache
def _gains(smoothers: tuple[Smoother, ...]) -> _Gains:
    """The Kalman filter's. They do not depend on the values, and gaps are taken to change them little."""
    alpha, beta, phi, first_slope, _ = np.array(smoothers).T
    beta = phi * beta  # the state holds the next step's rise: the slope, already damped
    of_level, of_both, of_slope = UNKNOWN, 0.0, first_slope**2  # the state's covariance
    rows = []
    for _ in range(ROWS):
        of_level, of_both = of_level + 2 * of_both + of_slope, phi * (of_both + of_slope)
        variance = of_level + 1
        level_gain, slope_gain = (of_level + alpha) / variance, (of_both + beta) / variance
        of_level = of_level + alpha**2 - level_gain**2 * variance
        of_both = of_both + alpha * beta - level_gain * slope_gain * variance
        of_slope = phi**2 * of_slope + beta**2 - slope_gain**2 * variance
        rows.append((level_gain, slope_gain, variance))
    return _Gains(*np.stack(rows, 1))
