"""What the tasks on series share: the split in time, the saved state, and the user's terms."""

import logging
from datetime import timezone
from typing import Any

import numpy as np
import pandas as pd

from tsbench.data import calendar
from tsbench.data.kinds import Panel
from tsbench.data.scaling import Scaler
from tsbench.data.steps import DAY, Step
from tsbench.errors import UserError
from tsbench.reporting.chart import Chart

log = logging.getLogger(__name__)
PARTS = {"train": "training", "val": "validation", "test": "test"}


def split_in_time(panel: Panel, at_least: int) -> np.ndarray:
    """[3, series] ends of the training, validation and test rows: the benchmark's, or 70 / 10 / 20.

    Dated series are all cut at the same two times, so none is trained on a day on which another is tested.
    """
    starts, ends = panel.bounds[:-1], panel.bounds[1:]
    if panel.borders:
        return np.array(panel.borders)[:, None]

    def cuts(rows: Any) -> tuple[Any, Any]:
        test = rows - np.maximum((rows * 0.2).astype(int), at_least)
        return np.maximum(np.minimum((rows * 0.7).astype(int), test - at_least), 0), np.maximum(test, 0)

    clock = panel.counter if panel.times is None else panel.times.to_numpy()
    if clock is None or len(panel.ids) == 1:
        return np.array([*(starts + cut for cut in cuts(panel.lengths)), ends])
    distinct = np.unique(clock)
    moments = (distinct[cut] for cut in cuts(np.array(len(distinct))))
    return np.array([*(starts + np.add.reduceat(clock < moment, starts, dtype=int) for moment in moments), ends])


def tell_split(panel: Panel, starts: np.ndarray, borders: np.ndarray) -> None:
    sizes = " / ".join(f"{size:,}" for size in np.diff([starts, *borders], axis=0).sum(1))
    tested = borders[1][borders[1] < borders[2]]
    since = f", testing from {panel.times[tested].min()}" if panel.times is not None and len(tested) else ""
    log.info("Split in time into %s training / validation / test rows%s.", sizes, since)


def calendar_of(panel: Panel) -> tuple[str, ...]:
    return () if panel.times is None else calendar.features_for(Step.parse(str(panel.step)))


def require_observed(panel: Panel, rows: np.ndarray, part: str, columns: slice = slice(None)) -> None:
    """Training needs every channel; scoring needs some value."""
    seen = (~np.isnan(panel.values[:, columns]))[rows].any(0)
    if not (seen.all() if part == "training" else seen.any()):
        raise UserError(
            f"Column '{panel.columns[columns][seen.argmin()]}' has no value in the {part} rows. "
            "Choose the columns with dataset.columns, or cut the file to where it has data."
        )


def state_of(panel: Panel, scaler: Scaler) -> dict[str, Any]:
    return {
        "layout": panel.layout | {"columns": panel.columns},
        "step": panel.step,
        "scaler": scaler.to_state(),
    }


def require_same_step(panel: Panel, state: dict[str, Any]) -> None:
    if state["step"] and panel.step != state["step"] and (state["step"], panel.step) != ("1B", "1D"):
        raise UserError(f"The file steps by {panel.step}, but the run learned steps of {state['step']}; resample it.")


def require_rows(panel: Panel, needed: int) -> None:
    if (shortest := int(panel.lengths.min())) < needed:
        name = panel.ids[panel.lengths.argmin()]
        subject = f"Series '{name}'" if name else "The file"
        raise UserError(f"{subject} has {shortest} rows, and this run needs a history of {needed}.")


def _later(panel: Panel, rows: np.ndarray, ahead: Any, step: str | None) -> pd.DatetimeIndex | np.ndarray:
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
    times = _later(panel, rows, ahead, step)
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
    times = _later(panel, np.full(len(ahead), row), ahead, None)
    chart = Chart(f"{name}: {title}" if name else title, "number" if panel.times is None else "date")
    return chart, np.asarray(times if panel.times is None else (times - pd.Timestamp(0).as_unit("s")) / DAY)
