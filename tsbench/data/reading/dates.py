"""Reads a table's times, however they are spelled."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from zoneinfo import ZoneInfoNotFoundError

import numpy as np
import pandas as pd
import pyarrow as pa

from tsbench.data.reading.cells import Table, simplify
from tsbench.data.reading.numbers import is_missing
from tsbench.errors import UserError

PARTS = {
    "year": ("year", "yr", "yyyy", "isoyear", "jahr", "año", "année"),
    "quarter": ("quarter", "qtr", "quartal"),
    "month": ("month", "mo", "monat", "mes", "mois"),
    "week": ("week", "wk", "isoweek", "weekofyear", "weeknumber", "woche", "kw", "semana", "semaine"),
    "dayofyear": ("dayofyear", "doy"),
    "day": ("day", "dy", "tag", "día", "jour"),
    "hour": ("hour", "hr", "stunde", "hora", "heure", "time", "zeit", "uhrzeit"),
    "minute": ("minute",),
    "second": ("second",),
}
NUMERIC_DATE = r"^(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d\d)(?:$|[ ,T]+)(.*)"
OFFSET = r"(?:Z| ?UTC| ?GMT| ?[+-]\d\d(?::?\d\d)?)$"
CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
DOTTED_CLOCK = r"([01]?\d|2[0-4])\.([0-5]\d)\.([0-5]\d)"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = (
    rf"\d{{4}}(?:-\d\d?|/\d\d?|\.\d\d?\.\d|\d{{4}}T|[ -]?[QWM]\d).*|\d\d?[./-] ?\d\d?[./-] ?\d\d.*|\d\d?[/-]\d{{4}}"
    rf"|Q\d[ -/]?\d{{4}}|(?:[a-z]+,? )?(?:\d+\w*\.?[ /-]?)?{MONTH}[ /-]?\d.*|\d{{4}}[ -]{MONTH}.*"
)
# Spellings of periods, rewritten as ones that pandas reads.
REWRITES = (
    (r"^(\d{4})[ -]?[Qq]([1-4])$", r"\1Q\2"),
    (r"^[Qq]([1-4])[ /-]?(\d{4})$", r"\2Q\1"),
    (r"^(\d{4})-?M(\d\d?)$", r"\1-\2"),
    (r"^(\d\d?)[/-](\d{4})$", r"\2-\1"),
    (r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$", r"\1"),
    (r"^([A-Za-z]{3})[ -]([0-6]\d)$", r"\1 20\2"),
    (r"^([A-Za-z]{3})[ -]([7-9]\d)$", r"\1 19\2"),
    (rf"([ T]){DOTTED_CLOCK}$", r"\1\2:\3:\4"),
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
    spellings: list[str] | None = None  # for weeks and years, which are no dates: each column's format in answers

    @property
    def instants(self) -> np.ndarray:
        """Numbers that put the rows in order."""
        if self.wall is None:
            return np.asarray(self.counter)
        return (self.wall if self.offsets is None else self.wall - self.offsets).as_unit("us").asi8

    def followed_by(self, other: "Timeline", rows: np.ndarray) -> "Timeline":
        """Times without an offset take the last one."""
        if self.wall is None or other.wall is None:
            return replace(self, counter=np.r_[self.instants, other.instants[rows]])
        wall, offsets = self.wall.append(other.wall[rows]), self.offsets
        if offsets is not None:
            last = offsets[np.full(len(rows), self.instants.argmax())]
            offsets = offsets.append(last if other.offsets is None else other.offsets[rows])
        return replace(self, wall=wall, offsets=offsets)

    def localise(self, series: np.ndarray, zone: str) -> None:
        """Give the times their offsets in a named zone. Of an hour that occurs twice, summer time comes first."""
        if (wall := self.wall) is None:
            return
        try:
            if self.offsets is not None:
                aware = (wall - self.offsets).tz_localize("UTC").tz_convert(zone)
            else:
                earlier = "first" if wall[0] <= wall[-1] else "last"
                aware = wall.tz_localize(zone, ambiguous=~pd.MultiIndex.from_arrays([series, wall]).duplicated(earlier))
        except (ZoneInfoNotFoundError, ValueError) as error:
            raise UserError(f"dataset.timezone={zone} does not fit the file: {error}") from error
        self.wall, self.zone = aware.tz_localize(None), zone
        self.offsets = self.wall - aware.tz_convert(None)


def read_timeline(
    table: Table,
    columns: list[str],
    day_first: bool | None,
    date_format: str | None,
    like: dict[str, Any] | None = None,
) -> Timeline:
    """`like` is the layout of an earlier file, which settles what this one leaves open."""
    first, earlier = columns[0], like or {}
    cells = table.cells[first]
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if len(columns) > 1 and table.mostly(first, r"\d{4}(?:\.0)?"):
        timeline = _from_parts(table, columns)
    elif len(columns) == 1 and pd.api.types.is_datetime64_any_dtype(cells):
        times = pd.DatetimeIndex(cells)
        timeline = Timeline(columns, times.tz_localize(None))
        if times.tz:
            timeline.offsets, timeline.zone = times.tz_localize(None) - times.tz_convert(None), str(times.tz)
    elif len(columns) == 1 and not date_format and not table.mostly(first, f"{DATE}|.*[a-df-z:].*"):
        timeline = _from_numbers(table, first, weekly=earlier.get("spellings") == ["%G%V"])
    else:
        timeline = Timeline(columns, day_first=day_first)
        if len(columns) == 1 and not date_format and "%V" in (spelled := (earlier.get("spellings") or [""])[0]):
            date_format = spelled if table.mostly(first, r"\d+[-/]\d+") else None
        _from_text(table, cells.astype("str").str.strip(), timeline, date_format, earlier.get("day_first"))
    if timeline.wall is not None:
        complaint = "is not a date. Mend it, or set dataset.time or dataset.date_format."
        table.require(timeline.wall.notna(), first, complaint)
        timeline.wall = timeline.wall.as_unit("us")
    return timeline


def _from_text(table: Table, text: pd.Series, timeline: Timeline, date_format: str | None, habit: bool | None) -> None:
    first, last, clock = timeline.columns[0], timeline.columns[-1], None
    date_format = date_format or _week_format(table, first)
    if last != first:
        text = text.str.removesuffix(" 00:00:00")
        if re.search("%[HI]", date_format or "") or table.mostly(last, CLOCK + OFFSET):
            text = text + " " + table.text(last).to_numpy()
        else:
            clock = _time_of_day(table, last)
    if table.mostly(first, rf".*\d:\d\d.*{OFFSET}") or table.mostly(last, CLOCK + OFFSET):
        codes, suffixes = pd.factorize(text.str.replace(rf"^.*?:[\d.:]+(?: ?[AP]M)?({OFFSET})?$", r"\1", regex=True))
        timeline.offsets = pd.to_timedelta([_utc_offset(suffix) for suffix in suffixes])[codes]
        text, date_format = text.str.replace(OFFSET, "", regex=True), date_format and re.sub(" ?%z", "", date_format)
    if date_format:
        if re.search("%[VWU]", date_format) and not re.search("%[uwaA]", date_format):  # a week starts on its Monday
            timeline.spellings = [date_format.replace("%Y", "%G") if "%V" in date_format else date_format]
            text, date_format = text + " 1", f"{timeline.spellings[0]} %u"
        try:
            wall = pd.DatetimeIndex(pd.to_datetime(text, format=date_format, errors="coerce", utc=True))
        except (ValueError, re.error) as error:
            raise UserError(f"dataset.date_format={date_format} cannot be used: {error}") from error
    else:
        wall = _parse(table, text, timeline, habit)
    timeline.wall = wall.tz_localize(None) if clock is None else wall.tz_localize(None) + clock


def _week_format(table: Table, column: str) -> str | None:
    """2021-13 and 13/2021 are no months."""
    for mark in "-/":
        for pattern, spelling in ((rf"\d{{4}}{mark}(\d\d?)", f"%G{mark}%V"), (rf"(\d\d?){mark}\d{{4}}", f"%V{mark}%G")):
            numbers = [int(match[1]) for cell in table.sample(column) if (match := re.fullmatch(pattern, cell))]
            if len({number for number in numbers if 12 < number <= 53}) > 1 and min(numbers) <= 12:
                return spelling
    return None


def _time_of_day(table: Table, column: str) -> pd.TimedeltaIndex:
    """From 18:30, 6:30 PM, 18.30.00, 1830 or 18. Hour 24 ends the day."""
    codes, text = table.codes(column)
    if text.str.fullmatch(r"\d{3,4}").any():
        text = text.str.zfill(4).str.replace(r"^(\d\d)(\d\d)$", r"\1:\2", regex=True)
    text = text.str.replace(r"^(\d\d?)(?:\.0)?$", r"\1:00", regex=True)
    text = text.str.replace(f"^{DOTTED_CLOCK}$", r"\1:\2:\3", regex=True)
    text = text.str.replace(r"^(\d\d?)[.h](\d\d)$", r"\1:\2", regex=True)
    stamps = ("1970-01-01 " + text).str.replace("01 24:", "02 00:")
    clocks = pd.to_datetime(stamps, format="mixed", errors="coerce", utc=True) - pd.Timestamp(0, tz="UTC")
    table.require((clocks.notna() & (text != ""))[codes], column, "is not a time of day. Mend it, or set dataset.time.")
    return clocks[codes]


def _utc_offset(suffix: str) -> pd.Timedelta:
    if not (match := re.fullmatch(r" ?([+-])(\d\d):?(\d\d)?", suffix)):
        return pd.Timedelta(0)
    return int(f"{match[1]}1") * pd.Timedelta(hours=int(match[2]), minutes=int(match[3] or 0))


def _mondays(years: np.ndarray, weeks: np.ndarray) -> pd.DatetimeIndex:
    """ISO week 1 is the one with 4 January."""
    fourth = pd.DatetimeIndex(pd.to_datetime(pd.DataFrame({"year": years, "month": 1, "day": 4}), errors="coerce"))
    days = np.where((weeks >= 0) & (weeks <= 53), 7 * (weeks - 1) - fourth.day_of_week, np.nan)
    return fourth + pd.to_timedelta(days, "D")


def _from_parts(table: Table, columns: list[str]) -> Timeline:
    """Parts go by their names; those with other names are taken as year, month, day and so on."""
    parts = {}
    for column, usual in zip(columns, ("year", "month", "day", "hour", "minute", "second"), strict=False):
        part = next((part for part, names in PARTS.items() if simplify(column) in names), usual)
        codes, text = table.codes(column)
        if table.mostly(column, MONTH):
            parts[part] = pd.to_datetime(text.str[:3], format="%b", errors="coerce").month.to_numpy(float)[codes]
        else:
            parts[part] = text.str.extract(r"^[A-Za-z]* ?(\d{1,4})(?:\.0|:00)?$")[0].to_numpy(float)[codes]
        table.require(~np.isnan(parts[part]), column, f"is not a {part}. Mend it, or set dataset.time.")
    if len(parts) == 2 and "year" in parts and ("week" in parts or 12 < np.median(parts.get("month", 0)) < 54):
        return Timeline(
            columns, _mondays(parts["year"], parts["week" if "week" in parts else "month"]), spellings=["%G", "%V"]
        )
    days = pd.to_timedelta(parts.pop("dayofyear", 1) - 1, "D")
    fields = {"month": 3 * parts.pop("quarter", 1) - 2, "day": 1} | parts
    if "year" not in fields or "week" in fields:
        raise UserError(f"The columns {', '.join(columns)} make no date; give a year with its month and day, or week.")
    return Timeline(columns, pd.DatetimeIndex(pd.to_datetime(pd.DataFrame(fields), errors="coerce")) + days)


def _from_numbers(table: Table, column: str, weekly: bool) -> Timeline:
    values, name = table.numbers(column), simplify(column)
    table.require(~np.isnan(values), column, "is empty; every row needs a time.")
    low, high = values.min(), values.max()
    digits = len(str(int(high)))
    if digits in range(4, 15, 2) and low >= 17 * 10 ** (digits - 2) and high < 22 * 10 ** (digits - 2):
        codes, distinct = pd.factorize(values)
        spelling = "%Y%m%d%H%M%S"[: digits - 2]
        times = pd.to_datetime(
            pd.Index(distinct).astype("str").str.removesuffix(".0"), format=spelling, errors="coerce"
        )
        if digits == 6 and (times.hasnans or weekly or any(week in name for week in PARTS["week"])):
            if not (mondays := _mondays(*np.divmod(distinct, 100))).hasnans:
                return Timeline([column], mondays[codes], spellings=["%G%V"])
        elif not times.hasnans and (digits > 4 or name in (*PARTS["year"], "date", "ds")):
            return Timeline([column], times[codes], spellings=["%Y"] if digits == 4 else None)
    for unit, per_second in (("s", 1), ("ms", 1e3), ("us", 1e6), ("ns", 1e9)):
        if low >= 3e8 * per_second and high < 4e9 * per_second:
            return Timeline([column], pd.to_datetime(values, unit=unit).round("us"))
    if "date" in name and low > 20_000 and high < 80_000:  # a spreadsheet's day numbers
        return Timeline([column], pd.to_datetime(values, unit="D", origin="1899-12-30").round("s"))
    return Timeline([column], counter=values)


def _parse(table: Table, text: pd.Series, timeline: Timeline, habit: bool | None) -> pd.DatetimeIndex:
    first = text.iloc[0] if isinstance(text.iloc[0], str) else ""
    if re.match(r"\d{4}-\d\d-\d\d(?!.\d+\.)", first):
        with suppress(pa.ArrowInvalid):  # the fast path
            return pd.DatetimeIndex(pa.array(text).cast(pa.timestamp("us")).to_numpy(zero_copy_only=False))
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
    weeks = spelled.str.fullmatch(r"\d{4}[ -]?W\d\d?")
    if weeks.any():
        times[weeks] = _mondays(*spelled[weeks].str.extract(r"(\d+)\D+(\d+)").to_numpy(float).T)
        timeline.spellings = [re.sub(r"\d+(\D+)\d+", r"%G\1%V", spelled[weeks].iloc[0])]
    clocks = spelled.str.fullmatch(CLOCK)
    spelled[clocks] = "1970-01-01 " + spelled[clocks]
    rest = ~numeric & ~weeks & spelled.str.contains(r"\d") & ~is_missing(spelled)
    with warnings.catch_warnings(action="ignore"):
        times[rest] = pd.to_datetime(spelled[rest], format="mixed", errors="coerce", utc=True).dt.tz_localize(None)
    wall = pd.DatetimeIndex(times)[codes]
    return _past_midnight(wall) if clocks.all() else wall


def _past_midnight(clocks: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Times of day that rise, but for one fall to below the first, have run into the next day."""
    falls = np.r_[False, clocks[1:] < clocks[:-1]]
    return clocks + pd.to_timedelta(falls.cumsum(), "D") if falls.sum() == 1 and clocks[-1] < clocks[0] else clocks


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
