"""Puts a table's rows on a regular grid of time, series by series. Absent times become missing rows."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from tsbench.data.limits import MAX_GROWTH, MAX_SPARSE_GROWTH, check_shape
from tsbench.data.reading.cells import Table
from tsbench.data.reading.dates import Timeline
from tsbench.data.reading.ids import FEW
from tsbench.data.steps import DAY, MONTHLY, Step, off_the_grid, usual_gap
from tsbench.errors import UserError

Clock = Any  # a DatetimeIndex for a Step, numbers for a Stride


@dataclass(frozen=True)
class Stride:
    """What a Step is to dates, for times that are plain numbers."""

    size: float
    has_closed_times = False

    def __str__(self) -> str:
        return str(self.size)

    def position(self, times: np.ndarray, start: np.ndarray) -> np.ndarray:
        return (times - start) / self.size

    def advance(self, start: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return start + steps * self.size


@dataclass(frozen=True)
class Spacing:
    """What is known of the step beforehand."""

    told: str | None  # times are snapped to it
    learned: list[str]  # the steps of the file that a run was trained on, which a short file may not show
    sparse: bool  # absent rows are zeros, so they say nothing about steps or schedules
    lenient: bool  # irregular times still give the order of the rows


@dataclass
class Grid:
    rows: np.ndarray  # for each row of the table, its row of the grid; rows with the same time share one
    bounds: np.ndarray
    steps: list[Step | Stride] = field(default_factory=list)  # the file's usual step first
    step_of_series: np.ndarray | None = None  # an index into them
    clock: Clock = None
    offsets: pd.TimedeltaIndex | None = None
    snapped: np.ndarray | None = None  # for each row of the table, whether only snapping gave it another's time
    decimals: int = 9


def in_order(table: Table, series: np.ndarray) -> Grid:
    """Without times, an empty row is a step with nothing observed, unless empty rows only space the table out."""
    spaced_out = len(table.columns) > 1 and (np.diff(table.cells.index) > 1).all()
    if not series.any() and not spaced_out:
        rows = np.arange(len(series)) + np.searchsorted(table.empty_lines, table.cells.index)
        return Grid(rows, np.array([0, len(series) + len(table.empty_lines)]))
    return Grid(np.argsort(np.argsort(series, kind="stable")), np.r_[0, np.cumsum(np.bincount(series))])


@dataclass
class Sorted:
    """The table's rows, by series and then by time."""

    rows: np.ndarray
    clock: Clock
    offsets: pd.TimedeltaIndex | None
    continues: np.ndarray  # the series of the row before
    moves: np.ndarray  # and at a later time

    def part(self, chosen: np.ndarray) -> "Sorted":
        """Of some whole series."""
        offsets = None if self.offsets is None else self.offsets[chosen]
        return Sorted(self.rows[chosen], self.clock[chosen], offsets, self.continues[chosen], self.moves[chosen])


def make_grid(table: Table, timeline: Timeline, series: np.ndarray, spacing: Spacing, reach: np.ndarray | None) -> Grid:
    """Every series is continued to the latest of the rows marked in `reach`."""
    order, column = np.lexsort((timeline.instants, series)), timeline.columns[0]
    series, instants = series[order], timeline.instants[order]
    continues = np.r_[False, np.diff(series) == 0]
    moves = continues & np.r_[False, np.diff(instants) != 0]
    offsets = None if timeline.offsets is None else timeline.offsets[order]
    every = Sorted(order, instants if timeline.wall is None else timeline.wall[order], offsets, continues, moves)

    pace = np.zeros(series[-1] + 1, np.int64) if spacing.told or spacing.sparse else _paces(series, instants, moves)
    gaps, steps = np.zeros(len(order)), []
    for group in range(pace.max() + 1):
        chosen = pace[series] == group
        part = every if chosen.all() else every.part(chosen)
        step = _step(table, part.clock, part.moves[1:], spacing)
        gaps[chosen] = _count_steps(part, step, snap=bool(spacing.told))
        if not spacing.told and (misfits := _misfits(step, gaps[chosen], part.moves)).any():
            if not spacing.lenient:
                raise UserError(
                    f"{table.place(part.rows[misfits.argmax()], column)} does not fit steps of {step} "
                    f"({misfits.sum():,} such rows). Set dataset.step to snap times to a grid (with "
                    "dataset.duplicates=sum to add up events), or dataset.time=none to take the rows as evenly spaced."
                )
            gaps[chosen] = part.moves
        steps.append(step)
    whole = np.where(moves & (gaps > 0), np.maximum(np.rint(gaps), 1), 0)
    _check_growth(table, column, order, whole, steps[0], MAX_SPARSE_GROWTH if spacing.sparse else MAX_GROWTH)

    lasts = np.flatnonzero(np.r_[~continues[1:], True])
    tails = np.zeros(len(lasts), np.int64)  # the steps from each series' last row to the reach
    if reach is not None and reach.any():
        latest = np.flatnonzero(reach[order])[instants[reach[order]].argmax()]
        end = every.clock[np.full(len(lasts), latest)]
        tails = np.rint(steps[0].position(end, every.clock[lasts])).astype(np.int64).clip(0)
    rows = np.cumsum(whole.astype(np.int64) + ~continues) - 1 + (np.cumsum(tails) - tails)[series]
    bounds = np.r_[0, rows[lasts] + tails + 1]
    check_shape(f"{table.name}, with its time grid filled,", int(bounds[-1]), len(table.columns))
    grid = Grid(np.empty_like(rows), bounds, steps, pace)
    grid.rows[order] = rows
    if spacing.told:
        grid.snapped = np.isin(grid.rows, rows[moves & (whole == 0)])
    _fill_times(grid, rows, every.clock, offsets)
    return grid


def _count_steps(rows: Sorted, step: Step | Stride, snap: bool) -> np.ndarray:
    """For each row, the steps since its series' row before. With `snap`, the rows' clock is first moved to the grid."""
    # Clock changes keep sub-daily rows evenly spaced in UTC, and daily or scheduled rows on the wall clock.
    shift = rows.offsets if isinstance(step, Step) and step.is_elapsed_time else None
    times = rows.clock if shift is None else rows.clock - shift
    if snap:
        times = _snap(step, times, rows.continues, rows.moves)
        rows.clock = times if shift is None else times + shift
    gaps = _gaps(step, times) * rows.continues
    if shift is not None and off_the_grid(gaps[rows.moves]).any():
        return _gaps(step, rows.clock) * rows.continues  # every two hours by the wall clock, say
    return gaps


def _paces(series: np.ndarray, instants: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Groups the series that go at one pace, the largest group first. Short and broken series join that one."""
    pace, gaps = np.zeros(series[-1] + 1, np.int64), np.diff(instants, prepend=0)[moves]
    if len(pace) == 1 or not len(gaps) or gaps.max() < 1.2 * gaps.min():
        return pace
    owners = series[moves]
    usual = pd.Series(gaps).groupby(owners).median().reindex(range(len(pace))).to_numpy()
    even = np.bincount(owners, np.abs(gaps / usual[owners] - 1) < 0.15, len(pace))
    counts = np.bincount(owners, minlength=len(pace))
    if not (regular := (even >= 4) & (even >= 0.75 * counts)).any():
        return pace
    sizes = np.unique(usual[regular])
    groups = np.searchsorted(sizes[1:][sizes[1:] > 1.2 * sizes[:-1]], usual[regular], "right")
    pace[regular] = np.argsort(np.argsort(-np.bincount(groups, counts[regular]), kind="stable"))[groups]
    return pace


def _parse(text: str, clock: Clock) -> Step | Stride:
    if isinstance(clock, pd.DatetimeIndex):
        return Step.parse(text)
    try:
        size = 1 / Fraction(text.removesuffix("Hz")) if text.endswith("Hz") else Fraction(text)
    except (ValueError, ZeroDivisionError):
        size = Fraction(0)
    if size <= 0:
        raise UserError(f"The time column holds plain numbers, so a step of {text} does not fit it.")
    return Stride(float(size))


def _step(table: Table, clock: Clock, follows: np.ndarray, spacing: Spacing) -> Step | Stride:
    if spacing.told:
        return _parse(spacing.told, clock)
    dated = isinstance(clock, pd.DatetimeIndex)
    for step in (_parse(text, clock) for text in spacing.learned if dated == bool(re.search("[A-Zh-s]", text))):
        gaps = _gaps(step, clock)[1:][follows]
        on_time = step.advance(clock, np.zeros(len(clock), np.int64)) == clock
        adjacent = spacing.sparse or len(gaps) < 3 or np.rint(gaps).min() <= 1
        if adjacent and on_time.mean() > 0.3 and not _misfits(step, gaps, np.ones(len(gaps), bool)).any():
            return step
    if dated and follows.any() and (follows := follows & (clock[1:] > clock[:-1])).any():
        step = Step.infer(clock, follows)
        if spacing.sparse and step.has_closed_times:
            return Step.lasting(step.length.total_seconds())
        return step
    if follows.any():
        return Stride(usual_gap(np.diff(clock)[follows]))
    raise UserError(f"{table.name} has only one time for each series, which is too little history.")


def _gaps(step: Step | Stride, clock: Clock) -> np.ndarray:
    """For each row, the steps since the row before."""
    return np.diff(step.position(clock, clock[np.zeros(len(clock), np.int64)]), prepend=0)


def _misfits(step: Step | Stride, gaps: np.ndarray, moves: np.ndarray) -> np.ndarray:
    misfits = moves & off_the_grid(gaps)
    # The odd row at a closed time is kept, as a step of its own.
    return np.zeros_like(misfits) if step.has_closed_times and misfits.sum() <= FEW * len(misfits) else misfits


def _snap(step: Step | Stride, clock: Clock, continues: np.ndarray, moves: np.ndarray) -> Clock:
    """To the nearest step; or, where a step holds several rows, to the step that they lie in."""
    firsts = np.flatnonzero(~continues)[np.cumsum(~continues) - 1]
    start, position = clock[firsts], step.position(clock, clock[firsts])
    several = moves.any() and np.median(np.diff(position, prepend=0)[moves]) < 0.6
    if isinstance(step, Step) and (several or np.abs(position - np.rint(position)).max() > 1e-6):
        if step.length >= DAY:
            clock, start = clock.normalize(), start.normalize()
        elif not step.schedule:
            start = start.floor(step.length.floor("us"))
        if several and str(step) == "7D":
            start = start - pd.to_timedelta(start.day_of_week, "D")
        position = step.position(clock, start)
        if step.unit not in MONTHLY and not several and np.median(np.abs(position - np.rint(position))) > 0.4:
            start, position = start + step.length / 2, position - 0.5  # hourly, but at about half past
    if several:
        return step.advance(start, np.floor(position + 1e-6).astype(np.int64))
    places = np.rint(position).astype(np.int64)
    for shift in (-1, 1):  # of two rows that round to one step, one moves to a free step beside it
        gaps = np.r_[np.where(continues, np.diff(places, prepend=0), 1), 1]
        crowded = np.flatnonzero(moves & (gaps[:-1] == 0))
        places[crowded[gaps[crowded + shift] > 1] + min(shift, 0)] += shift
    return step.advance(start, places)


def _check_growth(table: Table, column: str, order: np.ndarray, gaps: np.ndarray, step: object, limit: int) -> None:
    if gaps.sum() > limit * max(len(order), 10):
        row = int(gaps.argmax())
        stray = row - 1 if row < len(order) / 2 else row  # the side of the gap with fewer rows
        raise UserError(
            f"{table.place(order[stray], column)} lies {gaps[row]:,.0f} steps of {step} from its neighbour, and the "
            f"limit is {limit} steps for each row of the file. Is it mistyped? If not, set dataset.step or "
            "dataset.time=none."
        )


def _fill_times(grid: Grid, rows: np.ndarray, clock: Clock, offsets: pd.TimedeltaIndex | None) -> None:
    """A row keeps its own time, and an absent one is counted on from the row before it."""
    assert grid.step_of_series is not None
    latest = np.zeros(grid.bounds[-1], np.int64)
    latest[rows] = np.arange(len(rows))
    latest = np.maximum.accumulate(latest)
    ahead, lengths = np.arange(len(latest)) - rows[latest], np.diff(grid.bounds)
    times, paces = np.asarray(clock)[latest], np.repeat(grid.step_of_series, lengths)
    for pace, step in enumerate(grid.steps):
        if (absent := (ahead > 0) & (paces == pace)).any():
            times[absent] = step.advance(clock[latest[absent]], ahead[absent])
    if isinstance(clock, pd.DatetimeIndex):
        grid.clock, grid.offsets = pd.DatetimeIndex(times), None if offsets is None else offsets[latest]
        return
    # Times such as 0.033 and 0.067 were rounded. Counting on from them would carry the rounding into the answer.
    decimals = next((count for count in range(9) if (clock.round(count) == clock).all()), 9)
    places = np.arange(len(times)) - np.repeat(grid.bounds[:-1], lengths)
    sizes = np.array([step.size for step in grid.steps if isinstance(step, Stride)])[paces]
    starts = np.add.reduceat(times - places * sizes, grid.bounds[:-1]) / lengths
    exact = np.repeat(starts, lengths) + places * sizes
    grid.clock = times
    if (sizes.round(decimals) != sizes).any() and np.abs(exact[rows] - clock).max() < 0.6 * 10.0**-decimals:
        grid.clock, grid.decimals = exact, decimals
