"""Calendar features of timestamps."""

import numpy as np
import pandas as pd

from tsbench.data.steps import DAY, UNITS, Step
from tsbench.errors import UserError

# Each field with its first and last value.
FIELDS = {
    "second": (0, 59),
    "minute": (0, 59),
    "hour": (0, 23),
    "day_of_week": (0, 6),
    "day": (1, 31),
    "day_of_year": (1, 366),
    "week": (1, 53),
    "month": (1, 12),
}


def features_for(step: Step) -> tuple[str, ...]:
    """The fields that change from step to step; none for yearly data."""
    daily = ("day_of_week", "day", "day_of_year")
    by_length = (
        (UNITS["min"], ("second", "minute", "hour", *daily)),
        (UNITS["h"], ("minute", "hour", *daily)),
        (DAY, ("hour", *daily)),
        (7 * DAY, daily),
        (28 * DAY, ("day", "week")),
        (360 * DAY, ("month",)),
    )
    return next((names for limit, names in by_length if step.length < limit), ())


def time_features(times: pd.DatetimeIndex, names: tuple[str, ...]) -> np.ndarray:
    """[rows, len(names)] in [-0.5, 0.5]: Time-Series-Library's timeF."""
    features = np.empty((len(times), len(names)), np.float32)
    for index, name in enumerate(names):
        values = times.isocalendar().week if name == "week" else getattr(times, name)
        first, last = FIELDS[name]
        features[:, index] = (values.to_numpy(np.float32) - first) / (last - first) - 0.5
    return features


def date_fields(times: pd.DatetimeIndex) -> np.ndarray:
    return np.column_stack([times.month, times.day, times.day_of_week, times.hour, times.minute // 15]).astype(np.int8)


def phases(times: pd.DatetimeIndex, step: Step, season: int) -> np.ndarray:
    """Where in the season each time falls. It depends on the time alone, not on where a file starts."""
    epoch = pd.DatetimeIndex(np.zeros(len(times), "datetime64[s]"))
    return np.floor(step.position(times, epoch) + 1e-6).astype(np.int64) % season


# Fields that are known for any date, with their period, the time in which they run through it, and their first value.
CYCLING = {
    "minute": (60, UNITS["h"], 0),
    "hour": (24, DAY, 0),
    "day_of_week": (7, 7 * DAY, 0),
    "day": (31, 30 * DAY, 1),
    "month": (12, 365 * DAY, 1),
    "day_of_year": (366, 365 * DAY, 1),
}
HOLIDAY_REACH = 7  # days


def cycling_fields(step: Step, span: pd.Timedelta) -> list[str]:
    """Those that change from step to step, and that data of this span shows often enough to learn."""
    fields = [name for name, (_, cycle, _) in CYCLING.items() if 2 * step.length <= cycle <= span / 1.5]
    if step.length >= 28 * DAY:
        return [name for name in fields if name == "month"]
    return fields


def cycling_values(times: pd.DatetimeIndex, name: str) -> np.ndarray:
    return getattr(times, name).to_numpy() - CYCLING[name][2]


def holiday_features(times: pd.DatetimeIndex, step: Step, country: str) -> np.ndarray:
    """[rows, 3] the public holidays in each step; and the days to the next and since the last, up to a week."""
    import holidays

    code, _, region = country.upper().partition("-")
    try:
        years = range(times.min().year - 1, times.max().year + 2)
        dates = sorted(holidays.country_holidays(code, subdiv=region or None, years=years))
    except NotImplementedError:
        raise UserError(f"dataset.holidays={country} is no known country or region; write DE, or DE-BY.") from None
    days = times.to_numpy("datetime64[D]").astype(np.int64)
    never = 10**7
    listed = np.r_[-never, np.array(dates, "datetime64[D]").astype(np.int64), never]
    following = np.searchsorted(listed, days)
    within = np.searchsorted(listed, days + max(1, step.length // DAY)) - following
    since = days - listed[np.searchsorted(listed, days, "right") - 1]
    return np.column_stack([within, np.minimum(listed[following] - days, HOLIDAY_REACH), since.clip(0, HOLIDAY_REACH)])
