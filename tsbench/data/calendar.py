"""Calendar features of timestamps."""

import numpy as np
import pandas as pd

from tsbench.data.steps import DAY, UNITS, Step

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
