"""Puts a table's rows on a regular grid of time, series by series. Absent times become missing rows."""

import logging
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from tsbench.data.limits import check_shape
from tsbench.data.reading.dates import Timeline
from tsbench.data.reading.table import Table
from tsbench.data.steps import Step
from tsbench.errors import UserError

log = logging.getLogger(__name__)
MAX_GROWTH = 10  # grid rows for each row of the file


@dataclass
class Grid:
    origins: np.ndarray  # for each grid row the table's row, or -1
    bounds: np.ndarray
    times: pd.DatetimeIndex | None = None
    counter: np.ndarray | None = None
    step: Any = None  # a Step for dates, a number for a counter
    zone: str | None = None
    offsets: pd.TimedeltaIndex | None = None


def localise(timeline: Timeline, series: np.ndarray, zone: str) -> None:
    """Give the times their offsets in a named zone. Of an hour that occurs twice, summer time comes first."""
    assert timeline.wall is not None
    wall = timeline.wall
    try:
        if timeline.offsets is not None:
            aware = (wall - timeline.offsets).tz_localize("UTC").tz_convert(zone)
        else:
            repeated = pd.MultiIndex.from_arrays([series, wall]).duplicated("first" if wall[0] <= wall[-1] else "last")
            aware = wall.tz_localize(zone, ambiguous=~repeated)
    except (ZoneInfoNotFoundError, ValueError) as error:
        raise UserError(f"dataset.timezone={zone} does not fit the file: {error}") from error
    timeline.wall, timeline.zone = aware.tz_localize(None), zone
    timeline.offsets = timeline.wall - aware.tz_convert(None)


def make_grid(
    table: Table, timeline: Timeline | None, series: np.ndarray, values: np.ndarray, step: str | None
) -> Grid:
    if timeline is None:
        return Grid(np.argsort(series, kind="stable"), np.r_[0, np.cumsum(np.bincount(series))])
    wall, offsets = timeline.wall, timeline.offsets
    # Clock changes keep sub-daily rows evenly spaced in UTC, and daily rows on the wall clock.
    in_utc = wall is not None and offsets is not None and (wall - wall.normalize()).nunique() > 1
    clock: Any = timeline.counter if wall is None else wall - offsets if in_utc else wall
    order = _distinct_in_order(table, timeline, series, np.asarray(clock), values)
    clock, series = clock[order], series[order]
    follows = np.diff(series) == 0
    if not follows.any() and not step:
        raise UserError(f"{table.name} has only one time for each series, which is too little history.")
    firsts = np.flatnonzero(np.r_[True, ~follows])
    start = clock[firsts]
    spacing: Any
    if wall is None:
        spacing = _number(step) if step else float(pd.Series(np.diff(clock)[follows].round(9)).mode()[0])
        position = (clock - start[series]) / spacing
    else:
        spacing = Step.parse(step) if step else Step.infer(clock, follows)
        position = spacing.position(clock, start[series])
    places = _places(table, timeline.columns[0], order, position, follows, spacing, snap=step is not None)
    lengths = np.maximum.reduceat(places, firsts) + 1
    check_shape(f"{table.name}, with its time grid filled,", int(lengths.sum()), values.shape[1])
    bounds = np.r_[0, np.cumsum(lengths)]
    grid = Grid(np.full(bounds[-1], -1), bounds, step=spacing, zone=timeline.zone)
    grid.origins[bounds[series] + places] = order
    owner = np.repeat(np.arange(len(lengths)), lengths)
    ahead = np.arange(bounds[-1]) - bounds[owner]
    if wall is None:
        grid.counter = start[owner] + ahead * spacing
        return grid
    grid.times = spacing.advance(start[owner], ahead)
    if offsets is not None:
        grid.offsets = pd.TimedeltaIndex(pd.Series(offsets[grid.origins]).where(grid.origins >= 0).ffill())
        grid.times = grid.times + grid.offsets if in_utc else grid.times
    return grid


def _number(step: str) -> float:
    if not (value := pd.to_numeric(step, errors="coerce")) > 0:
        raise UserError(f"The time column holds plain numbers, so a step of {step} does not fit it.")
    return float(value)


def _distinct_in_order(
    table: Table, timeline: Timeline, series: np.ndarray, clock: np.ndarray, values: np.ndarray
) -> np.ndarray:
    order = np.lexsort((clock, series))
    repeats = np.flatnonzero((np.diff(series[order]) == 0) & (clock[order][1:] == clock[order][:-1]))
    earlier, later = values[order[repeats]], values[order[repeats + 1]]
    differs = ((earlier != later) & ~(np.isnan(earlier) & np.isnan(later))).any(1)
    if differs.any():
        first, second = table.cells.index[order[repeats[differs.argmax()] + np.arange(2)]]
        raise table.error(
            second,
            timeline.columns[0],
            f"repeats the time of line {first} with other values ({differs.sum():,} such rows). Remove one; or set "
            "dataset.id if the rows belong to different series, or dataset.timezone if the clocks went back.",
        )
    if len(repeats):
        log.info("%s: dropped %d rows that repeat another exactly.", table.name, len(repeats))
    return np.delete(order, repeats + 1)


def _places(
    table: Table,
    column: str,
    order: np.ndarray,
    position: np.ndarray,
    follows: np.ndarray,
    step: Any,
    snap: bool,
) -> np.ndarray:
    """Each row's whole number of steps from the start of its series."""
    lines, nearest = table.cells.index[order], np.rint(position)
    gaps = np.r_[0, np.diff(nearest) * follows]
    if gaps.sum() > MAX_GROWTH * len(order):
        row = int(gaps.argmax())
        stray = row - 1 if row < len(order) / 2 else row  # the side of the gap with fewer rows
        raise table.error(
            lines[stray],
            column,
            f"lies {gaps[row]:,.0f} steps of {step} from its neighbour, and the limit is {MAX_GROWTH} steps for "
            "each row of the file. Is it mistyped? If not, set dataset.step or dataset.time=none.",
        )
    off = np.r_[False, follows & (gaps[1:] == 0)] | (np.abs(position - nearest) > (0.5 if snap else 0.1))
    if off.any():
        raise table.error(
            lines[off.argmax()],
            column,
            f"does not fit steps of {step}. Set dataset.step to snap times to a grid, or dataset.time=none "
            "to take the rows as evenly spaced.",
        )
    return nearest.astype(np.int64)
