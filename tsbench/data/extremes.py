"""Lone extreme values, such as a mistyped cell or a code for a fault."""

import logging
from dataclasses import replace

import numpy as np

from tsbench.data.kinds import Panel
from tsbench.data.rows import count_rows, per_row, reduce_series

log = logging.getLogger(__name__)
EXTREME_RANGES, EXTREME_AMONG = 20, 20  # a lone value this many ranges from at least this many others is extreme


def lone_extremes(panel: Panel, rows: np.ndarray) -> np.ndarray:
    """[rows, channels], true where a series' highest or lowest value in these rows is rare and absurdly far from
    all the others. A benchmark has none, as its scores are those of the data as published."""
    extreme = np.zeros(panel.values.shape, bool)
    if panel.origins is None:
        return extreme
    values, bounds = np.where(rows[:, None], panel.values, np.nan), panel.bounds
    highest, lowest = (reduce_series(end, values, bounds, np.nan) for end in (np.fmax, np.fmin))
    at_top, at_bottom = values == per_row(highest, panel), values == per_row(lowest, panel)
    values[at_top | at_bottom] = np.nan
    high, low = (reduce_series(end, values, bounds, np.nan) for end in (np.fmax, np.fmin))
    for cells, distance in ((at_top, highest - high), (at_bottom, low - lowest)):
        far = (high > low) & (distance > EXTREME_RANGES * (high - low))
        if far.any():
            plenty = count_rows(~np.isnan(values), bounds) >= EXTREME_AMONG
            extreme |= cells & per_row(far & plenty & (count_rows(cells, bounds) <= 2), panel)
    return extreme


def without_extremes(panel: Panel, rows: np.ndarray, more_rows: np.ndarray | None = None) -> Panel:
    """With gaps in place of the lone extremes of these rows, which would ruin any fit by squared errors. Those of
    `more_rows` go too, but have no say in which of the first rows' values are extreme."""
    extreme = lone_extremes(panel, rows)
    if more_rows is not None:
        rest = replace(panel, values=np.where(extreme, np.nan, panel.values))
        extreme |= lone_extremes(rest, more_rows) & ~rows[:, None]
    return as_gaps(panel, extreme, "Lone extreme values")


def as_gaps(panel: Panel, cells: np.ndarray, what: str) -> Panel:
    """Empties these cells, and says so."""
    if not cells.any():
        return panel
    row, channel = np.argwhere(cells)[0]
    example = f"{panel.values[row, channel]:g} in '{panel.columns[channel]}'"
    log.info("%s are not learned from: %d in all, such as %s.", what, cells.sum(), example)
    return replace(panel, values=np.where(cells, np.nan, panel.values))
