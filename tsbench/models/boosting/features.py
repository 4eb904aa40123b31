"""Turns windows into the table that the trees read: one row for each window and step ahead.

A statistical forecast is the anchor, and the trees learn its error in units of the window's noise. So series of any
size and shape share one model, and with little to learn from it falls back on a sound forecast.
"""

from typing import NamedTuple

import numpy as np

from tsbench.models.boosting.gappy import filled, mean_of, median_of, pick, running_means, spread_of
from tsbench.models.boosting.outline import RATES, covariate_effects, seasonal_profile, slope_of, smooth
from tsbench.models.boosting.warp import Warp
from tsbench.models.boosting.windows import TURNS_BACK, Reach, Windows
from tsbench.spec import Spec

FARTHEST = 20  # units of noise; what lies beyond is cut back, so that no outlier rules
SPARSE = 0.4  # the share of zeros from which a window's median is a better anchor than its level
UNKNOWN = -1e30  # stands for a missing covariate, below all others


class View(NamedTuple):
    """One way of seeing the windows."""

    power: float  # of the Box-Cox transform
    widening: bool  # the unit of error grows with the step ahead
    sized: bool  # the trees are told how large the values are, which tells series apart


class Table:
    """Describes `steps` [B, n] of each window. Every column is [B, n] or [B, 1], on the scale of `warp`."""

    anchor: np.ndarray

    def __init__(self, windows: Windows, steps: np.ndarray, spec: Spec, view: View, leads: np.ndarray) -> None:
        self.steps, self.spec, self.reach = steps, spec, Reach.of(spec)
        self.hints: list[np.ndarray] = []  # amounts by which the truth may differ from the anchor
        self.facts: list[np.ndarray] = [steps]  # what tells how far each hint holds

        recent = max(24, 2 * self.reach.season)
        zeros = mean_of(np.where(np.isnan(windows.values), np.nan, windows.values == 0), recent)
        medians = spec.loss != "mse"  # they survive a transform, and means do not
        self.warp = Warp(windows.values, view.power, (zeros <= SPARSE) & medians)
        self.values = self.warp.apply(windows.values)
        self.adjusted, self.pattern = self.values, np.zeros(steps.shape)

        if windows.known.size:
            self._remove_effects(windows.known)
        for cycle in self.reach.near_cycles:
            self._remove_profile(cycle)
        self._extrapolate(view)
        if medians:
            self.anchor = np.where(zeros > SPARSE, median_of(filled(self.values)[:, -recent:]), self.anchor)

        self._hint_at_levels()
        for cycle in self.reach.near_cycles:
            self._hint_at_near_turns(cycle)
        for turns in windows.earlier:
            self._hint_at_far_turns(turns)
        if windows.known.size:
            self._hint_at_known(windows.known)
        for covariate, lead in zip(windows.past.transpose(2, 0, 1), leads, strict=True):
            self._hint_at_past(covariate, lead)
        self._describe_window(windows, zeros, view)

    def columns(self) -> tuple[np.ndarray, np.ndarray]:
        """The hints, in units of error, and the facts: each [B * n, columns]."""
        hints = self._stacked([hint / self.unit for hint in self.hints])
        facts = self._stacked(self.facts)
        return np.nan_to_num(hints).clip(-FARTHEST, FARTHEST), np.nan_to_num(facts, nan=UNKNOWN)

    def errors(self, truth: np.ndarray) -> np.ndarray:
        """[B, n] what the trees should predict; NaN where there is nothing to learn."""
        errors = (self.warp.apply(truth) - self.anchor) / self.unit
        return np.where(self.warp.varies, errors.clip(-FARTHEST, FARTHEST), np.nan)

    def forecast(self, errors: np.ndarray) -> np.ndarray:
        return self.warp.undo(self.anchor + errors * self.unit)

    def _stacked(self, columns: list[np.ndarray]) -> np.ndarray:
        stacked = np.stack([np.broadcast_to(column, self.steps.shape) for column in columns], dtype=np.float32)
        return stacked.reshape(len(columns), -1).T

    def _remove_effects(self, known: np.ndarray) -> None:
        length, season = self.reach.length, self.reach.season
        past, ahead = np.split(covariate_effects(self.values, known, season), [length], axis=1)
        self.adjusted = self.adjusted - past.astype(np.float32)
        self.pattern += pick(ahead, self.steps)
        self.hints.append(pick(ahead, self.steps) - mean_of(past[:, -max(season, 4) :]))

    def _remove_profile(self, cycle: int) -> None:
        profile = seasonal_profile(self.adjusted, cycle)
        trusted, recent, median = (pick(part, self.steps % cycle) for part in profile[:3])
        past_phases = np.arange(-self.reach.length, 0) % cycle
        self.adjusted = self.adjusted - profile.trusted.astype(np.float32)[:, past_phases]
        self.pattern += trusted
        self.hints += [trusted, recent - trusted, median - trusted, profile.trusted[:, -1:]]
        self.facts.append(profile.trust)

    def _extrapolate(self, view: View) -> None:
        """As in the theta method: a smoothed level, and half the slope."""
        smoothed = smooth(self.adjusted, squared=self.spec.loss == "mse")
        rate, rows, ahead = smoothed.blend(RATES), self.warp.rows, self.steps + 1
        memories = (max(2, self.spec.horizon / 4), max(6, self.spec.horizon), self.reach.length)
        slopes = [slope_of(self.adjusted, memory) for memory in memories]
        age_of_level = 1 / rate - 1
        distance = 2 * rows * np.tanh((ahead + np.minimum(age_of_level, rows / 2)) / (2 * rows))
        self.anchor = smoothed.blend(smoothed.levels) + slopes[-1] / 2 * distance + self.pattern
        self.levels = smoothed.levels
        # A few rows, or an exact fit, understate the noise.
        self.noise = smoothed.blend(smoothed.errors) + 1 / rows**2 + 1e-3
        self.unit = self.noise * np.sqrt(1 + rate**2 * self.steps) if view.widening else self.noise
        self.hints += [slope * ahead for slope in slopes]
        self.facts += [rate, smoothed.errors[:, :1] / smoothed.errors[:, [2]]]
        self.facts.append(smoothed.errors[:, :1] / smoothed.errors[:, -1:])

    def _hint_at_levels(self) -> None:
        latest = filled(self.adjusted)[:, -4:]
        levels = [*np.hsplit(self.levels, len(RATES)), *np.hsplit(latest[:, :3], 3)]
        levels += [median_of(self.adjusted), median_of(self.adjusted[:, -max(7, self.reach.season) :])]
        self.hints += [level + self.pattern - self.anchor for level in levels]
        self.hints.append(np.diff(latest[:, -2:]) * (self.steps + 1))

    def _same_phase(self, cycle: int) -> np.ndarray:
        """[B, n] the window's last row at each step's point of a cycle."""
        return self.reach.length - cycle + self.steps % cycle

    def _hint_at_near_turns(self, cycle: int) -> None:
        rows = self._same_phase(cycle)
        turns = np.stack([pick(self.values, rows - turn * cycle) for turn in range(TURNS_BACK)], 1)
        growth = self.values[:, [-1]] - self.values[:, [-1 - cycle]]
        guesses = [turns[:, 0], turns[:, 1], median_of(turns)[:, 0], turns[:, 0] + growth]
        guesses.append(pick(self.adjusted, rows) + self.pattern)
        self.hints += [guess - self.anchor for guess in guesses]

    def _hint_at_far_turns(self, turns: list[np.ndarray]) -> None:
        """How the series moved on from this point of earlier turns, such as this day of earlier years."""
        margin, width = self.reach.margin, self.reach.margin // 2
        exact, smoothed = [], []
        for values in map(self.warp.apply, turns):
            unseen = np.isnan(values[:, :margin]).all(1, keepdims=True)
            moves = np.where(unseen, np.nan, values - mean_of(values[:, :margin]))
            exact.append(pick(moves, margin + self.steps))
            smoothed.append(pick(running_means(moves, width), margin + self.steps - width // 2))
        now = mean_of(self.values[:, -margin:]) - self.anchor
        usual_exact, usual_smoothed = (median_of(np.stack(moves, 1))[:, 0] for moves in (exact, smoothed))
        self.hints += [now + exact[0], now + usual_exact, usual_smoothed]

    def _hint_at_known(self, known: np.ndarray) -> None:
        length, season = self.reach.length, self.reach.season
        past, spread = known[:, :length], spread_of(known[:, :length])
        ahead, lately = pick(known, length + self.steps), mean_of(past, max(season, 3))
        references = (lately, past[:, -1:], pick(known, self._same_phase(season)), pick(known, length + self.steps - 1))
        for reference in references:
            self.hints += _each_column((ahead - reference) / spread * self.noise[..., None])
        self.facts += _each_column(ahead) + _each_column((lately - mean_of(past)) / spread)

    def _hint_at_past(self, covariate: np.ndarray, lead: int) -> None:
        """A covariate that leads by some steps is, for that many, as good as known."""
        length = self.reach.length
        scaled = (filled(covariate) - mean_of(covariate)) / spread_of(np.diff(covariate)) * self.noise
        leading = pick(scaled, np.minimum(length + self.steps - lead, length - 1))
        self.hints += [leading - scaled[:, [-1 - lead]], np.where(self.steps < lead, leading, 0), scaled[:, -1:]]

    def _describe_window(self, windows: Windows, zeros: np.ndarray, view: View) -> None:
        season, changes = self.reach.season, np.diff(self.adjusted)
        zero = self.warp.apply(np.zeros_like(zeros))
        self.facts += [(mark - self.anchor) / self.unit for mark in (zero, -0.5, 0.5)]
        unrest = mean_of(np.abs(changes), max(3, season / 2)) / self.noise
        rises = mean_of(np.sign(changes), 12)
        rows_since_sale = (np.nan_to_num(windows.values[:, ::-1]) != 0).argmax(1)[:, None]
        # Beyond a few seasons, the count of rows would only tell the trees when a row was.
        self.facts += [zeros, unrest, rises, rows_since_sale, np.minimum(self.warp.rows, max(12, 3 * season))]
        if view.sized:
            self.facts += [np.log(self.warp.size), self.noise * self.warp.span]
        self.facts += _each_column(windows.constants[:, None]) + _each_column(pick(windows.calendar, self.steps))


def _each_column(values: np.ndarray) -> list[np.ndarray]:
    return list(np.moveaxis(values, -1, 0))
