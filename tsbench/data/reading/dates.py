"""Finds a table's time column and reads its dates, however they are spelled."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsbench.data.reading.numbers import is_missing
from tsbench.data.reading.table import Table, simplify
from tsbench.errors import UserError

NAMES = ("ds", "datetime", "timestamp", "date", "time", "datum", "fecha", "timestamp(min)")
COUNTER_NAMES = ("year", "month", "week", "day", "period", "t", "step", "timestep")
PARTS = ("year", "month", "day", "hour", "minute", "second")
NUMERIC_DATE = r"^(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d\d)(?:$|[ ,T]+)(.*)"
OFFSET = r"(?:Z| ?UTC| ?GMT| ?[+-]\d\d(?::?\d\d)?)$"
CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"\d{{4}}(?:-\d\d?|/\d\d?|\.\d\d?\.\d|\d{{4}}T|-?[QWM]\d| Q\d).*|\d\d?[./-] ?\d\d?[./-] ?\d\d.*|\d\d?[/-]\d{{4}}"
    rf"|Q\d[ -/]?\d{{4}}|(?:[a-z]+,? )?(?:\d+\w*\.?[ /-]?)?{MONTH}[ /-]?\d.*|\d{{4}}[ -]{MONTH}.*",
    re.IGNORECASE,
)
# Spellings of periods, rewritten as ones that pandas reads.
REWRITES = (
    (r"^(\d{4})[ -]?[Qq]([1-4])$", r"\1Q\2"),
    (r"^[Qq]([1-4])[ /-]?(\d{4})$", r"\2Q\1"),
    (r"^(\d{4})-?M(\d\d?)$", r"\1-\2"),
    (r"^(\d\d?)[/-](\d{4})$", r"\2-\1"),
    (r"^([A-Za-z]{3})[ -]([0-6]\d)$", r"\1 20\2"),
    (r"^([A-Za-z]{3})[ -]([7-9]\d)$", r"\1 19\2"),
)


@dataclass
class Timeline:
    """A table's times: dates on the wall clock with their offsets from UTC where known, or plain numbers."""

    columns: list[str]
    wall: pd.DatetimeIndex | None = None
    offsets: pd.TimedeltaIndex | None = None
    counter: np.ndarray | None = None
    zone: str | None = None
    day_first: bool | None = None

    @property
    def times(self) -> pd.DatetimeIndex | np.ndarray | None:
        return self.counter if self.wall is None else self.wall


def _mostly(table: Table, column: str, pattern: str | re.Pattern[str]) -> bool:
    cells = table.cells[column]
    if pd.api.types.is_numeric_dtype(cells):
        return False
    sample = [*cells.head(25).dropna(), *cells.tail(25).dropna()]
    return sum(bool(re.fullmatch(pattern, str(cell).strip())) for cell in sample) > len(sample) / 2


def find_time_columns(table: Table) -> list[str]:
    dated = [column for column in table.columns if _mostly(table, column, DATE)]
    clocks = [column for column in table.columns if _mostly(table, column, f"{CLOCK}(?:{OFFSET})?")]
    if dated:
        date = next((column for column in dated if simplify(column) in NAMES), dated[0])
        has_clock = _mostly(table, date, r".*\d:\d\d.*") and not _mostly(table, date, r".* 00:00:00")
        hour = table.find(["hour", "hr"]) if table.cells[date].duplicated().any() else None
        return [date] if has_clock else [date, *(clocks[:1] or filter(None, [hour]))]
    parts = [table.find([part]) for part in PARTS]
    if all(parts[:2]):
        return [part for part in parts[: [*parts, None].index(None)] if part]
    named = table.find(NAMES + COUNTER_NAMES)
    if named and simplify(named) in COUNTER_NAMES[1:] and table.cells[named].nunique() < min(60, len(table.cells) / 2):
        return clocks[:1] if table.find(["unique_id", "id"]) is None else [named]  # a month or weekday that cycles
    return [named] if named else clocks[:1]


def read_timeline(
    table: Table,
    columns: list[str],
    day_first: bool | None,
    date_format: str | None,
    habit: bool | None = None,
) -> Timeline:
    """`habit` is how an earlier file ordered day and month, which settles what this one leaves open."""
    cells = table.cells[columns[0]]
    if len(columns) > 1 and simplify(columns[0]) == "year":
        return Timeline(columns, _require(table, columns[0], _from_parts(table, columns)))
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if pd.api.types.is_datetime64_any_dtype(cells) and len(columns) == 1:
        times = pd.DatetimeIndex(cells)
        wall = _require(table, columns[0], times.tz_localize(None))
        return (
            Timeline(columns, wall, wall - times.tz_convert(None), zone=str(times.tz))
            if times.tz
            else Timeline(columns, wall)
        )
    if not date_format and len(columns) == 1 and not _mostly(table, columns[0], f"{DATE.pattern}|.*[A-Za-z:].*"):
        return _from_numbers(table, columns[0])
    text = cells.astype("str").str.strip()
    if len(columns) > 1:
        clock = table.cells[columns[1]].astype("str").str.strip().str.replace(r"^(\d\d?)(\.0)?$", r"\1:00", regex=True)
        text = text.str.removesuffix(" 00:00:00") + " " + clock
    timeline = Timeline(columns, day_first=day_first)
    if _mostly(table, columns[0], rf".*\d:\d\d.*{OFFSET}") or _mostly(table, columns[-1], CLOCK + OFFSET):
        bare = text.str.replace(OFFSET, "", regex=True)
        codes, suffixes = pd.factorize(text.str.replace(rf"^.*?:[\d.:]+(?: ?[AP]M)?({OFFSET})?$", r"\1", regex=True))
        offsets = pd.to_timedelta([_utc_offset(suffix) for suffix in suffixes])
        text, timeline.offsets = bare, offsets[codes]
    wall = (
        pd.to_datetime(text, format=date_format, errors="coerce")
        if date_format
        else _parse(table, text, timeline, habit)
    )
    timeline.wall = _require(table, columns[0], pd.DatetimeIndex(wall).tz_localize(None))
    return timeline


def _utc_offset(suffix: str) -> pd.Timedelta:
    if not (match := re.fullmatch(r" ?([+-])(\d\d):?(\d\d)?", suffix)):
        return pd.Timedelta(0)
    return int(f"{match[1]}1") * pd.Timedelta(hours=int(match[2]), minutes=int(match[3] or 0))


def _require(table: Table, column: str, times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    if times.hasnans:
        line = table.cells.index[times.isna().argmax()]
        raise table.error(line, column, "is not a date. Mend it, or set dataset.time or dataset.date_format.")
    return times.as_unit("us")


def _from_parts(table: Table, columns: list[str]) -> pd.DatetimeIndex:
    parts = {part: table.numbers_if_any(column) for part, column in zip(PARTS, columns, strict=False)}
    if parts["month"] is None:
        names = table.cells[columns[1]].str.strip().str[:3]
        parts["month"] = pd.to_datetime(names, format="%b", errors="coerce").dt.month.to_numpy()
    return pd.DatetimeIndex(pd.to_datetime(pd.DataFrame({"day": 1} | parts), errors="coerce"))


def _from_numbers(table: Table, column: str) -> Timeline:
    values = table.numbers(column)
    if np.isnan(values).any():
        raise table.error(table.cells.index[np.isnan(values).argmax()], column, "is empty; every row needs a time.")
    low, high, whole = values.min(), values.max(), (values % 1 == 0).all()
    for spelling, digits in (
        ("%Y", 4),
        ("%Y%m", 6),
        ("%Y%m%d", 8),
        ("%Y%m%d%H", 10),
        ("%Y%m%d%H%M", 12),
        ("%Y%m%d%H%M%S", 14),
    ):
        if whole and low >= 1700 * 10 ** (digits - 4) and high < 2200 * 10 ** (digits - 4):
            times = pd.to_datetime(values.astype(np.int64).astype(str), format=spelling, errors="coerce")
            if not times.hasnans and (digits > 4 or simplify(column) in ("year", "date", "ds")):
                return Timeline([column], times.as_unit("us"))
    for unit, per_second in (("s", 1), ("ms", 1e3), ("us", 1e6), ("ns", 1e9)):
        if low >= 3e8 * per_second and high < 4e9 * per_second:
            return Timeline([column], pd.to_datetime(values, unit=unit).round("us").as_unit("us"))
    if "date" in column.lower() and low > 20_000 and high < 80_000:  # a spreadsheet's day numbers
        return Timeline([column], pd.to_datetime(values, unit="D", origin="1899-12-30").round("s").as_unit("us"))
    return Timeline([column], counter=values)


def _parse(table: Table, text: pd.Series, timeline: Timeline, habit: bool | None) -> pd.DatetimeIndex:
    first = text.iloc[0] if isinstance(text.iloc[0], str) else ""
    if re.match(r"\d{4}-\d\d-\d\d", first):
        times = pd.DatetimeIndex(pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True))
        if not times.hasnans:
            return times
    codes, distinct = pd.factorize(text.fillna(""))
    spelled = pd.Series(distinct, dtype="str")
    for pattern, replacement in REWRITES:
        spelled = spelled.str.replace(pattern, replacement, regex=True)
    times = pd.Series(pd.NaT, spelled.index, "datetime64[us]")
    numeric = spelled.str.match(NUMERIC_DATE)
    if numeric.any():
        times[numeric] = _day_month_year(table, spelled[numeric].str.extract(NUMERIC_DATE), timeline, habit)
    weeks = spelled.str.fullmatch(r"\d{4}-?W\d\d?")
    times[weeks] = pd.to_datetime(spelled[weeks].str.replace("-", "") + "1", format="%GW%V%u", errors="coerce")
    clocks = spelled.str.fullmatch(CLOCK)
    spelled[clocks] = "1970-01-01 " + spelled[clocks]
    rest = ~numeric & ~weeks & spelled.str.contains(r"\d") & ~is_missing(spelled)
    with warnings.catch_warnings(action="ignore"):
        times[rest] = pd.to_datetime(spelled[rest], format="mixed", errors="coerce", utc=True).dt.tz_localize(None)
    return pd.DatetimeIndex(times)[codes]


def _day_month_year(table: Table, fields: pd.DataFrame, timeline: Timeline, habit: bool | None) -> pd.Series:
    first, second, year = (fields[index].astype(int) for index in range(3))
    year = year.where(year > 99, year + np.where(year < 70, 2000, 1900))
    codes, clocks = pd.factorize(fields[3])
    clock = (pd.to_datetime("1970-01-01 " + clocks, format="mixed", errors="coerce") - pd.Timestamp(0))[codes]
    readings = {
        day_first: pd.to_datetime(pd.DataFrame({"year": year, "month": month, "day": day}), errors="coerce") + clock
        for day_first, day, month in ((True, first, second), (False, second, first))
    }
    if timeline.day_first is None:
        # The reading under which more dates exist; else the only one that is evenly spaced.
        merit = {key: (times.count(), _is_even(times)) for key, times in readings.items()}
        if merit[True] == merit[False] and habit is None and not readings[True].equals(readings[False]):
            example = "/".join(fields.loc[(first != second).idxmax()].iloc[:3])
            raise UserError(
                f"{table.name}, column '{timeline.columns[0]}': dates such as {example} fit both day-first and "
                "month-first. Which is it? Set dataset.day_first=true or false."
            )
        timeline.day_first = bool(habit) if merit[True] == merit[False] else bool(merit[True] > merit[False])
    return readings[timeline.day_first]


def _is_even(times: pd.Series) -> bool:
    gaps = times.dropna().drop_duplicates().sort_values().diff().dropna()
    return len(gaps) > 11 and bool(gaps.max() <= 1.2 * gaps.min())
