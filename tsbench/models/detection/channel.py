"""What is learned of one channel, and each member's errors on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

from tsbench.models.detection import neighbours, regression, traits
from tsbench.models.detection import windows as w
from tsbench.models.detection.members import CENTROID_MEMBERS, Member

BRIDGED = 3  # rows in the longest gap that a straight line may stand in for
RECENT = 10  # look-backs
SHORT_BANK = 512  # the shortest windows differ in so few ways that this many serve


class Sizes(NamedTuple):
    """How much is spent on each channel of a series."""

    lookback: int
    bank: int  # normal windows that are searched
    order: int  # rows that a forecast reads
    hidden: int  # its nonlinear features

    @classmethod
    def of(cls, lookback: int, rows: int, channels: int) -> Self:
        bank = int(np.clip(16_384 // channels, 512, 2048))
        hidden = min(int(np.clip(1024 // channels, 32, 256)), rows // 20)
        return cls(lookback, bank, min(32, rows // 12), hidden)


class Signal(NamedTuple):
    values: np.ndarray  # gaps filled with straight lines
    observed: np.ndarray
    sound: np.ndarray  # observed, or in a short gap

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        observed = ~np.isnan(values)
        if observed.all() or not observed.any():
            return cls(np.nan_to_num(values), observed, observed)
        rows = np.arange(len(values))
        filled = np.interp(rows, rows[observed], values[observed]).astype(values.dtype)
        return cls(filled, observed, ~ndimage.binary_opening(~observed, np.ones(BRIDGED + 1)))

    def sound_starts(self, length: int, count: int) -> np.ndarray:
        """At most `count` windows without long gaps; any windows where there are none such."""
        sound = w.sliding_min(self.sound, length)
        return neighbours.sample(np.flatnonzero(sound) if sound.any() else np.arange(len(sound)), count)


class Channel(NamedTuple):
    period: np.ndarray  # []
    forecasts: np.ndarray  # [2, FOLDS + 1, features] forwards and backwards
    centroids: np.ndarray  # [len(CENTROID_MEMBERS), CENTROIDS, POINTS], padded with zeros

    @classmethod
    def learn(cls, normal: Signal, sizes: Sizes) -> Self:
        rows = len(normal.values)
        fold = regression.folds(rows, 0, rows)
        forecasts = [
            regression.fit_forecast(normal.values[way], normal.sound[way], fold[way], sizes.order, sizes.hidden)
            for way in (np.s_[:], np.s_[::-1])
        ]
        centroids = np.zeros((len(CENTROID_MEMBERS), neighbours.CENTROIDS, w.POINTS), np.float32)
        for place, member in zip(centroids, CENTROID_MEMBERS, strict=True):
            length = member.length(sizes.lookback, 0, rows)
            windows = w.describe(normal.values, member.view, length)[normal.sound_starts(length, sizes.bank // 2)]
            place[:, : windows.shape[1]] = neighbours.find_centroids(windows, rows // length // 2)
        return cls(np.array(traits.find_period(normal.values, rows // 4)), np.stack(forecasts), centroids)


class Errors(NamedTuple):
    """[rows], NaN where nothing can be said."""

    around: np.ndarray  # the mean over the windows that hold the row
    own: np.ndarray  # their least


@dataclass
class Comparison:
    """Some rows of a channel beside its normal rows, of which the first of them is number `offset`."""

    signal: Signal
    normal: Signal
    offset: int
    unexplained: np.ndarray  # what the other channels leave of the signal
    channel: Channel
    sizes: Sizes

    def length(self, member: Member) -> int:
        return member.length(self.sizes.lookback, int(self.channel.period), len(self.normal.values))

    def errors(self, member: Member) -> Errors:
        length, margin = self.length(member), 0
        if length > len(self.signal.values):
            nothing = np.full(len(self.signal.values), np.nan)
            return Errors(nothing, nothing)
        if member.measure == "forecast":
            # A spike also spoils the forecasts that read it, but those of each direction on one side only.
            ahead, back = (_root_mean_square(residuals, length) for residuals in self._residuals)
            around, own = np.sqrt((ahead**2 + back**2) / 2), np.minimum(ahead, back)
        elif member.measure == "relation" and member.view == "summary":
            around = own = np.abs(w.sliding_mean(self.unexplained, length))
        elif member.measure == "relation":
            around = own = _root_mean_square(self.unexplained, length)
        else:
            stride = length // 4 if length < w.POINTS else length // 8
            around = own = self._distances(member, length, stride)
            margin = stride - 1
        around = np.where(w.sliding_min(self.signal.sound, length), around, np.nan)
        errors = w.mean_over_windows(around, length), w.least_over_windows(own, length, margin)
        return Errors(*(np.where(self.signal.observed, each, np.nan) for each in errors))

    def _distances(self, member: Member, length: int, stride: int) -> np.ndarray:
        windows = w.describe(self.signal.values, member.view, length)
        starts = w.strided(len(windows), stride)
        if member.measure == "centroid":
            centroids = self.channel.centroids[CENTROID_MEMBERS.index(member), :, : windows.shape[1]]
            return w.spread_out(neighbours.to_centroids(windows[starts], centroids), starts)
        kept = self.normal.sound_starts(length, SHORT_BANK if length == w.SHORT else self.sizes.bank)
        bank = w.describe(self.normal.values, member.view, length)[kept]
        # A normal row is kept from the rows near it, as a new row is, and so shows how far new rows will be.
        rows, own = len(self.normal.values), starts + self.offset
        radius = max(length, rows // 8)
        own[(own <= -length) | (own >= rows)] = rows + radius
        distances = neighbours.to_normal(windows[starts], own, bank, kept, radius)
        if member.measure == "recent":
            reach = RECENT * max(length, self.sizes.lookback)
            distances = np.minimum(distances, neighbours.to_earlier(windows, starts, length, reach))
        return w.spread_out(distances, starts)

    @cached_property
    def _residuals(self) -> tuple[np.ndarray, np.ndarray]:
        """Forwards and backwards. Where one has too few rows to read, the other stands in."""
        fold = regression.folds(len(self.signal.values), self.offset, len(self.normal.values))
        found = []
        for weights, way in zip(self.channel.forecasts, (np.s_[:], np.s_[::-1]), strict=True):
            residuals = regression.forecast_residuals(self.signal.values[way], weights, fold[way], self.sizes.order)
            unsound = np.flatnonzero(~self.signal.sound[way])
            residuals[np.minimum(unsound[:, None] + np.arange(self.sizes.order + 1), len(residuals) - 1)] = np.nan
            found.append(residuals[way])
        ahead, back = found
        return np.where(np.isnan(ahead), back, ahead), np.where(np.isnan(back), ahead, back)


def _root_mean_square(residuals: np.ndarray, length: int) -> np.ndarray:
    return np.sqrt(np.maximum(w.sliding_mean(np.square(np.nan_to_num(residuals)), length), 0))
