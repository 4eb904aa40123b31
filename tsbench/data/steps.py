"""The spacing of a series: a fixed time, business days, or a number of months."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tsbench.errors import UserError

DAY = pd.Timedelta(days=1)
UNITS = {"D": DAY} | {unit: pd.Timedelta(1, unit) for unit in ("h", "min", "s", "ms", "us")}
MONTHLY = ("MS", "ME", "BMS", "BME", "M")  # first day, last day, the same for business days, any one day


@dataclass(frozen=True)
class Step:
    count: int
    unit: str  # a key of UNITS, "B", or one of MONTHLY

    def __str__(self) -> str:
        return f"{self.count}{self.unit}"

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"([1-9]\d*)?\s*([A-Za-z]+)", text)
        if not match or match[2] not in (*UNITS, "B", *MONTHLY):
            raise UserError(f"'{text}' is no time step. Write one like 30s, 15min, 3h, 1D, 7D, B, 1MS or 3ME.")
        return cls(int(match[1] or 1), match[2])

    @classmethod
    def infer(cls, times: pd.DatetimeIndex, follows: np.ndarray) -> Self:
        """From sorted times; `follows[i]` says that times i and i + 1 differ and belong to one series."""
        gaps = (times[1:] - times[:-1])[follows]
        usual = pd.Series(gaps).mode()[0]
        if gaps.min() >= 25 * DAY:
            months = int(pd.Series(np.diff(times.year * 12 + times.month)[follows]).mode()[0])
            distinct = times.unique().normalize()
            for unit in MONTHLY[:-1]:
                if all(map(pd.tseries.frequencies.to_offset(unit).is_on_offset, distinct)):
                    return cls(months, unit)
            if (np.diff(times.day)[follows] == 0).all():
                return cls(months, "M")
        if usual == DAY and (times.day_of_week < 5).all() and (gaps > DAY).any():
            return cls(1, "B")
        unit = next((unit for unit, length in UNITS.items() if not usual % length), "us")
        return cls(max(1, usual // UNITS[unit]), unit)

    @property
    def length(self) -> pd.Timedelta:
        """Exact for fixed steps, nominal for the others."""
        return self.count * (30 * DAY if self.unit in MONTHLY else UNITS.get(self.unit, DAY))

    @property
    def season(self) -> int:
        """Steps in the shortest natural cycle: a minute or an hour for fast data, a day, a week or a year."""
        if self.unit in MONTHLY:
            return 12 // self.count if 12 % self.count == 0 else 1
        if self.length >= DAY:
            return {"1B": 5, "1D": 7, "7D": 52}.get(str(self), 1)
        cycles = (DAY, UNITS["h"], UNITS["min"], 7 * DAY)
        return next((c // self.length for c in cycles if not c % self.length and c // self.length <= 1440), 1)

    @property
    def cycles(self) -> tuple[int, ...]:
        """Steps in each natural cycle, shortest first."""
        if self.unit in MONTHLY:
            return (self.season,) if self.season > 1 else ()
        if self.unit == "B":
            return (5, 260) if self.count == 1 else ()
        spans = (DAY, 7 * DAY, 364 * DAY)
        return tuple(span // self.length for span in spans if span > self.length and not span % self.length)

    def position(self, times: pd.DatetimeIndex, start: pd.DatetimeIndex) -> np.ndarray:
        """How many steps each time lies after its start; fractional where it is off the grid."""
        if self.unit in MONTHLY:
            return np.asarray((times.year - start.year) * 12 + times.month - start.month) / self.count
        if self.unit == "B":
            days = np.busday_count(start.to_numpy("datetime64[D]"), times.to_numpy("datetime64[D]"))
            return (days + 0.5 * (times.day_of_week >= 5)) / self.count
        return np.asarray((times - start) / self.length)

    def advance(self, start: pd.DatetimeIndex, steps: np.ndarray) -> pd.DatetimeIndex:
        if self.unit in UNITS:
            return start + steps * self.length.as_unit("us").to_timedelta64()
        clock, days = start - start.normalize(), start.to_numpy("datetime64[D]")
        if self.unit == "B":
            return pd.DatetimeIndex(np.busday_offset(days, steps * self.count, roll="forward")) + clock
        month = days.astype("datetime64[M]") + steps * self.count
        first, last = month.astype("datetime64[D]"), (month + 1).astype("datetime64[D]") - 1
        day = {"S": first, "E": last}.get(self.unit[-1], np.minimum(first + start.day.to_numpy() - 1, last))
        if self.unit[0] == "B":
            day = np.busday_offset(day, 0, roll="forward" if self.unit == "BMS" else "backward")
        return pd.DatetimeIndex(day) + clock
