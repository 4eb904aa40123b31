"""Seasonal indices that change slowly: additive, multiplicative or absent, weighed for each series.

An index is the exponentially weighted mean, over the cycles, of what the trend leaves at its phase. Each form is
judged by how well the other cycles predict each cycle, and is shrunk by the factor that makes those predictions
best. A cycle that the data does not have therefore comes out near nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from tsbench.models.smoothing.base import ratio, span

FEWEST_CYCLES = 1.5
MEMORIES = (0.95, 0.6)  # what a cycle weighs beside the next nearer one: a steady pattern and a changing one
OWN_WEIGHT = 0.7  # of a value in its own index, beside its neighbours' 1 / memory; more would hide its noise
END_SLOPE = 0.75  # the share of the trend's slope that is carried over the half cycle at each end
ADDITIVE_PRIOR, MULTIPLICATIVE_PRIOR = 0.15, 0.4  # for each memory; no season has 1
TRUST = 0.5  # in the likelihood, as neighbouring residuals are not independent
SMALLEST_FACTOR = 0.05  # a value under a smaller one, as on a day when a shop is shut, says nothing of the level


class Season(NamedTuple):
    """Values are `adjusted * factor + shift`."""

    factor: np.ndarray
    shift: np.ndarray

    def restore(self, adjusted: np.ndarray) -> np.ndarray:
        return adjusted * self.factor + self.shift


class _Form(NamedTuple):
    indices: np.ndarray  # [(cycles + 1) * cycle, N]
    unexplained: np.ndarray  # [N] the share of the squared residuals that is left


def adjust(values: np.ndarray, cycles: Sequence[int], horizon: int) -> tuple[np.ndarray, Season]:
    """The values [T, N] with each cycle removed in turn, and the season of the horizon [H, N]."""
    rows, count = values.shape
    ahead = Season(np.ones((horizon, count)), np.zeros((horizon, count)))
    for cycle in cycles:
        enough = (~np.isnan(values)).sum(0) >= FEWEST_CYCLES * cycle
        if not enough.any():
            continue
        factor, shift = _season(np.where(enough, values, np.nan), cycle)
        past, future = slice(-cycle - rows, -cycle), np.arange(horizon) % cycle - cycle
        values = (values - shift[past]) / np.where(factor[past] > SMALLEST_FACTOR, factor[past], np.nan)
        ahead = Season(ahead.factor * factor[future], ahead.restore(shift[future]))
    return values, ahead


def _season(values: np.ndarray, cycle: int) -> Season:
    """For whole cycles that end with the last row, and one cycle more."""
    trend, seen = _trend(values, cycle), ~np.isnan(values)
    residual = _fold(np.where(seen, values - trend, 0), cycle)
    # What an index is multiplied by. A series with a negative value has no multiplicative form.
    ones = _fold(seen.astype(float), cycle)
    level = _fold(np.where(seen & ~(values < 0).any(0), np.maximum(trend, 0), 0), cycle)

    additive = [_indices(residual, ones, memory) for memory in MEMORIES]
    multiplicative = [_indices(residual, level, memory) for memory in MEMORIES]
    unexplained = np.array([np.ones(values.shape[1]), *(form.unexplained for form in additive + multiplicative)])
    priors = np.repeat([1, ADDITIVE_PRIOR, MULTIPLICATIVE_PRIOR], [1, len(MEMORIES), len(MEMORIES)])
    weights = softmax(np.log(priors)[:, None] - TRUST * seen.sum(0) / 2 * np.log(unexplained), 0)

    of_additive, of_multiplicative = np.split(weights[1:], 2)
    factor = 1 + _mixed(multiplicative, of_multiplicative)
    return Season(np.clip(factor, 0, cycle), _mixed(additive, of_additive))


def _mixed(forms: list[_Form], weights: np.ndarray) -> np.ndarray:
    return np.einsum("ftn,fn->tn", [form.indices for form in forms], weights)


def _indices(residual: np.ndarray, amplitude: np.ndarray, memory: float) -> _Form:
    """Fits `residual = index * amplitude`, both [cycles, cycle, N]."""
    cycles, _, count = residual.shape
    distance = np.abs(np.arange(cycles + 1)[:, None] - np.arange(cycles))
    of_others = np.where(distance > 0, memory ** (distance - 1.0), 0)
    total, weight = np.tensordot(of_others, residual, 1), np.tensordot(of_others, amplitude, 1)

    predicted = ratio(total[:-1], weight[:-1]) * amplitude
    agreement, size = _dot(residual, predicted), _dot(predicted, predicted)
    shrinkage = np.clip(ratio(agreement, size), 0, 1)
    explained = ratio(2 * shrinkage * agreement - shrinkage**2 * size, _dot(residual, residual))

    total[:-1] += OWN_WEIGHT / memory * residual
    weight[:-1] += OWN_WEIGHT / memory * amplitude
    return _Form(shrinkage * ratio(total, weight).reshape(-1, count), np.maximum(1 - explained, 1e-9))


def _trend(values: np.ndarray, cycle: int) -> np.ndarray:
    """The centred mean over one cycle, continued in a straight line where that would reach past the series."""
    seen = ~np.isnan(values)
    count = _centred_sum(seen.astype(float), cycle)
    trend = _centred_sum(np.where(seen, values, 0), cycle) / np.where(count > 0, count, np.nan)
    first, last = span(values)
    first = np.minimum(first + cycle // 2, len(values) - 1)
    last = np.maximum(last - cycle // 2, first)
    reach, series = np.minimum(cycle, last - first), np.arange(values.shape[1])
    opening = ratio(np.nan_to_num(trend[first + reach, series] - trend[first, series]), reach)
    closing = ratio(np.nan_to_num(trend[last, series] - trend[last - reach, series]), reach)
    rows = np.arange(len(values))[:, None]
    trend = np.where(rows < first, trend[first, series] + END_SLOPE * opening * (rows - first), trend)
    return np.where(rows > last, trend[last, series] + END_SLOPE * closing * (rows - last), trend)


def _centred_sum(values: np.ndarray, width: int) -> np.ndarray:
    running = np.pad(values, ((width // 2 + 1, width // 2), (0, 0))).cumsum(0)
    sums = running[width:] - running[:-width]
    if width % 2:
        return sums
    return (sums[1:] + sums[:-1]) / 2


def _fold(values: np.ndarray, cycle: int) -> np.ndarray:
    """[T, N] -> [cycles, cycle, N], with zeros before the first row."""
    return np.pad(values, ((-len(values) % cycle, 0), (0, 0))).reshape(-1, cycle, values.shape[1])


def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("cpn,cpn->n", left, right)
