"""Rows of a panel in the user's terms: their ids, times and names, and the times that follow."""

from datetime import timezone
from typing import Any

import numpy as np
import pandas as pd

from tsbench.chart import Chart
from tsbench.data.kinds import Panel
from tsbench.data.reading.cells import Table
from tsbench.data.steps import DAY, Step
from tsbench.errors import UserError


def require_same_step(panel: Panel, state: dict[str, Any]) -> None:
    learned, found = state["step"], str(panel.step)
    # A few days of weekday data show no weekend, and a run that knows no schedule took closed times for gaps.
    if learned and learned not in (found, found.split()[0]) and (learned, found) != ("1B", "1D"):
        raise UserError(f"The file steps by {found}, but the run learned steps of {learned}; resample it.")


def _owners(panel: Panel, rows: np.ndarray) -> np.ndarray:
    return np.searchsorted(panel.bounds, rows, "right") - 1


def later(panel: Panel, rows: np.ndarray, ahead: Any, step: str | None) -> pd.DatetimeIndex | np.ndarray:
    """The time of each row, moved on by some steps. Rows are counted from 1 where there is no time."""
    ahead, owners = ahead + np.zeros_like(rows), _owners(panel, rows)
    if panel.times is None and panel.counter is None:
        return rows - panel.bounds[owners] + ahead + 1
    kinds, steps = pd.factorize(pd.Index([panel.own_steps.get(name, step or panel.step) for name in panel.ids]))
    if panel.times is None:
        assert panel.counter is not None
        counts = panel.counter[rows] + ahead * steps.astype(float).to_numpy()[kinds[owners]]
        counts = counts.round(panel.layout.get("decimals", 9)) + 0.0  # -0.0 becomes 0.0
        return counts.astype(np.int64) if (counts % 1 == 0).all() else counts
    times = panel.times[rows].as_unit("us").to_numpy(copy=True)
    for kind, text in enumerate(steps):
        if (moved := (kinds[owners] == kind) & (ahead != 0)).any():
            times[moved] = Step.parse(text).advance(panel.times[rows[moved]], ahead[moved])
    return pd.DatetimeIndex(times)


def keys(panel: Panel, rows: np.ndarray, ahead: Any = 0, step: str | None = None) -> pd.DataFrame:
    """The series and time columns of an answer, under the user's names."""
    layout, table = panel.layout, pd.DataFrame()
    if panel.id_cells is not None:
        table = panel.id_cells.loc[panel.ids].iloc[_owners(panel, rows)].reset_index(drop=True)
    elif layout["id"] or len(panel.ids) > 1:
        table[layout["id"][0] if layout["id"] else "series"] = np.array(panel.ids)[_owners(panel, rows)]
    times = later(panel, rows, ahead, step)
    if isinstance(times, pd.DatetimeIndex) and (spellings := layout.get("spellings")):
        codes, distinct = pd.factorize(times)
        for name, spelling in zip(layout["time"], spellings, strict=True):
            written = distinct.strftime(spelling)
            table[name] = (written.astype(np.int64) if written.str.isdigit().all() else written)[codes]
        return table
    name = "step" if panel.times is None else "datetime"
    if layout["time"]:
        name = layout["time"][0] if len(layout["time"]) == 1 else "datetime"
    if name in panel.columns or name in table:
        name += "_"
    if isinstance(times, pd.DatetimeIndex) and panel.offsets is not None:
        times = _with_zone(panel, times, panel.offsets[rows])
    table[name] = times
    return table


def _with_zone(panel: Panel, wall: pd.DatetimeIndex, offsets: pd.TimedeltaIndex) -> pd.Index:
    zone = panel.layout["zone"]
    if zone and not Step.parse(str(panel.step)).is_elapsed_time:
        return wall.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    instants = (wall - offsets).tz_localize("UTC")
    if zone or offsets.nunique() == 1:
        return instants.tz_convert(zone or timezone(offsets[0]))
    stamps = np.empty(len(wall), object)  # no one zone gives each row its own offset
    for offset in offsets.unique():
        stamps[offsets == offset] = instants[offsets == offset].tz_convert(timezone(offset)).astype(object)
    return pd.Index(stamps, object)


def chart_axis(panel: Panel, title: str, row: int, ahead: np.ndarray) -> tuple[Chart, np.ndarray]:
    """An empty chart, and the x of steps around a row."""
    name = panel.ids[np.searchsorted(panel.bounds, row, "right") - 1]
    times = later(panel, np.full(len(ahead), row), ahead, None)
    chart = Chart(f"{name}: {title}" if name else title, "number" if panel.times is None else "date")
    return chart, np.asarray(times if panel.times is None else (times - pd.Timestamp(0).as_unit("s")) / DAY)


def completed(table: Table, panel: Panel, filled: np.ndarray) -> pd.DataFrame:
    """The user's table in order of time, with absent rows added, gaps filled and each fill flagged."""
    assert panel.origins is not None
    cells, added = table.cells.reset_index(drop=True), panel.origins < 0
    if added.any():  # an added row must not turn whole numbers into floats
        exact = cells.select_dtypes(["integer", "bool"]).convert_dtypes()
        cells = cells.astype(exact.dtypes.to_dict())
    result = cells.reindex(panel.origins).reset_index(drop=True)
    named = keys(panel, np.arange(len(filled)))
    for position, name in enumerate(named.columns if panel.layout["time"] else panel.layout["id"]):
        if found := table.find([name]):
            result[found] = named[name]
        else:
            result.insert(position, name, named[name])
    gaps = np.isnan(panel.values)
    values, columns = np.where(gaps, filled, panel.values), dict(result.items())
    for channel, column in enumerate(map(table.column, panel.columns)):
        columns[column] = _as_given(table, column, values[:, channel], gaps[:, channel], result[column])
    flags = pd.DataFrame(~np.isnan(values) & gaps, columns=[f"{name}_filled" for name in panel.columns])
    return pd.DataFrame(columns).rename(columns={name: f"{name}_earlier" for name in flags}).join(flags)


def _as_given(table: Table, column: str, values: np.ndarray, gaps: np.ndarray, cells: pd.Series) -> pd.Series:
    """A channel in the type that it came in: whole numbers stay whole, and yes and no stay words."""
    given, numbers = table.cells[column].dtype, pd.Series(values)
    if pd.api.types.is_float_dtype(given):
        return numbers.astype(given)
    if table.holds_truths(column):
        words = cells[~gaps].groupby(values[~gaps]).first()
        return cells.mask(gaps, numbers.clip(words.index.min(), words.index.max()).round().map(words))
    if table.holds_codes(column):
        return cells.mask(gaps, numbers.map("{:.0f}".format, "ignore") if given == "str" else numbers.round())
    if (values[~gaps] % 1 == 0).all() and not table.mostly(column, r".*[.,](?!\d{3}\b).*|.*\d[eE].*"):
        whole = numbers.round()
        return whole.astype("Int64" if whole.hasnans else np.int64) if whole.abs().max() < 2**63 else whole
    return numbers
