"""The days and hours of the week at which a series has rows, written like `Mon-Fri 09:00-17:00 Sat 09:00-12:00`."""

import re
from itertools import groupby

import numpy as np
import pandas as pd

DAY = pd.Timedelta(days=1)
WEEK = 7 * DAY
NO_TIME = pd.Timedelta(0).as_unit("us")  # in nanoseconds, a stray year 9999 would overflow
A_MONDAY = pd.Timestamp("1970-01-05").as_unit("us")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_CLOCK = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d)?"
PERIOD = rf"({'|'.join(WEEKDAYS)})(?:-({'|'.join(WEEKDAYS)}))?((?: {_CLOCK}-{_CLOCK})*)"
RARE = 0.1  # a time with this share of the usual rows, or less, is closed; its rows are exceptions


def open_times(schedule: str, length: pd.Timedelta) -> np.ndarray:
    """The seconds from Monday 00:00 at which there is a row."""
    day, step = int(DAY.total_seconds()), int(length.total_seconds())
    found = []
    for first, last, hours in re.findall(PERIOD, schedule):
        start = WEEKDAYS.index(first)
        days = (start + np.arange((WEEKDAYS.index(last or first) - start) % 7 + 1)) % 7
        for span in hours.split() or ["00:00-23:59:59"]:
            opens, closes = map(_seconds, span.split("-"))
            clocks = opens + np.arange(0, (closes - opens) % day + 1, step)
            found.append(np.add.outer(days * day, clocks).ravel())
    return np.unique(np.concatenate(found) % (7 * day))


def _seconds(clock: str) -> int:
    return sum(int(part) * unit for part, unit in zip(clock.split(":"), (3600, 60, 1), strict=False))


def find_schedule(times: pd.DatetimeIndex, length: pd.Timedelta) -> str:
    """Times of the week that lack rows too steadily for chance are closed. Empty if there are none."""
    if DAY % length or length % pd.Timedelta(seconds=1):
        return ""
    times = times.unique()
    phase = (times[0] - A_MONDAY) % length
    if length == DAY:
        times, phase = times.normalize(), NO_TIME
    elif ((times - times[0]) % length).max() > NO_TIME:  # a jittering clock
        phase = NO_TIME
    ticks = np.unique(np.rint((times - A_MONDAY - phase) / length).astype(np.int64))
    per_day = DAY // length
    seen, chances = (counts.reshape(7, per_day) for counts in _tally(ticks, 7 * per_day))
    days = ~_closed(*_tally(np.unique(ticks // per_day), 7))
    hours = ~_closed(seen[seen.any(1)].sum(0), chances[seen.any(1)].sum(0))
    if not seen[5:].any() and (chances[6].any() or not hours.all()):  # one weekend without rows is evidence enough
        days[5:] = False
    is_open = np.outer(days, hours)
    is_open[is_open] = ~_closed(seen[is_open], chances[is_open])
    return "" if is_open.all() else _describe(is_open, phase, length)


def _tally(ticks: np.ndarray, cycle: int) -> tuple[np.ndarray, np.ndarray]:
    """For each place in a cycle: how often it has a row, and how often it comes round from the first to the last."""
    places = np.arange(cycle)
    return np.bincount(ticks % cycle, minlength=cycle), (ticks[-1] - places) // cycle - (ticks[0] - 1 - places) // cycle


def _closed(seen: np.ndarray, chances: np.ndarray) -> np.ndarray:
    judged = chances >= 2
    rate = seen / np.maximum(chances, 1)
    busy = judged & (rate > RARE * rate.max())
    if not busy.any():
        return np.zeros(len(seen), bool)
    usual = min(seen[busy].sum() / chances[busy].sum(), 0.9999)
    by_chance = (1 - usual) ** (chances - seen)
    return judged & (rate <= RARE * usual) & (by_chance < 0.01 / len(seen))


def _describe(is_open: np.ndarray, phase: pd.Timedelta, length: pd.Timedelta) -> str:
    def clock(place: int) -> str:
        return f"{A_MONDAY + phase + place * length:%H:%M:%S}".removesuffix(":00")

    words = []
    for _, alike in groupby(range(7), key=lambda day: is_open[day].tobytes()):
        first, *others = alike
        spans = np.flatnonzero(np.diff(is_open[first], prepend=False, append=False)).reshape(-1, 2)
        if len(spans):
            words.append(f"{WEEKDAYS[first]}-{WEEKDAYS[others[-1]]}" if others else WEEKDAYS[first])
        if length < DAY:
            words += [f"{clock(start)}-{clock(end - 1)}" for start, end in spans]
    return " ".join(words)
