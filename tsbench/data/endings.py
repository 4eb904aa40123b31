"""Where the history of each series ends, and the rows that follow it."""

from typing import Any

import numpy as np
import pandas as pd

from tsbench.data import terms
from tsbench.data.kinds import Panel
from tsbench.data.rows import after_last, clock, count_rows, per_row, ranges
from tsbench.data.scaling import positions_of


def history_ends(panel: Panel, targets: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """[series] the row after each history, and for how many steps the series has been silent.

    Where most series have a value at the file's last time that has any, that time is the present for all of them.
    Otherwise, as in a collection of series from different years, each ends with its own last value.
    """
    starts, times = panel.bounds[:-1], clock(panel)
    own_ends = after_last(~np.isnan(panel.with_columns(targets).values).all(1), panel.bounds)
    has_values = own_ends > starts
    if times is None or not has_values.any():
        return own_ends, np.where(has_values, 0, np.inf)
    last_times = times[own_ends - 1]
    present = last_times[has_values].max()
    current = has_values & (last_times == present)
    common_ends = starts + count_rows(times <= present, panel.bounds)
    longest = np.where(current, own_ends - starts, 0).argmax()
    calendar = times[starts[longest] : own_ends[longest]]
    silence = np.where(has_values, len(calendar) - np.searchsorted(calendar, last_times, "right"), np.inf)
    if current.mean() > 0.5:
        return common_ends, silence
    waiting = times[common_ends - 1] == present  # its rows go on, but empty
    return own_ends, np.where(waiting | ~has_values, silence, 0)


def extended(panel: Panel, ends: np.ndarray, steps: np.ndarray, step: str | None) -> Panel:
    """Each series up to `ends` and then for so many steps more, with the panel's rows where it has them.
    The result has what models read, and `origins` is -1 where the user's table had no row."""
    starts, lengths = panel.bounds[:-1], ends + steps - panel.bounds[:-1]
    wanted, last = ranges(starts, ends + steps), np.repeat(panel.bounds[1:] - 1, lengths)
    rows, beyond = np.minimum(wanted, last), (wanted - last).clip(0)
    values = np.where(beyond[:, None] > 0, np.nan, panel.values[rows])
    times = None
    if panel.times is not None:
        moments = panel.times.to_numpy()[rows]
        if beyond.any():
            moments[beyond > 0] = terms.later(panel, rows[beyond > 0], beyond[beyond > 0], step)
        times = pd.DatetimeIndex(moments)
    origins = np.where(beyond > 0, -1, rows if panel.origins is None else panel.origins[rows])
    bounds, text = np.r_[0, lengths.cumsum()], panel.categories
    return Panel(
        values, panel.columns, bounds, panel.ids, times, panel.step, panel.season, categories=text, origins=origins
    )


def latest_times(panel: Panel, ends: np.ndarray) -> dict[str, Any]:
    """Of the row before each of `ends`, as plain values, and how many rows lie before them all."""
    lengths = ends - panel.bounds[:-1]
    ids, times = np.array(panel.ids)[lengths > 0], _moments(panel)[ends[lengths > 0] - 1]
    return {"ids": ids.tolist(), "times": times.tolist(), "rows": int(lengths.sum())}


def rows_until(panel: Panel, latest: dict[str, Any]) -> np.ndarray:
    """[series] the row after those at or before the `latest_times` of an earlier panel. A new series has none."""
    positions = positions_of(panel.ids, latest["ids"])
    until = np.where(positions >= 0, np.array(latest["times"], float)[positions], -np.inf)
    return panel.bounds[:-1] + count_rows(_moments(panel) <= per_row(until, panel), panel.bounds)


def _moments(panel: Panel) -> np.ndarray:
    """Each row's time as a number. Without times it is the row's position in its series."""
    if panel.times is not None:
        return panel.times.as_unit("us").asi8.astype(float)
    if panel.counter is not None:
        return panel.counter
    return np.arange(len(panel.values)) - per_row(panel.bounds[:-1], panel)
