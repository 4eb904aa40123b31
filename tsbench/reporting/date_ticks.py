"""Ticks for an axis of dates, each of which reads as the date that it stands at."""

import math
from datetime import UTC

import numpy as np
import pandas as pd
from matplotlib import dates

MILLISECONDS_A_DAY = 86_400_000
MOST_TICKS = 7


def date_ticks(days: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Positions and labels for data at these days since 1970. A label's second line is given wherever it changes."""
    days = np.unique(days[np.isfinite(days)])
    ticks = _positions(days)
    times = _as_times(ticks)
    upper, lower = _formats(times)
    labels, said = [], ""
    for time in times:
        label, context = upper.format(time, ms=time.microsecond // 1000), lower.format(time)
        if context != said:
            label += f"\n{context}"
        labels.append(label)
        said = context
    return ticks, labels


def _as_times(days: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.round(days * MILLISECONDS_A_DAY).astype("datetime64[ms]"))


def _positions(days: np.ndarray) -> np.ndarray:
    # Coarse data is ticked at its own dates, or a value of 31 December would stand at the next year's tick.
    if len(days) <= MOST_TICKS or np.median(np.diff(days)) >= 28:
        return days[:: max(math.ceil(len(days) / MOST_TICKS), 1)]
    first, last = _as_times(days[[0, -1]]).tz_localize(UTC).to_pydatetime()
    round_dates = dates.AutoDateLocator(UTC, minticks=3, maxticks=MOST_TICKS + 1).tick_values(first, last)
    ticks = np.asarray(round_dates) - dates.date2num(np.datetime64(0, "D"))
    ticks = ticks[(ticks >= days[0]) & (ticks <= days[-1])]
    gaps = np.diff(ticks, append=np.inf)
    return ticks[gaps > 0.6 * np.median(gaps[:-1])]  # the 31st would run into the 1st


def _formats(times: pd.DatetimeIndex) -> tuple[str, str]:
    """Of a label's two lines: the coarsest that leave nothing out."""
    day = "{0.day} {0:%b}"
    if times.microsecond.any():
        return "{0:%H:%M:%S}.{ms:03}", day + " {0.year}"
    if times.second.any():
        return "{0:%H:%M:%S}", day + " {0.year}"
    if not times.is_normalized:
        return "{0:%H:%M}", day + " {0.year}"
    if times.is_year_start.all() or times.is_year_end.all():
        return "{0.year}", ""
    if times.is_month_start.all() or times.is_month_end.all():
        return "{0:%b}", "{0.year}"
    return day, "{0.year}"
