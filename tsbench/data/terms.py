"""Rows of a panel in the user's terms: their ids, times and names, and the times that follow."""

from datetime import timezone
from typing import Any

import numpy as np
import pandas as pd

from tsbench.chart import Chart
from tsbench.data.kinds import Panel
from tsbench.data.reading.table import Table
from tsbench.data.steps import DAY, Step
from tsbench.errors import UserError


def require_same_step(panel: Panel, state: dict[str, Any]) -> None:
    if state["step"] and panel.step != state["step"] and (state["step"], panel.step) != ("1B", "1D"):
        raise UserError(f"The file steps by {panel.step}, but the run learned steps of {state['step']}; resample it.")


def later(panel: Panel, rows: np.ndarray, ahead: Any, step: str | None) -> pd.DatetimeIndex | np.ndarray:
    """The time of each row, moved on by some steps. Rows are counted from 1 where there is no time."""
    if panel.times is not None:
        return Step.parse(step or str(panel.step)).advance(panel.times[rows], ahead + np.zeros_like(rows))
    if panel.counter is not None:
        moved = (panel.counter[rows] + ahead * float(str(panel.step))).round(9)
        return moved.astype(np.int64) if (moved % 1 == 0).all() else moved
    return rows - panel.bounds[np.searchsorted(panel.bounds, rows, "right") - 1] + ahead + 1


def keys(panel: Panel, rows: np.ndarray, ahead: Any = 0, step: str | None = None) -> pd.DataFrame:
    """The series and time columns of an answer, under the user's names."""
    layout, table = panel.layout, pd.DataFrame()
    if layout["id"]:
        names = pd.Series(np.array(panel.ids)[panel.series_of_row[rows]])
        parts = names.str.split(" / ", n=len(layout["id"]) - 1, expand=True) if layout["id"][1:] else names.to_frame()
        table[layout["id"]] = parts
    times = later(panel, rows, ahead, step)
    if isinstance(times, pd.DatetimeIndex) and panel.offsets is not None:
        times = _with_zone(panel, rows, times)
    name = layout["time"][0] if len(layout["time"]) == 1 else "datetime" if layout["time"] else "step"
    name += "_" * (name in panel.columns)
    table[name] = times
    return table


def _with_zone(panel: Panel, rows: np.ndarray, wall: pd.DatetimeIndex) -> pd.DatetimeIndex:
    zone = panel.layout["zone"]
    if zone and Step.parse(str(panel.step)).length >= DAY:
        return wall.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    assert panel.offsets is not None
    instants = (wall - panel.offsets[rows]).tz_localize("UTC")
    return instants.tz_convert(zone or timezone(panel.offsets[-1]))


def chart_axis(panel: Panel, title: str, row: int, ahead: np.ndarray) -> tuple[Chart, np.ndarray]:
    """An empty chart, and the x of steps around a row."""
    name = panel.ids[np.searchsorted(panel.bounds, row, "right") - 1]
    times = later(panel, np.full(len(ahead), row), ahead, None)
    chart = Chart(f"{name}: {title}" if name else title, "number" if panel.times is None else "date")
    return chart, np.asarray(times if panel.times is None else (times - pd.Timestamp(0).as_unit("s")) / DAY)


def completed(table: Table, panel: Panel, filled: np.ndarray) -> pd.DataFrame:
    """The user's table in order of time, with absent rows added, gaps filled and each fill flagged."""
    result = table.cells.reset_index(drop=True).reindex(panel.origins).reset_index(drop=True)
    named = keys(panel, np.arange(len(filled)))
    for position, name in enumerate(named.columns if panel.layout["time"] else named.columns[:-1]):
        if name in result:
            result[name] = named[name]
        else:
            result.insert(position, name, named[name])
    gaps = np.isnan(panel.values)
    result[[table.column(name) for name in panel.columns]] = np.where(gaps, filled, panel.values)
    flags = pd.DataFrame(gaps, columns=[f"{name}_filled" for name in panel.columns])
    return result.rename(columns={name: f"{name}_earlier" for name in flags}).join(flags)
