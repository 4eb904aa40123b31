"""Which columns hold the time, and which name the series.

Each plausible reading is tried, and those are kept under which the table is a regular grid with unique keys. Names
only break ties. If two readings remain the user is asked. If none does, the likeliest goes on to the grid, which
names the lines that spoil it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsbench.data.reading.cells import Table, simplify
from tsbench.data.reading.dates import CLOCK, DATE, DOTTED_CLOCK, OFFSET, PARTS, Timeline
from tsbench.data.reading.ids import FEW, combine, distances, evenness, find_ids, survey
from tsbench.data.steps import UNITS, Step, off_the_grid
from tsbench.errors import UserError

TIME_NAMES = ("ds", "datetime", "timestamp", "date", "time", "datum", "fecha", "timestamp(min)", *PARTS["year"])
COUNTER_NAMES = (
    *("t", "ts", "step", "timestep", "period", "frame", "tick", "cycle", "seconds", "yearweek", "yearmonth"),
    *(*PARTS["month"], *PARTS["week"], *PARTS["day"], *PARTS["hour"], "minute", "second", "quarter"),
)
ROW_NUMBER_NAMES = ("unnamed:0", "index", "id", "row", "no", "#")
VALUE_NAMES = ("y", "target", "value")


@dataclass
class Reading:
    timeline: Timeline | None
    ids: list[str]
    is_grid: bool = False

    @property
    def time(self) -> list[str]:
        return self.timeline.columns if self.timeline else []

    def __str__(self) -> str:
        return f"'dataset.time=[{','.join(self.time)}]' 'dataset.id=[{','.join(self.ids) or 'none'}]'"


def name_rank(column: str) -> int:
    """How much a name speaks of time."""
    words = set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).lower()))
    if simplify(column) in TIME_NAMES:
        return 4
    if simplify(column) in COUNTER_NAMES:
        return 3
    return len([kind for kind in ({*TIME_NAMES, *COUNTER_NAMES}, {"start", "begin", "from", "utc"}) if words & kind])


def is_even(times: np.ndarray, share: float, tolerance: float = 0.3) -> bool:
    """Whether this share of the distinct times are the same distance from the next."""
    return evenness(distances(times), tolerance) >= share


def numbers_rows(table: Table, column: str) -> bool:
    unnamed = table.has_header and column == "column_1"
    if not (unnamed or simplify(column) in ROW_NUMBER_NAMES) or not table.mostly(column, r"\d+(?:\.0)?"):
        return False
    return len(table.codes(column)[1]) == len(table.cells)


def dated_columns(table: Table, free: list[str]) -> list[list[str]]:
    """Each way to get dates from the columns: alone, with a time of day, or in parts."""
    dates = [column for column in free if table.mostly(column, DATE)]
    clocks = [column for column in free if table.mostly(column, f"{CLOCK}(?:{OFFSET})?")]
    # These are times of day only beside a date that repeats.
    hours = [column for column in free if table.mostly(column, DOTTED_CLOCK) or simplify(column) in PARTS["hour"]]
    dates = [date for date in dates if date not in hours] or dates[:1]
    if not dates and (clocks or hours):
        dates = [column for column in free if table.mostly(column, r"(?:19|20)\d\d[01]\d[0-3]\d")]
    found = []
    for date in sorted(dates, key=name_rank, reverse=True):
        if table.mostly(date, r".*\d:\d\d.*") and not table.mostly(date, r".* 00:00:00"):
            found.append([date])
        else:
            beside = clocks or [hour for hour in hours if hour != date and table.cells[date].duplicated().any()]
            found.append([date, *beside[:1]])
    named = {part: column for part, names in PARTS.items() if (column := table.find(names)) in free}
    for first in ("month", "week", "dayofyear", "quarter"):
        finer = {"month": ["day", "hour", "minute", "second"], "dayofyear": ["hour", "minute"]}.get(first, [])
        parts = [named.get(part) for part in ("year", first, *finer)]
        if not dates and all(parts[:2]):
            found.append([str(part) for part in parts[: [*parts, None].index(None)]])
    return found or [[clock] for clock in clocks[:1]]


def _counters(table: Table, free: list[str], named: bool) -> list[list[str]]:
    """Columns of numbers that might count time. The only column of numbers is what was measured."""
    figures = [column for column in table.columns if not table.is_text(column)]
    if named:
        columns = [column for column in free if name_rank(column) == 4 or (name_rank(column) and column in figures)]
    else:
        columns = [column for column in free if column in figures[:4] + figures[-1:] and not name_rank(column)]
        columns = [column for column in columns if simplify(column) not in VALUE_NAMES]
        columns = [column for column in columns if _could_count(table, column)]
    columns = [column for column in columns if figures != [column] and not numbers_rows(table, column)]
    return [[column] for column in sorted(columns, key=name_rank, reverse=True)]


def _could_count(table: Table, column: str) -> bool:
    """A quick look at the first rows. A counter's values are evenly spaced, and not rare at both ends as measured
    ones are. Whole numbers may come in any order."""
    first = pd.to_numeric(table.cells[column].head(2000).astype("str").str.replace(",", "."), errors="coerce")
    values, counts = np.unique(first.dropna().to_numpy(float), return_counts=True)
    if len(set(table.sample(column))) < 5 or not len(values) or 20 * max(counts[0], counts[-1]) < counts.max():
        return False
    return np.array_equal(values, values.round()) or (values[0] >= 0 and is_even(values, 0.9, 0.26))


def _keeps_count(times: np.ndarray) -> bool:
    """Nearly all steps have one size, or two if they were rounded, and none is a fraction of that. A meter's reading
    also rises, but not like this."""
    gaps = distances(times)
    if not is_even(times, 0.9, 0.26) or off_the_grid(gaps / np.median(gaps)).any():
        return False
    return bool(pd.Series((gaps / np.median(gaps)).round(3)).value_counts(normalize=True).head(2).sum() >= 0.9)


def find_reading(
    table: Table,
    time: list[str] | None,
    ids: list[str] | None,
    reserved: list[str],
    classes: str | None,
    step: str | None,
    parse: Callable[[list[str]], Timeline],
) -> Reading:
    """`time` and `ids` are guessed where None, from the columns not `reserved`. A case has one of the `classes`."""
    free = [column for column in table.columns if column not in reserved + (ids or [])]
    dated = dated_columns(table, free) if time is None else [time]

    def read(columns: list[str], counted: bool = False) -> Reading:
        timeline = parse(columns) if columns else None
        rank, others = name_rank(columns[0]) if columns else 0, [name for name in free if name not in columns]
        if timeline is None:
            return Reading(None, find_ids(table, None, others, classes) if ids is None else ids)
        unvouched = counted and rank < 3
        if unvouched and not _keeps_count(timeline.instants):
            return Reading(timeline, [])
        found = find_ids(table, _coarsened(timeline, step), others, classes) if ids is None else ids
        if not counted and not classes and len(dated) == 1:  # there is no other reading to weigh it against
            return Reading(timeline, found, is_grid=np.ptp(timeline.instants) > 0)
        series = combine(table, found)
        faults = survey(series, pd.factorize(timeline.instants, sort=True)[0])
        is_grid = faults.repeats <= FEW * len(series) and series.max() < len(series) / 2
        is_grid = is_grid and is_even(timeline.instants, 0.5)
        if unvouched:  # with no name to vouch for it, a column must count every row
            is_grid = is_grid and len(series) >= 8 and faults.breaks - series.max() <= 1 + FEW * len(series)
        if classes and is_grid:
            is_grid = bool(found) and combine(table, [*found, classes]).max() <= (1 + FEW) * (series.max() + 1)
        return Reading(timeline, found, is_grid)

    if time is not None:
        if time:
            table.drop_footer(time[0])
        return Reading(parse(time), ids) if time and ids is not None else read(time)
    named = _counters(table, free, named=True)
    likeliest = next(iter(dated or [columns for columns in named if name_rank(columns[0]) > 2]), None)
    if likeliest:
        table.drop_footer(likeliest[0])
    tried: list[Reading] = []
    for group in (dated, named, [] if dated else _counters(table, free, named=False)):
        for columns in group:
            try:
                tried.append(read(columns, counted=group is not dated))
            except UserError:
                if columns == likeliest and (name_rank(columns[0]) == 4 or len(dated) == 1):
                    raise
        if grids := [reading for reading in tried if reading.is_grid]:
            return _choose(table, grids)
        # Dates that repeat are a fault to name, unless they only say when each series was recorded.
        if group is dated and tried and not classes and np.ptp(_instants(tried[0])):
            return tried[0]
    if not likeliest or not (dated or name_rank(likeliest[0]) == 4 or _runs_on(table, tried, likeliest)):
        return read([])
    return next((reading for reading in tried if reading.time == likeliest), None) or read(likeliest)


def _coarsened(timeline: Timeline, step: str | None) -> np.ndarray:
    """Receipts that are to be summed by the day share their day, though no two share their time."""
    instants = timeline.instants
    if step is None or timeline.wall is None or len(instants) < 2:
        return instants
    length = max(1, Step.parse(step).length // UNITS["us"])
    return instants // length if np.median(np.diff(np.sort(instants))) < length / 2 else instants


def _instants(reading: Reading) -> np.ndarray:
    assert reading.timeline is not None
    return reading.timeline.instants


def _runs_on(table: Table, tried: list[Reading], columns: list[str]) -> bool:
    """Whether a counter only ever rises in each series, unlike a month that cycles or a temperature called T."""
    for reading in tried:
        if reading.time == columns:
            return bool(pd.Series(_instants(reading)).groupby(combine(table, reading.ids)).diff().min() >= 0)
    return False


def _choose(table: Table, grids: list[Reading]) -> Reading:
    def merit(reading: Reading) -> tuple[int, int]:
        return name_rank(reading.time[0]), -len(reading.ids)

    best = max(grids, key=merit)
    for other in grids:
        if other is not best and merit(other) == merit(best) and not _alike(best, other):
            raise UserError(f"{table.name} can be read in two ways. Which is meant? Set {best}, or {other}.")
    return best


def _alike(one: Reading, other: Reading) -> bool:
    """The same times in two zones or spellings, or two counts of the same rows."""
    if one.ids != other.ids:
        return False
    if one.timeline and one.timeline.wall is None:
        return np.array_equal(*(pd.factorize(_instants(reading), sort=True)[0] for reading in (one, other)))
    return bool(np.abs(_instants(one) - _instants(other)).max() < 86_400e6)
