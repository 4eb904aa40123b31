"""Chooses the origins and steps that the trees learn from."""

from typing import NamedTuple

import numpy as np

RECENCY = 1.5  # an origin's chance grows as this power of its place in its series


class Examples(NamedTuple):
    series: np.ndarray  # [N]
    back: np.ndarray  # [N] rows from the origin to the end of its series
    steps: np.ndarray  # [N, n] steps ahead, spread over the horizon

    def part(self, which: slice) -> "Examples":
        return Examples(self.series[which], self.back[which], self.steps[which])


def draw(lengths: np.ndarray, horizon: int, origins: int, steps_each: int, random: np.random.Generator) -> Examples:
    """Origins spread evenly over series of these lengths, of which one at least has two rows.

    A series' share grows as the root of its length, so a long one does not drown the others. Drawing recent origins
    more often does what weights would do, at a fraction of their cost in scikit-learn.
    """
    choices = lengths - 1
    bounds = np.concatenate([[0], np.cumsum(np.sqrt(choices))])
    points = (np.arange(origins) + random.random(origins)) / origins * bounds[-1]
    series = np.searchsorted(bounds, points, side="right") - 1
    places = ((points - bounds[series]) / np.sqrt(choices[series])).clip(0, 1) ** (1 / (1 + RECENCY))
    back = np.ceil(choices[series] * (1 - places)).astype(int).clip(min=1)
    fractions = (np.arange(steps_each) + random.random((origins, steps_each))) / steps_each
    return Examples(series, back, (fractions * horizon).astype(int))
