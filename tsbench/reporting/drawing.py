"""Draws charts with matplotlib."""

from pathlib import Path
from typing import IO, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from tsbench.chart import Chart
from tsbench.reporting.canvas import Palette, make_logarithmic, panels, wrapped
from tsbench.reporting.date_ticks import date_ticks

FORECAST_COLOUR = "#1565c0"
# The lines whose names have a meaning. Any other takes its colour from the palette.
LINES: dict[str, dict[str, Any]] = {
    "observed": {"color": "0.45"},
    "true": {"color": "0.05"},
    "predicted": {"color": FORECAST_COLOUR, "linewidth": 1.8},
    "threshold": {"color": "C3", "linestyle": "--"},
    "own part": {"color": "0.05", "linewidth": 0.8},
    "flagged": {"color": "C3", "linestyle": "", "marker": "o", "markersize": 3, "markevery": None},
    "filled": {"color": "C1", "linestyle": "", "marker": "o", "markersize": 4, "markevery": None},
}
MOST_NAMED_CLASSES = 40


def draw(charts: list[Chart], target: Path | IO[bytes], title: str = "", palette: Palette | None = None) -> None:
    palette = palette or Palette()
    columns = 3 if charts[0].axis == "plane" else 2
    if charts[0].stacked:
        columns = 1
    with panels(target, len(charts), title, columns) as all_axes:
        for chart, axes in zip(charts, all_axes, strict=True):
            axes.set_title(wrapped(chart.title, 110 // min(columns, len(charts))))
            if chart.matrix:
                _confusion(np.array(chart.matrix), chart.classes, axes)
            else:
                _lines(chart, palette, axes)
                _shading(chart, axes)
                _cutoff(chart, axes)
                _scales(chart, axes)


def _lines(chart: Chart, palette: Palette, axes: Axes) -> None:
    for x, y in chart.samples:
        axes.plot(x, y, color=FORECAST_COLOUR, alpha=0.2, linewidth=0.8)
    for name, line in chart.lines.items():
        x, y = np.array(line, float)
        style: dict[str, Any] = {"linewidth": 1.2}
        if chart.axis in ("plane", "epoch"):
            style["marker"] = "."
        elif (alone := _stands_alone(y)).any():
            style |= {"marker": "o", "markersize": 3, "markevery": alone}
        style |= LINES.get(name) or {"color": palette[name]}
        label = f" {name}" if name.startswith("_") else name  # matplotlib leaves such a name out of the legend
        axes.plot(x, y, label=label, **style)


def _stands_alone(values: np.ndarray) -> np.ndarray:
    """The values with no neighbour to draw a line to, such as a forecast of one step."""
    present = np.pad(np.isfinite(values), 1)
    return present[1:-1] & ~present[:-2] & ~present[2:]


def _shading(chart: Chart, axes: Axes) -> None:
    if chart.band:
        x, low, high = np.array(chart.band, float)
        style: dict[str, Any] = {"color": FORECAST_COLOUR, "alpha": 0.18, "label": f"{chart.band_level:g} % interval"}
        if len(x) == 1:
            axes.vlines(x, low, high, linewidth=8, **style)
        else:
            axes.fill_between(x, low, high, linewidth=0, **style)
    for start, end in chart.spans:
        axes.axvspan(start, end, color="C1", alpha=0.25, label="labelled event")


def _cutoff(chart: Chart, axes: Axes) -> None:
    """Marks where the past ends, and joins it to what follows."""
    following = "true" if "true" in chart.lines else "predicted"
    if chart.axis == "plane" or "observed" not in chart.lines or following not in chart.lines:
        return
    past, future = np.array(chart.lines["observed"], float), np.array(chart.lines[following], float)
    if past.size and future.size and past[0, -1] < future[0, 0]:
        axes.axvline(past[0, -1], color="0.6", linewidth=0.8, linestyle=":")
        axes.plot(*np.column_stack([past[:, -1], future[:, 0]]), color=LINES[following]["color"], linewidth=0.8)


def _scales(chart: Chart, axes: Axes) -> None:
    if chart.axis == "plane":
        axes.set_aspect("equal", "datalim")
        axes.locator_params(nbins=4)
        return
    axes.grid(axis="y")
    axes.margins(x=0.02)
    x, y = np.hstack([np.empty((2, 0)), *(np.array(line, float) for line in chart.lines.values())])
    if chart.logarithmic and (y > 0).any():
        make_logarithmic(axes, "y")
    elif 1e3 <= np.abs(axes.get_ylim()).max() < 1e9 and np.ptp(axes.get_ylim()) >= 100:
        axes.yaxis.set_major_formatter("{x:z,.0f}")
    if chart.axis == "epoch":
        axes.set_xlabel("epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    elif chart.axis == "date":
        axes.set_xticks(*date_ticks(x))


def _confusion(counts: np.ndarray, classes: list[str], axes: Axes) -> None:
    axes.imshow(counts, cmap="Blues")
    axes.set(xlabel="predicted", ylabel="true")
    if len(classes) > MOST_NAMED_CLASSES:
        return
    size = 9 if len(classes) <= 12 else 6
    names = [wrapped(name, 20) for name in classes]
    upright = sum(map(len, names)) <= 30
    axes.set_xticks(range(len(names)), names, rotation=0 if upright else 90, fontsize=size)
    axes.set_yticks(range(len(names)), names, fontsize=size)
    for row, column in np.argwhere(counts):
        colour = "white" if counts[row, column] > counts.max() / 2 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, fontsize=size)


def learning_curves(history: list[dict[str, float]], metrics: list[str]) -> list[Chart]:
    charts = []
    for metric in dict.fromkeys(["loss", *metrics]):
        chart = Chart(metric, axis="epoch")
        for split in ("train", "val", "test"):
            if (key := f"{split}_{metric}") in history[0]:
                chart.line(split, [record["epoch"] for record in history], [record[key] for record in history])
        if chart.lines:
            charts.append(chart)
    return charts
