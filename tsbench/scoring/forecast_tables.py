"""Forecasts as tables and charts, under the user's names."""

from typing import Literal

import numpy as np
import pandas as pd

from tsbench.chart import Chart
from tsbench.data import terms
from tsbench.data.kinds import Panel
from tsbench.data.rows import series_at
from tsbench.scoring.forecasts import Forecast


def forecast_columns(
    forecast: Forecast, names: list[str], levels: list[float], suffix: Literal["", "_forecast"] = ""
) -> pd.DataFrame:
    """A row for each window and step: each target's forecast, then its bounds."""
    parts = {str(suffix): forecast.point}
    for level in levels if forecast.has_quantiles else []:
        parts[f"_lower_{level:g}"], parts[f"_upper_{level:g}"] = forecast.band(level)
    restored = {ending: forecast.restored(values) for ending, values in parts.items()}
    return pd.DataFrame(
        {name + ending: values[..., i].ravel() for i, name in enumerate(names) for ending, values in restored.items()}
    )


def forecast_keys(panel: Panel, origins: np.ndarray, horizon: int, step: str | None) -> pd.DataFrame:
    """The ids and times of those rows."""
    return terms.keys(panel, np.repeat(origins - 1, horizon), np.tile(np.arange(horizon) + 1, len(origins)), step)


def backtest_table(
    panel: Panel, origins: np.ndarray, ends: np.ndarray, columns: pd.DataFrame, outputs: int
) -> pd.DataFrame:
    """`cutoff` is the last time that a forecast could see. Steps past `ends` are left out."""
    horizon = len(columns) // len(origins)
    rows = (origins[:, None] + np.arange(horizon)).ravel()
    inside = rows < np.repeat(ends, horizon)
    table = terms.keys(panel, rows[inside]).reset_index(drop=True)
    cutoffs = terms.keys(panel, np.repeat(origins - 1, horizon)[inside]).iloc[:, -1].reset_index(drop=True)
    table.insert(len(table.columns) - 1, "cutoff", cutoffs, allow_duplicates=True)
    truths = pd.DataFrame(panel.values[rows[inside], -outputs:], columns=panel.columns[-outputs:]).add_suffix("_true")
    return pd.concat([table, truths, columns[inside].reset_index(drop=True)], axis=1)


def forecast_chart(
    panel: Panel, origin: int, forecast: Forecast, window: int, channel: int, levels: list[float]
) -> Chart:
    """Of one window of a batch. `channel` counts back from the last, as -1, -2, ..."""
    series, horizon = int(series_at(panel, origin - 1)), forecast.spec.horizon
    first = max(panel.bounds[series], origin - max(2 * horizon, 2 * forecast.spec.season, 12))
    chart, x = terms.chart_axis(panel, panel.columns[channel], origin - 1, np.arange(first - origin, horizon) + 1)
    ahead = x[-horizon:]
    chart.line("observed", x[:-horizon], panel.values[first:origin, channel])
    truth = panel.values[origin : min(origin + horizon, panel.bounds[series + 1]), channel]
    if not np.isnan(truth).all():
        chart.line("true", ahead[: len(truth)], truth)
    shown = slice(window, window + 1)
    chart.line("predicted", ahead, forecast.restored(forecast.point, shown)[0, :, channel])
    if forecast.has_quantiles and levels:
        chart.band_level = max(levels)
        edges = (forecast.restored(edge, shown)[0, :, channel].tolist() for edge in forecast.band(max(levels)))
        chart.band = [ahead.tolist(), *edges]
    return chart
