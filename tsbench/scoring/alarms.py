"""Flagged rows as a table of events, and as charts."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tsbench.chart import Chart
from tsbench.data import terms
from tsbench.data.kinds import Panel
from tsbench.scoring.base import EXAMPLES
from tsbench.scoring.detection import events

CHART_POINTS = 2000
CHART_CHANNELS = 3
BLAMED = 0.5  # of the strongest channel's part in an event


class Alarms(NamedTuple):
    """Of one series."""

    scores: np.ndarray  # [rows]
    deciding: np.ndarray  # [rows] what is held against the limits
    limits: np.ndarray  # [rows]
    channels: np.ndarray | None  # [rows, C] each channel's part in the score

    @property
    def flags(self) -> np.ndarray:
        return self.deciding > self.limits


def alarm_tables(panel: Panel, alarms: list[Alarms]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row's score and flag, and the events."""
    keys = terms.keys(panel, np.arange(len(panel.values)))
    rows = keys.assign(
        score=np.concatenate([each.scores for each in alarms]),
        anomaly=np.concatenate([each.flags for each in alarms]),
    )
    return rows, _event_table(panel, alarms, keys)


def _event_table(panel: Panel, alarms: list[Alarms], keys: pd.DataFrame) -> pd.DataFrame:
    """A row for each run of flags. `keys` has the ids and, last, the time of each of the panel's rows."""
    firsts, lasts, peaks, blamed = [], [], [], []
    for span, series in zip(panel.spans(), alarms, strict=True):
        for start, end in events(series.flags):
            firsts.append(span.start + start)
            lasts.append(span.start + end - 1)
            peaks.append(series.deciding[start:end].max())
            blamed.append(", ".join(panel.columns[channel] for channel in _blamed(series, slice(start, end))))
    table = keys.iloc[firsts].rename(columns={keys.columns[-1]: "start"}).reset_index(drop=True)
    return table.assign(
        end=keys.iloc[lasts, -1].reset_index(drop=True),
        rows=np.subtract(lasts, firsts).astype(int) + 1,
        peak_score=np.array(peaks, float),
        channels=pd.array(blamed, "str"),
    )


def _blamed(alarms: Alarms, rows: slice) -> np.ndarray:
    """The channels behind the scores of these rows, the strongest first."""
    if alarms.channels is None:
        return np.zeros(0, int)
    parts = np.nansum(alarms.channels[rows], 0)
    order = np.argsort(-parts, kind="stable")
    return order[parts[order] >= BLAMED * parts.max()]


def alarm_charts(panel: Panel, alarms: list[Alarms]) -> list[Chart]:
    """For each of the first few series the signals with the most part in its highest scores, then its score."""
    charts, signals = [], CHART_CHANNELS if len(alarms) == 1 else 1
    for span, series in list(zip(panel.spans(), alarms, strict=True))[:EXAMPLES]:
        if not len(series.scores):
            continue
        peaks = np.zeros(len(panel.columns)) if series.channels is None else np.nan_to_num(series.channels).max(0)
        for channel in np.argsort(-peaks, kind="stable")[:signals]:
            charts.append(_signal_chart(panel, span, series, channel))
        charts.append(_score_chart(panel, span, series))
    return charts


def _empty_chart(panel: Panel, span: slice, title: str) -> tuple[Chart, np.ndarray, np.ndarray]:
    """With the first row of each stretch that is drawn as one point, and its x."""
    rows = span.stop - span.start
    chart, x = terms.chart_axis(panel, title, span.start, np.arange(rows + 1))
    chart.stacked = len(panel.ids) == 1  # of several series, each has a row: its signal, then its score
    if panel.labels is not None:
        chart.spans = x[events(panel.labels[span])[:CHART_POINTS]].tolist()
    kept = np.arange(0, rows, 1 + rows // CHART_POINTS)
    return chart, kept, x[kept]


def _signal_chart(panel: Panel, span: slice, alarms: Alarms, channel: int) -> Chart:
    chart, kept, x = _empty_chart(panel, span, panel.columns[channel])
    signal = panel.values[span, channel]
    extremes = np.column_stack([np.fmin.reduceat(signal, kept), np.fmax.reduceat(signal, kept)])
    chart.line("observed", x.repeat(2), extremes.ravel())  # peaks survive the thinning
    blamed = np.zeros(len(signal), bool)
    for start, end in events(alarms.flags):
        blamed[start:end] = channel in _blamed(alarms, slice(start, end))
    chart.line("flagged", x, np.fmax.reduceat(np.where(blamed, signal, np.nan), kept))
    return chart


def _score_chart(panel: Panel, span: slice, alarms: Alarms) -> Chart:
    chart, kept, x = _empty_chart(panel, span, "anomaly score")
    chart.line("score", x, np.fmax.reduceat(alarms.scores, kept))
    direct = not np.array_equal(alarms.deciding, alarms.scores, equal_nan=True)
    if direct:
        chart.line("own part", x, np.fmax.reduceat(alarms.deciding, kept))
    chart.line("threshold", x, alarms.limits[kept])
    chart.line("flagged", x, np.fmax.reduceat(np.where(alarms.flags, alarms.deciding, np.nan), kept))
    chart.logarithmic = not direct and not (alarms.scores == 0).any()  # as squared errors need
    return chart
