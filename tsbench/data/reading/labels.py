"""Classes of cases, and anomalies marked in a column or listed as events."""

import logging

import numpy as np
import pandas as pd

from tsbench.data.kinds import Panel
from tsbench.data.reading.cells import Table
from tsbench.data.reading.dates import Timeline
from tsbench.data.reading.ids import one_spelling
from tsbench.data.reading.numbers import is_missing
from tsbench.data.reading.wide import MIN_STEPS
from tsbench.data.steps import DAY
from tsbench.errors import UserError

log = logging.getLogger(__name__)
LABEL_NAMES = ("label", "class", "anomaly", "is_anomaly", "outlier", "is_outlier", "attack", "normal/attack")
NORMAL = ("0", "false", "no", "normal", "ok")
ANOMALOUS = ("1", "true", "yes", "anomaly", "attack")


def guess_classes(table: Table) -> str | None:
    """The only column of a few names; or else, in a table of one row a case, a first or last of a few whole numbers."""

    def has_few(name: str) -> bool:
        return 1 < len(table.codes(name)[1]) <= len(table.cells) / 2

    few = [name for name in table.columns if table.is_text(name) and has_few(name)]
    if not few and (len(table.columns) > MIN_STEPS or not table.has_header):
        edges = [table.columns[0], table.columns[-1]]
        edges = [name for name in edges if name.lower() in ("y", "target")] or edges
        few = [name for name in edges if has_few(name) and not (table.numbers(name) % 1).any()]
    return few[0] if len(few) == 1 else None


def classes_of(table: Table, panel: Panel, column: str) -> list[str]:
    assert panel.origins is not None
    table.text(column)
    codes, names = one_spelling(table, column)
    rows, case = panel.origins[panel.origins >= 0], panel.series_of_row[panel.origins >= 0]
    first, agrees = codes[panel.origins[panel.bounds[:-1]]], np.ones(len(codes), bool)
    agrees[rows] = codes[rows] == first[case]
    table.require(agrees, column, "differs from the class on its case's first row; a case has one class.")
    return list(names[first])


def marked_rows(table: Table, panel: Panel, column: str) -> np.ndarray:
    assert panel.origins is not None
    codes, names = table.codes(column)
    words = pd.Series(names.str.lower().str.replace(r"[.,]0+$", "", regex=True))
    known = (words.isin(NORMAL + ANOMALOUS) | is_missing(words)).to_numpy()
    table.require(known[codes], column, "is not an anomaly label; use 0 and 1, or false and true.")
    return words.isin(ANOMALOUS).to_numpy()[codes][panel.origins] & (panel.origins >= 0)


def event_columns(events: Table, ids: list[str]) -> list[str]:
    """The start and the end, by name or else as the first two columns of times."""
    times = [name for name in events.columns if name not in ids and events.mostly(name, r"\W?\d.*")]
    words = (("start", "begin", "from"), ("end", "stop", "to", "until"))
    named = [next((name for name in times if name.lower().startswith(starts)), None) for starts in words]
    if len(times) < 2:
        raise UserError(f"{events.name} needs two columns of times: the start and the end of each event.")
    return [name for name in named if name] if all(named) else times[:2]


def rows_in_events(panel: Panel, events: Table, start: Timeline, end: Timeline) -> np.ndarray:
    """Both ends belong to an event, as does the whole of a last day. One with no id holds for every series."""
    if (start.wall is None) != (panel.times is None) or (end.wall is None) != (panel.times is None):
        raise UserError(f"{events.name} must give times as the data does: dates for dates, and numbers otherwise.")
    series, first, last = panel.series_of_row, start.instants, end.instants
    if panel.times is None:
        now = np.arange(len(series)) - panel.bounds[series] + 1 if panel.counter is None else panel.counter.round(9)
    else:
        now = Timeline([], panel.times, None if start.offsets is None else panel.offsets).instants
        if not events.mostly(end.columns[0], r".*\d:\d\d.*"):
            last = last + DAY // pd.Timedelta(1, "us") - 1
    events.require(first <= last, end.columns[0], "is before the start of its event.")
    applies = np.ones((len(first), len(panel.ids)), bool)
    for column in panel.layout["id"]:
        if (found := events.find([column])) and panel.id_cells is not None:
            applies &= events.text(found).to_numpy()[:, None] == panel.id_cells[column].astype("str").to_numpy()
    marked = np.zeros(len(now), bool)
    for event, one in np.argwhere(applies):
        span = slice(panel.bounds[one], panel.bounds[one + 1])
        marked[span] |= (now[span] >= first[event]) & (now[span] <= last[event])
    log.info("The %d events of %s cover %d rows.", len(first), events.name, marked.sum())
    return marked
