"""Draws charts with matplotlib."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import matplotlib
import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tsbench.chart import Chart

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a column named "$ per $" is text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
}
LINES: dict[str, dict[str, Any]] = {
    "observed": {"color": "0.55"},
    "true": {"color": "0.1"},
    "threshold": {"color": "C3", "linestyle": "--"},
    "filled": {"color": "C1", "linestyle": "", "marker": "."},
}


@contextmanager
def panels(target: Path | IO[bytes], count: int, title: str = "", columns: int = 2) -> Iterator[list[Axes]]:
    """Axes to draw on, saved as one PNG afterwards."""
    columns = min(columns, count)
    rows = -(-count // columns)
    with matplotlib.rc_context(STYLE):
        figure = Figure((6.5 if count == 1 else 11, 3.8 if count == 1 else 2.9 * rows), layout="constrained")
        figure.suptitle(title, fontsize=11)
        yield [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
        figure.savefig(target, format="png", dpi=100)


def draw(charts: list[Chart], target: Path | IO[bytes], title: str = "") -> None:
    with panels(target, len(charts), title, columns=3 if charts[0].axis == "plane" else 2) as all_axes:
        for chart, axes in zip(charts, all_axes, strict=True):
            axes.set_title(chart.title)
            if chart.matrix:
                _confusion(np.array(chart.matrix), chart.classes, axes)
            else:
                _lines(chart, axes)
        if not charts[0].matrix:
            for axes in all_axes if charts[0].axis == "epoch" else all_axes[:1]:
                axes.legend(fontsize=8)


def _lines(chart: Chart, axes: Axes) -> None:
    for x, y in chart.samples:
        axes.plot(x, y, color="C0", alpha=0.2, linewidth=0.8)
    marker = "." if chart.axis in ("plane", "epoch") else ""
    for name, (x, y) in chart.lines.items():
        style: dict[str, Any] = {"linewidth": 1.2, "marker": marker} | LINES.get(name, {})
        axes.plot(x, np.array(y, float), label=name, **style)
    if chart.band:
        x, low, high = np.array(chart.band, float)
        axes.fill_between(x, low, high, color="C0", alpha=0.2, linewidth=0, label=f"{chart.band_level:g} % interval")
    for index, (start, end) in enumerate(chart.spans):
        axes.axvspan(start, end, color="C1", alpha=0.25, label=None if index else "labelled event")
    if chart.logarithmic and any(value and value > 0 for _, y in chart.lines.values() for value in y):
        axes.set_yscale("log")
        axes.yaxis.set(major_formatter="{x:g}", minor_formatter="")
    if chart.axis == "plane":
        axes.set_aspect("equal", "datalim")
    elif chart.axis == "epoch":
        axes.set_xlabel("epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    elif chart.axis == "date":
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))


def _confusion(counts: np.ndarray, classes: list[str], axes: Axes) -> None:
    axes.imshow(counts, cmap="Blues")
    axes.set(xlabel="predicted", ylabel="true")
    if len(classes) <= 40:
        axes.set_xticks(range(len(classes)), classes, rotation=90, fontsize=7)
        axes.set_yticks(range(len(classes)), classes, fontsize=7)
        for row, column in np.argwhere(counts):
            colour = "white" if counts[row, column] > counts.max() / 2 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, fontsize=6)


def learning_curves(history: list[dict[str, float]], metrics: list[str]) -> list[Chart]:
    charts = []
    for metric in dict.fromkeys(["loss", *metrics]):
        chart = Chart(metric, axis="epoch")
        for split in ("train", "val", "test"):
            if (key := f"{split}_{metric}") in history[0]:
                chart.line(split, [record["epoch"] for record in history], [record[key] for record in history])
        charts += [chart] if chart.lines else []
    return charts
