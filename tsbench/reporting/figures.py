"""The pictures of one section of a report."""

from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from tsbench.chart import Chart
from tsbench.reporting.comparison import Section, Variant, group_by, label
from tsbench.reporting.drawing import draw, panels

MAX_LINES = 10  # beyond this, a picture shows the best on validation


def _score(variant: Variant, metric: str) -> tuple[float, float]:
    values = variant.values("metrics", "test", metric)
    return values.mean(), values.std(ddof=1) if len(values) > 1 else 0


def _against(section: Section, axis: str, metric: str, axes: Axes) -> None:
    having = [variant for variant in section.variants if variant.axes[axis] is not None]
    lines = group_by(having, lambda variant: label({key: x for key, x in variant.axes.items() if key != axis}))
    for name, variants in list(lines.items())[:MAX_LINES]:
        means, spreads = zip(*(_score(variant, metric) for variant in variants), strict=True)
        x = [variant.axes[axis] for variant in variants]
        axes.errorbar(x, means, spreads, marker="o", capsize=3, label=name or variants[0].result["model"])
    longest = max(lines.values(), key=len)
    for name in list(longest[0].result["baselines"])[:1]:
        scores = [variant.values("baselines", name, metric)[0] for variant in longest]
        axes.plot([variant.axes[axis] for variant in longest], scores, "--", color="0.4", label=name)
    values = [variant.axes[axis] for variant in having]
    axes.set(xlabel=axis, ylabel=f"test {metric}", xscale="log" if 0 < 50 * min(values) < max(values) else "linear")
    axes.legend(fontsize=7)


def _bars(ranked: list[Variant], metric: str, axes: Axes) -> None:
    means, spreads = zip(*(_score(variant, metric) for variant in ranked), strict=True)
    axes.barh(range(len(ranked)), means, xerr=spreads, tick_label=[variant.label for variant in ranked], capsize=3)
    for name, scores in list(ranked[0].result["baselines"].items())[:1]:
        axes.axvline(scores.get(metric) or np.nan, linestyle="--", color="0.4", label=name)
    axes.invert_yaxis()
    axes.set(xlabel=f"test {metric}", title=ranked[0].setting)
    axes.legend(fontsize=7, loc="lower left", frameon=True)


def _curves(variants: list[Variant], criterion: str, axes: Axes) -> None:
    for variant in variants:
        history = variant.runs[0].folder.read("history")
        scores = np.array([record.get(f"val_{criterion}") for record in history], float)
        axes.plot(range(1, len(history) + 1), scores, marker=".", label=variant.label)
    axes.set(xlabel="epoch", ylabel=f"validation {criterion}")
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.legend(fontsize=7)


def _compute(variants: list[Variant], metric: str, axes: Axes) -> None:
    for variant in variants:
        axes.scatter(variant.values("seconds", "train").mean(), _score(variant, metric)[0], label=variant.label)
    axes.set(xlabel="training seconds", ylabel=f"test {metric}")
    axes.legend(fontsize=7)


def _cases(ranked: list[Variant]) -> list[Chart]:
    """The leader's test cases, with every variant's prediction of the same ones."""
    saved = [
        [Chart(**chart) for chart in v.runs[0].folder.read("charts")] for v in ranked if v.runs[0].folder.has("charts")
    ]
    merged = []
    for index, first in enumerate(saved[0] if len(saved) == len(ranked) else []):
        shared = {name: line for name, line in first.lines.items() if name in ("observed", "true")}
        for variant, charts in zip(ranked, saved, strict=True):
            lines = charts[index].lines if index < len(charts) else {}
            own: Any = lines.get("predicted") or lines.get("filled") or lines.get("score")
            if own and _same(lines.get("true"), first.lines.get("true")):
                shared[variant.label] = own
        merged.append(Chart(first.title, first.axis, shared, spans=first.spans, logarithmic=first.logarithmic))
    return saved[0] if merged and saved[0][0].matrix else merged


def _same(one: Any, other: Any) -> bool:
    one, other = np.array(one or [], float), np.array(other or [], float)
    return one.shape == other.shape and np.allclose(one, other, atol=1e-3, equal_nan=True)


def section_figures(section: Section) -> Iterator[tuple[str, bytes]]:
    metric, contests = section.metrics[0], list(section.contests().values())
    leading = [ranked[place] for place in range(MAX_LINES) for ranked in contests if place < len(ranked)][:MAX_LINES]
    numeric = [
        axis
        for axis in section.variants[0].axes
        if all(type(variant.axes[axis]) in (int, float, type(None)) for variant in section.variants)
    ]
    painters: list[Callable[[Axes], None]] = [partial(_against, section, axis, metric) for axis in numeric[:6]]
    if len(numeric) < len(section.variants[0].axes) or not numeric:
        painters += [partial(_bars, ranked[:MAX_LINES], metric) for ranked in contests[:4]]
    if trained := [variant for variant in leading if variant.runs[0].folder.has("history")]:
        painters.append(partial(_curves, trained, section.criterion))
    painters.append(partial(_compute, leading, metric))
    picture = BytesIO()
    with panels(picture, len(painters)) as all_axes:
        for paint, axes in zip(painters, all_axes, strict=True):
            paint(axes)
    yield "scores", picture.getvalue()
    if charts := _cases(contests[0][:6]):
        picture = BytesIO()
        draw(charts, picture, ", ".join(filter(None, ["The same test cases", contests[0][0].setting])))
        yield "cases", picture.getvalue()
