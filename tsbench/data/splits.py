"""Splitters: where the training, validation and test rows of each series lie."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from tsbench.data.kinds import Panel
from tsbench.data.rows import between, clock, count_rows
from tsbench.errors import UserError

Part = Literal["training", "validation", "test"]
TRAINING_SHARE, TEST_SHARE = 0.7, 0.2


@dataclass(frozen=True)
class Fold:
    """Row numbers for each series. Training is start:val, validation val:test and the test test:end."""

    start: np.ndarray
    val: np.ndarray
    test: np.ndarray
    end: np.ndarray
    apart: bool = False  # dated series were cut each at its own end, not at the same dates

    def span(self, part: Part) -> tuple[np.ndarray, np.ndarray]:
        if part == "training":
            return self.start, self.val
        if part == "validation":
            return self.val, self.test
        return self.test, self.end

    def rows(self, part: Part, panel: Panel) -> np.ndarray:
        return between(*self.span(part), len(panel.values))

    def with_share(self, share: float, at_least: int = 0) -> Self:
        """Train on the latest share of the training rows only."""
        kept = np.ceil((self.val - self.start) * share - 1e-9).astype(int)
        return replace(self, start=np.maximum(self.val - np.maximum(kept, at_least), self.start))

    def whole(self) -> Self:
        """The fold of a refit: every row trains."""
        return replace(self, val=self.end, test=self.end)


def by_shares(panel: Panel, at_least: int) -> Fold:
    """A benchmark's own borders, or 70 / 10 / 20 % in time with `at_least` rows each to validate and to test."""
    starts, ends = panel.bounds[:-1], panel.bounds[1:]
    if panel.borders:
        val, test, end = (np.array([border]) for border in panel.borders)
        return Fold(starts, val, test, end)

    def held_out(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        test_start = (rows - np.maximum((rows * TEST_SHARE).astype(int), at_least)).clip(0)
        val_start = np.minimum((rows * TRAINING_SHARE).astype(int), test_start - at_least).clip(0)
        return test_start - val_start, rows - test_start

    times = clock(panel)
    if times is not None and len(ends) > 1:
        distinct = np.unique(times)
        if together := _cut_together(panel, times, distinct, *held_out(np.array(len(distinct)))):
            return together
    return _cut_apart(panel, *held_out(panel.lengths))


@dataclass(frozen=True)
class LastHorizons:
    """The last horizons are tested, and some before them validate. A series too short for that gives a third of its
    rows to each, or a horizon if that is less."""

    horizon: int
    tests: int | None  # None suits the number to the data, as for `validations`
    validations: int | None
    training_rows: int  # that must be left

    def __call__(self, panel: Panel) -> Fold:
        self._require_room(int(panel.lengths.max()))
        times, ends = clock(panel), panel.bounds[1:]
        if times is not None and len(ends) > 1:
            latest = np.flatnonzero(times[ends - 1] == times.max())
            longest = latest[panel.lengths[latest].argmax()]
            calendar = times[panel.bounds[longest] : ends[longest]]
            if together := _cut_together(panel, times, calendar, *self._held_out(np.array(len(calendar)), len(ends))):
                return together
        return _cut_apart(panel, *self._held_out(panel.lengths, len(ends)))

    def _require_room(self, rows: int) -> None:
        if rows < 3:
            raise UserError(f"Forecasting needs 3 rows, to learn, validate and test; the longest series has {rows}.")
        if self.tests and self.tests > 1 and rows < (needed := (self.tests + 1) * self.horizon + self.training_rows):
            raise UserError(
                f"{self.tests} backtests of {self.horizon} steps need a series of {needed} rows and the longest has "
                f"{rows}; lower task.backtests or task.horizon."
            )

    def _held_out(self, rows: np.ndarray, series: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows to validate and to test. Few series get more windows each, as one window's error is mostly luck."""
        wanted = np.ceil(256 / series)
        horizons = rows // self.horizon
        tests = self.tests or np.minimum(horizons // 10, min(wanted, 16)).clip(1)
        room = (rows - self.training_rows) // self.horizon - tests
        validations = self.validations or np.minimum(np.minimum(horizons // 6, room), min(wanted, 32)).clip(1)
        short = np.minimum(rows // 3, self.horizon)
        val_rows = np.where(room >= validations, validations * self.horizon, short)
        test_rows = np.where(room >= validations, tests * self.horizon, short)
        return val_rows.astype(int), test_rows.astype(int)


def _cut_together(
    panel: Panel, times: np.ndarray, calendar: np.ndarray, val_rows: np.ndarray, test_rows: np.ndarray
) -> Fold | None:
    """Every series at the same two times of `calendar`, so that none is trained on a day on which another is
    tested. None unless most series run to the file's end, that is, into the test period."""
    if not test_rows:
        return None
    starts, ends = panel.bounds[:-1], panel.bounds[1:]
    val = starts + count_rows(times < calendar[-test_rows - val_rows], panel.bounds)
    test = starts + count_rows(times < calendar[-test_rows], panel.bounds)
    if (test < ends).mean() <= 0.5:
        return None
    return Fold(starts, val, test, ends)


def _cut_apart(panel: Panel, val_rows: np.ndarray, test_rows: np.ndarray) -> Fold:
    starts, ends = panel.bounds[:-1], panel.bounds[1:]
    dated = clock(panel) is not None and len(ends) > 1
    return Fold(starts, ends - test_rows - val_rows, ends - test_rows, ends, apart=dated)


def stratified(labels: np.ndarray, cases: np.ndarray, share: float, spare: int) -> tuple[np.ndarray, np.ndarray]:
    """A share of each class, at least one case but leaving `spare`, and the rest. It is the same for every seed."""
    shuffled = np.random.default_rng(0).permutation(cases)
    taken = []
    for label in np.unique(labels[cases]):
        members = shuffled[labels[shuffled] == label]
        count = max(1, round(share * len(members)))
        taken.append(members[: min(count, len(members) - spare)])
    chosen = np.sort(np.concatenate(taken))
    return chosen, np.setdiff1d(cases, chosen)
