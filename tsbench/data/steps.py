"""The spacing of a series: a fixed time, perhaps on some days and hours only, or a number of months."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tsbench.data.schedules import A_MONDAY, DAY, PERIOD, WEEK, WEEKDAYS, find_schedule, open_times
from tsbench.errors import UserError

UNITS = {"D": DAY} | {unit: pd.Timedelta(1, unit) for unit in ("h", "min", "s", "ms", "us", "ns")}
# pandas' offsets for the first and last day and business day of a month, and for days such as its third Friday.
MONTH_EDGES = ("MS", "ME", "BMS", "BME")
NTH_WEEKDAYS = tuple(f"{nth}{day.upper()}" for nth in ("WOM-1", "WOM-2", "WOM-3", "LWOM-", "WOM-4") for day in WEEKDAYS)
MONTHLY = (*MONTH_EDGES, *NTH_WEEKDAYS, "M")
ALIASES = {"SMS": "1M 1 15", "SME": "1M 15 31", "W": "7D", "QS": "3MS", "QE": "3ME", "YS": "12MS", "YE": "12ME"}
JITTER = 0.35  # how far, in steps, neighbours may be from a whole number of steps apart


@dataclass(frozen=True)
class Step:
    count: int
    unit: str  # a key of UNITS, "B" for Monday to Friday, or one of MONTHLY
    schedule: str = ""  # the open times of the week; for "M" the days of the month, or else each series keeps its own

    def __str__(self) -> str:
        return f"{self.count}{self.unit} {self.schedule}".strip()

    @staticmethod
    def parse(text: str) -> "Step":
        if hertz := re.fullmatch(r"([1-9][\d]{0,5}(?:\.\d+)?) ?Hz", text):
            return Step.lasting(1 / float(hertz[1]))
        match = re.fullmatch(r"([1-9]\d{0,8})?\s*([A-Za-z][\w-]*) ?(.*)", ALIASES.get(text, text))
        if match and match[2] in (*UNITS, "B", *MONTHLY):
            step = Step(int(match[1] or 1), match[2], match[3])
            weekly = step.unit in ("D", "h", "min", "s") and re.fullmatch(f"(?:{PERIOD} ?)+", step.schedule)
            monthly = step.unit == "M" and re.fullmatch(r"(?:(?:[12]\d|3[01]|[1-9])\b ?)+", step.schedule)
            if not step.schedule or monthly or (weekly and step.length <= DAY):
                return step
        raise UserError(
            f"'{text}' is no time step. Write one like 30Hz, 15min, 1D, 7D, B, 1MS, 3ME, '1M 1 15' or "
            "'1h Mon-Fri 09:00-17:00'."
        )

    @staticmethod
    def lasting(seconds: float) -> "Step":
        length = pd.Timedelta(round(seconds * 1e6), "us") if seconds >= 1 else pd.Timedelta(round(seconds * 1e9), "ns")
        unit = next(unit for unit, size in UNITS.items() if not length % size)
        return Step(length // UNITS[unit], unit)

    @staticmethod
    def infer(times: pd.DatetimeIndex, follows: np.ndarray) -> "Step":
        """From sorted times; `follows[i]` says that times i and i + 1 differ and belong to one series."""
        gaps = np.diff(times.to_numpy())[follows] / np.timedelta64(1, "s")
        if gaps.min() >= WEEK.total_seconds() and (monthly := _monthly(times, follows, gaps)):
            return monthly
        step = Step.lasting(usual_gap(gaps, round_to=(86400, 3600, 60, 1), drift=0.02))
        if DAY < step.length < WEEK and step.length % DAY and not (gaps % 86400).any():
            step = Step(1, "D")  # some days of the week, such as Monday, Wednesday and Friday
        if np.ptp(gaps) == 0:
            return step
        if step.length < DAY and (gaps % step.length.total_seconds()).any() and (fixed := _fixed_hours(times)):
            return fixed
        if step.length > DAY or gaps.max() < 1.5 * step.length.total_seconds():
            return step
        step = Step(step.count, step.unit, find_schedule(times, step.length))
        return Step(1, "B") if str(step) == "1D Mon-Fri" else step

    @cached_property
    def _open_times(self) -> np.ndarray:
        return open_times("Mon-Fri", DAY) if self.unit == "B" else open_times(self.schedule, self.length)

    @cached_property
    def _days_of_month(self) -> list[int]:
        return sorted({int(day) for day in self.schedule.split()}) or [1]

    @property
    def has_closed_times(self) -> bool:
        return self.unit == "B" or (self.unit in UNITS and bool(self.schedule))

    @property
    def is_elapsed_time(self) -> bool:
        """Whether rows stay evenly spaced in UTC when the clocks change, rather than on the wall clock."""
        return self.length < DAY and not self.schedule

    @property
    def length(self) -> pd.Timedelta:
        """Exact for fixed steps, nominal for the others."""
        if self.unit in MONTHLY:
            return self.count * 30 * DAY / len(self._days_of_month)
        return self.count * UNITS.get(self.unit, DAY)

    @property
    def cycles(self) -> tuple[int, ...]:
        """Steps in each natural cycle, shortest first: a day, a week and a year; a minute and an hour for fast data."""
        counts: list[float]
        if self.unit in MONTHLY:
            counts = [12 * len(self._days_of_month) / self.count]
        elif self.has_closed_times:
            week = len(self._open_times) / (self.count if self.unit == "B" else 1)
            _, per_day = np.unique(self._open_times // DAY.total_seconds(), return_counts=True)
            counts = [per_day[0] if np.ptp(per_day) == 0 else 1, week, 52 * week]
        else:
            short = [UNITS[unit] for unit in ("min", "h") if self.length < UNITS["min"]]
            counts = [span / self.length for span in (*short, DAY, WEEK, 52 * WEEK)]
        return tuple(sorted({int(count) for count in counts if count > 1 and count % 1 == 0}))

    @property
    def season(self) -> int:
        """Steps in the shortest natural cycle: a minute or an hour for fast data, a day, a week or a year."""
        if self.unit in MONTHLY or self.has_closed_times:
            return next((cycle for cycle in self.cycles if cycle <= 1440), 1)
        if self.length >= DAY:
            return {"1D": 7, "7D": 52, "14D": 26}.get(str(self), 1)
        cycles = (DAY, UNITS["h"], UNITS["min"], WEEK)
        return next((c // self.length for c in cycles if not c % self.length and c // self.length <= 1440), 1)

    def position(self, times: pd.DatetimeIndex, start: pd.DatetimeIndex) -> np.ndarray:
        """How many steps each time lies after its start; fractional where it is off the grid."""
        if self.unit in MONTHLY:
            return (self._place_in_months(times) - self._place_in_months(start)) / self.count
        if self.has_closed_times:
            places = self._place_in_weeks(times) - np.floor(self._place_in_weeks(start) + JITTER)
            return places / self.count if self.unit == "B" else places
        return np.asarray((times - start).total_seconds()) / (self.length / UNITS["s"])

    def advance(self, start: pd.DatetimeIndex, steps: np.ndarray) -> pd.DatetimeIndex:
        if self.unit in MONTHLY:
            return self._date_at(self._place_in_months(start) + steps * self.count, start) + (start - start.normalize())
        if not self.has_closed_times:
            return start + np.rint(steps * (self.length / UNITS["us"])).astype("timedelta64[us]")
        places = np.floor(self._place_in_weeks(start) + JITTER) + steps * (self.count if self.unit == "B" else 1)
        weeks, within = np.divmod(places.astype(np.int64), len(self._open_times))
        times = A_MONDAY + pd.to_timedelta(weeks * int(WEEK.total_seconds()) + self._open_times[within], "s")
        return times + (start - start.normalize()) if self.length >= DAY else times

    def _place_in_weeks(self, times: pd.DatetimeIndex) -> np.ndarray:
        since = ((times.normalize() if self.length >= DAY else times) - A_MONDAY).total_seconds()
        weeks, within = np.divmod(np.asarray(since), WEEK.total_seconds())
        return weeks * len(self._open_times) + _place_in_cycle(within, self._open_times, WEEK.total_seconds())

    def _place_in_months(self, times: pd.DatetimeIndex) -> np.ndarray:
        months, days = times.to_numpy("datetime64[M]").astype(np.int64), self._days_of_month
        if len(days) == 1:
            return months
        return months * len(days) + np.rint(_place_in_cycle(times.day, np.array(days), 31)).astype(np.int64)

    def _date_at(self, places: np.ndarray, start: pd.DatetimeIndex) -> pd.DatetimeIndex:
        numbers, within = np.divmod(places, len(self._days_of_month))
        months = numbers.astype("datetime64[M]")
        if self.unit != "M":
            codes, firsts = pd.factorize(pd.DatetimeIndex(months))
            return firsts.map(pd.tseries.frequencies.to_offset(self.unit).rollforward)[codes]
        days = np.array(self._days_of_month)[within] if self.schedule else start.day.to_numpy()
        first, last = months.astype("datetime64[D]"), (months + 1).astype("datetime64[D]") - 1
        return pd.DatetimeIndex(np.minimum(first + days - 1, last))


def _place_in_cycle(times: np.ndarray, marks: np.ndarray, cycle: float) -> np.ndarray:
    """The number of the mark that each time falls on; between two marks, a fraction."""
    return np.interp(times, np.r_[marks[-1] - cycle, marks, marks[0] + cycle], np.arange(-1, len(marks) + 1))


def off_the_grid(gaps: np.ndarray) -> np.ndarray:
    """Which distances, in steps, are no whole number of them. Over a long gap a clock may drift."""
    return np.abs(gaps - np.maximum(np.rint(gaps), 1)) > JITTER + 0.02 * gaps


def usual_gap(gaps: np.ndarray, round_to: tuple[float, ...] = (1,), drift: float = 0.002) -> float:
    """The step behind these distances, though rows are absent, times were rounded or the clock drifts."""
    sizes, counts = np.unique(gaps.round(9), return_counts=True)
    commonest, smallest = float(sizes[counts.argmax()]), float(sizes[0])

    def divides_all(size: float) -> bool:
        return size > 0 and bool((np.abs(sizes / size - np.rint(sizes / size)) < 1e-6).all())

    if divides_all(commonest):
        return commonest
    middle = np.quantile(gaps, 0.5, method="lower")
    if divides_all(smallest) and off_the_grid(gaps / max(middle, commonest)).mean() > 0.1:
        return smallest
    mean = float(gaps[np.abs(gaps / middle - 1) <= 0.5].mean())
    if mean < 1:
        return 1 / round(1 / mean) if abs(round(1 / mean) * mean - 1) < 0.005 else mean
    for size in (round(mean / unit) * unit for unit in round_to):
        if abs(size / mean - 1) < drift:
            return size
    hertz = round(1000 / mean)  # where a counter holds milliseconds
    return 1000 / hertz if abs(hertz * mean - 1000) < 0.5 else mean


def _fixed_hours(times: pd.DatetimeIndex) -> Step | None:
    """The same few times on each day, however unevenly spaced: readings at 7, 14 and 21 o'clock."""
    times = times.unique()
    days = times.normalize()
    clocks, counts = np.unique((times - days).total_seconds(), return_counts=True)
    if counts.min() < max(3, days.nunique() / 2) or (clocks % 60).any():
        return None
    step = Step.lasting(int(np.gcd.reduce(np.diff(clocks, append=clocks[0] + 86400).astype(np.int64))))
    schedule = find_schedule(times, step.length)
    return Step(step.count, step.unit, schedule) if schedule else None


def _monthly(times: pd.DatetimeIndex, follows: np.ndarray, gaps: np.ndarray) -> Step | None:
    """The days of the month on which most rows fall, if the rows follow the months."""
    dates = times.normalize().unique().sort_values()[-120:]
    evenly_spaced = np.ptp(gaps) == 0

    def share(step: Step) -> float:
        return float((step.advance(dates, np.zeros(len(dates), np.int64)) == dates).mean())

    months = np.diff(times.year * 12 + times.month)[follows]
    if months.min() == 0:
        per_month = round(30.4 * DAY.total_seconds() / np.median(gaps))
        days = pd.Series(np.where(dates.is_month_end, 31, dates.day)).value_counts().index[:per_month]
        step = Step(1, "M", " ".join(map(str, sorted(days))))
        return step if per_month > 1 and len(dates) > per_month and not evenly_spaced and share(step) > 0.65 else None
    count = int(usual_gap(months.astype(float)))
    day = pd.Series(dates.day).mode().max()
    steps = [*(Step(count, unit) for unit in MONTH_EDGES), Step(count, "M", str(day))]
    if exact := next((step for step in steps if share(step) == 1), None):
        return Step(count, "M") if exact.schedule and day <= 28 else exact
    if (np.diff(times.day)[follows] == 0).all():
        return Step(count, "M")
    if evenly_spaced:
        return None
    weekday = WEEKDAYS[pd.Series(dates.day_of_week).mode()[0]].upper()
    best = max([*steps, *(Step(count, unit) for unit in NTH_WEEKDAYS if unit.endswith(weekday))], key=share)
    return best if share(best) > 0.6 else Step(count, "M")
