"""A series' normal behaviour, and how far other rows depart from it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import numpy as np

from tsbench.models.detection import regression, traits
from tsbench.models.detection.channel import Channel, Comparison, Errors, Signal, Sizes
from tsbench.models.detection.lone import FEWEST_ROWS, lone_rows
from tsbench.models.detection.members import MEMBERS, Member
from tsbench.models.detection.windows import ROUNDING, SHORT
from tsbench.models.detector import Findings

LIMIT = 1e4  # deviations; running sums of larger squares would lose the small ones
TOTAL_WEIGHT = sum(member.weight for member in MEMBERS)
Counter = Callable[[int], Iterable[int]]  # `range`, perhaps with a progress bar


class Profile(NamedTuple):
    centre: np.ndarray  # [C] in the data's units; NaN for a channel that was never observed
    unit: np.ndarray  # [C]
    normal: np.ndarray  # [rows, C] in those units
    lone: np.ndarray  # [rows, C] true in the events among them that are not learned from
    relations: np.ndarray
    periods: np.ndarray  # this and the next two are the fields of `Channel`, for each channel
    forecasts: np.ndarray
    centroids: np.ndarray
    scales: np.ndarray  # [C, members, 4] see `_scales`
    held_out: np.ndarray  # [rows] the `own` scores of the normal rows

    @classmethod
    def learn(cls, values: np.ndarray, lookback: int, count: Counter = range) -> Self:
        """From normal rows [rows, C] in the data's units."""
        values = _with_leading_gap(values, FEWEST_ROWS)
        lone = np.column_stack([_lone_rows(values[:, index]) for index in count(values.shape[1])])
        centre, unit = np.transpose([_centre_and_unit(column) for column in np.where(lone, np.nan, values).T]).copy()
        normal = _standardised(values, centre, unit)
        signals = [Signal.of(column) for column in np.where(lone, np.nan, normal).T]
        filled = np.column_stack([signal.values for signal in signals])
        fold = regression.folds(len(normal), 0, len(normal))
        relations = regression.fit_relations(filled, fold)
        unexplained = regression.relation_residuals(filled, relations, fold)
        sizes = Sizes.of(lookback, *normal.shape)

        channels, scales, own = [], [], np.zeros(normal.shape, np.float32)
        for index in count(len(signals)):
            signal = signals[index]
            channels.append(Channel.learn(signal, sizes))
            comparison = Comparison(signal, signal, 0, unexplained[:, index], channels[-1], sizes)
            errors = [comparison.errors(MEMBERS[member]) for member in count(len(MEMBERS))]
            scales.append(_scales(comparison, errors))
            own[:, index] = _evidence(errors, scales[-1]).own
        periods, forecasts, centroids = (np.stack(field) for field in zip(*channels, strict=True))
        held_out = _over_channels(own, np.where(lone, np.nan, normal))
        return cls(centre, unit, normal, lone, relations, periods, forecasts, centroids, np.stack(scales), held_out)

    def detect(self, values: np.ndarray, lookback: int, count: Counter = range) -> Findings:
        """Rows that are the normal rows themselves are recognised, and scored as if they had been held out."""
        rows = len(values)
        values = _standardised(_with_leading_gap(values, SHORT), self.centre, self.unit)
        offset = traits.find_offset(values, self.normal)
        if offset is None:
            offset = len(self.normal)
        signals = [Signal.of(column) for column in values.T]
        filled = np.column_stack([signal.values for signal in signals])
        fold = regression.folds(len(values), offset, len(self.normal))
        unexplained = regression.relation_residuals(filled, self.relations, fold)
        sizes = Sizes.of(lookback, *self.normal.shape)

        around, own = np.zeros((2, *values.shape), np.float32)
        for index in count(len(signals)):
            normal = Signal.of(np.where(self.lone[:, index], np.nan, self.normal[:, index]))
            if not (signals[index].values.any() or normal.values.any()):
                continue  # it has never moved
            channel = Channel(self.periods[index], self.forecasts[index], self.centroids[index])
            comparison = Comparison(signals[index], normal, offset, unexplained[:, index], channel, sizes)
            errors = [comparison.errors(MEMBERS[member]) for member in count(len(MEMBERS))]
            around[:, index], own[:, index] = _evidence(errors, self.scales[index])
        own_score = _over_channels(own, values)
        found = Findings(np.maximum(_over_channels(around, values), own_score), own_score, own)
        return found.after(len(values) - rows)


def _with_leading_gap(values: np.ndarray, rows: int) -> np.ndarray:
    """At least so many rows."""
    return np.pad(values, ((max(0, rows - len(values)), 0), (0, 0)), constant_values=np.nan)


def _centre_and_unit(column: np.ndarray) -> tuple[float, float]:
    """A constant has no deviation: its unit is a hundredth of it, or 1 for a count or a switch that stays at 0."""
    seen = column[~np.isnan(column)]
    if not len(seen):
        return np.nan, 1.0
    if seen.std() > 1e-12 * abs(seen[0]):
        return seen.mean(), seen.std()
    return seen[0], abs(seen[0]) / 100 or 1.0


def _standardised(values: np.ndarray, centre: np.ndarray | float, unit: np.ndarray | float) -> np.ndarray:
    return np.asfortranarray(((values - centre) / unit).clip(-LIMIT, LIMIT), np.float32)


def _lone_rows(column: np.ndarray) -> np.ndarray:
    if np.count_nonzero(~np.isnan(column)) < FEWEST_ROWS:
        return np.zeros(len(column), bool)
    low, middle, high = np.nanquantile(column, [0.1, 0.5, 0.9])
    unit = high - low or _centre_and_unit(column)[1]
    signal = Signal.of(_standardised(column, middle, unit))
    return lone_rows(signal.values) & signal.observed


def _scales(comparison: Comparison, errors: list[Errors]) -> np.ndarray:
    normal = comparison.normal
    steps = np.diff(np.unique(normal.values[normal.observed]))
    resolution = float(steps.min()) if len(steps) else 1.0
    drift, unexplained_drift = traits.find_drift(normal.values), traits.find_drift(comparison.unexplained)
    total, left = (float(np.square(each).sum()) for each in (normal.values, comparison.unexplained))
    related = 1 - left / total if left < total else 0.0

    def scale(member: Member, around: np.ndarray) -> tuple[float, float, float, float]:
        """The member's weight, its usual error, and the excess over that which counts as 1 in `around` and `own`."""
        if np.isnan(around).all():
            return 0.0, 0.0, np.inf, np.inf
        length = comparison.length(member)
        usual, high = np.nanquantile(around, [0.5, 0.95])
        # Where errors hardly vary, a change of one step of a switch or a count must not look enormous.
        excess = high - usual + 0.05 * usual + 0.5 * resolution / length**0.25 + 1e-3
        if member.sees_level:
            excess += 3 * (unexplained_drift if member.measure == "relation" else drift)
        weight = (member.weight + related * member.if_related) / TOTAL_WEIGHT
        # Few windows fit in a short series, so their spread is uncertain, and flags ask for more.
        return weight, usual, excess, excess * (1 + 10 * length / len(around))

    return np.array([scale(member, each.around) for member, each in zip(MEMBERS, errors, strict=True)], np.float32)


def _evidence(errors: list[Errors], scales: np.ndarray) -> Errors:
    """The members as one. The logarithm lets several that agree outweigh one that is far off."""
    around, own = np.zeros((2, len(errors[0].own)))
    for each, (weight, usual, around_excess, own_excess) in zip(errors, scales, strict=True):
        around += weight * np.log1p(np.fmax(each.around - usual - ROUNDING, 0) / around_excess) ** 2
        own += weight * np.log1p(np.fmax(each.own - usual - ROUNDING, 0) / own_excess) ** 2
    return Errors(np.sqrt(around), np.sqrt(own))


def _over_channels(evidence: np.ndarray, values: np.ndarray) -> np.ndarray:
    """[rows] near the strongest channel's, and higher where several agree. NaN where nothing is observed."""
    return np.where(np.isnan(values).all(1), np.nan, np.linalg.norm(evidence, 4, axis=1))
