"""Fits intervals to a model's errors on windows that it has not learned from."""

from collections.abc import Iterable

import numpy as np

from tsbench.models.bands import LEVELS, Bands
from tsbench.scoring.forecasts import Forecast

PRIOR_ERRORS = 20  # how many errors the prior shape counts for, of a step's spread and of the quantiles
FLUKE = 30  # times the size that nine errors in ten stay under


def fit_bands(backtests: Iterable[Forecast]) -> Bands:
    forecasts = list(backtests)
    usual_share = _usual_share(forecasts)
    errors = np.concatenate([_relative_errors(forecast, usual_share) for forecast in forecasts])  # [N, H, O]
    errors = _without_flukes(errors)
    by_channel = _shrunk_mean(np.abs(errors), axis=(0, 1), prior=np.ones(1) * _overall(errors))
    by_step = _by_step(np.abs(errors) / by_channel, _usual_wander(forecasts))
    # A backtest's bias seldom lasts, so each error counts with both signs, unless the floor rules the other out.
    mirrored = np.concatenate([part.is_possible(2 * part.point - part.batch.target) for part in forecasts])
    errors = errors / by_channel / by_step[:, None]
    return Bands(usual_share, by_step, by_channel, _quantiles(np.stack([errors, np.where(mirrored, -errors, errors)])))


def _usual_share(forecasts: list[Forecast]) -> np.ndarray:
    """[O] how much a series usually moves in a step, as a share of its level."""
    change = np.concatenate([forecast.movement.change for forecast in forecasts])
    level = np.concatenate([forecast.movement.level for forecast in forecasts])
    return np.median(change / np.where(level > 0, level, 1), axis=0)


def _usual_wander(forecasts: list[Forecast]) -> float:
    powers = np.concatenate([forecast.movement.wander for forecast in forecasts])
    return 0.5 if np.isnan(powers).all() else float(np.clip(np.nanmedian(powers), 0.05, 0.8))


def _without_flukes(errors: np.ndarray) -> np.ndarray:
    """One mistyped value in a backtest would otherwise widen every band."""
    sizes = np.abs(errors)
    if (sizes > 0).sum() < 10:
        return errors
    return np.where(sizes > FLUKE * np.quantile(sizes[sizes > 0], 0.9, method="lower"), np.nan, errors)


def _relative_errors(forecast: Forecast, usual_share: np.ndarray) -> np.ndarray:
    """NaN where there is no target, or the series has never moved."""
    scale = forecast.scale(usual_share).double().numpy()
    counted = forecast.batch.mask.numpy() & (scale > 0) & (forecast.movement.change > 0)[:, None]
    return (forecast.batch.target - forecast.point).numpy() / np.where(counted, scale, np.nan)


def _overall(errors: np.ndarray) -> float:
    sizes = np.abs(errors[~np.isnan(errors)])
    return float(sizes.mean()) if sizes.any() else 1.0


def _shrunk_mean(sizes: np.ndarray, axis: tuple[int, ...], prior: np.ndarray) -> np.ndarray:
    return (np.nansum(sizes, axis) + PRIOR_ERRORS * prior) / ((~np.isnan(sizes)).sum(axis) + PRIOR_ERRORS)


def _by_step(sizes: np.ndarray, power: float) -> np.ndarray:
    """[H] each step's mean error, shrunk towards a power of the step, which also serves steps never backtested.
    The backtests' own power is shrunk towards this one."""
    steps, counts = np.arange(1, sizes.shape[1] + 1), (~np.isnan(sizes)).sum((0, 2))
    means = np.nansum(sizes, (0, 2)) / counts.clip(1)
    seen = means > 0
    if seen.sum() > 1:
        slope = np.polyfit(np.log(steps[seen]), np.log(means[seen]), 1, w=np.sqrt(counts[seen]))[0]
        independent = counts.sum() / np.sqrt(len(steps))
        power = np.average([np.clip(slope, 0, 1), power], weights=[independent, PRIOR_ERRORS])
    curve = steps**power
    return _shrunk_mean(sizes, (0, 2), curve * _overall(sizes / curve[:, None]))


def _quantiles(errors: np.ndarray) -> np.ndarray:
    """Conformal ranks of [2, N, H, O], shrunk towards Student's t with four degrees of freedom, whose mean size is
    1 too. The errors of one window go together, so they count as fewer than they are."""
    from scipy.special import stdtrit

    prior, seen = stdtrit(4, LEVELS), errors[~np.isnan(errors)]
    if not len(seen):
        return prior
    independent = len(seen) / 2 / np.sqrt(errors.shape[2])
    ranks = LEVELS * (len(seen) + 1) - 1  # np.quantile's "weibull", which is slower than a sort for so many levels
    quantiles = np.interp(ranks, np.arange(len(seen)), np.sort(seen))
    return np.average([quantiles, prior], 0, [independent, PRIOR_ERRORS])
