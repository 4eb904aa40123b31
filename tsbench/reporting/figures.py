"""The pictures of one section of a report."""

from collections.abc import Callable
from functools import partial
from io import BytesIO
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from tsbench.chart import Chart
from tsbench.reporting.canvas import Palette, horizontal_bars, make_logarithmic, panels, wrapped
from tsbench.reporting.closing import data_name
from tsbench.reporting.comparison import Contest, Section, Variant, group_by, label
from tsbench.reporting.drawing import draw
from tsbench.reporting.overview import BASELINE, joined
from tsbench.scoring.metrics import as_error

MOST_LINES = 10  # beyond this, a picture shows the best on validation
MOST_PANELS_OF_A_KIND = 4
MOST_PREDICTIONS = 6
TRUTH = ("observed", "true")
PREDICTION = ("predicted", "filled", "score")


def scores_picture(section: Section, palette: Palette) -> bytes:
    metric, contests = section.metrics[0], section.contests
    keys = section.variants[0].axes
    numeric = [key for key in keys if all(type(v.axes[key]) in (int, float, type(None)) for v in section.variants)]
    painters: list[Callable[[Palette, Axes], None]] = [
        partial(_against, section, key, metric) for key in numeric[:MOST_PANELS_OF_A_KIND]
    ]
    largest = max(contests, key=lambda contest: len(contest.variants))
    if not numeric:
        painters += [partial(_bars, contest, metric) for contest in contests[:MOST_PANELS_OF_A_KIND]]
    elif len(numeric) < len(keys):
        painters.append(partial(_bars, largest, metric))
    if any(variant.runs[0].folder.has("history") for variant in largest.ranked[:MOST_LINES]):
        painters.append(partial(_curves, largest))
    if len(largest.variants) > 1:
        painters.append(partial(_cost, largest, metric))

    picture = BytesIO()
    with panels(picture, len(painters), data_name(section.result)) as all_axes:
        for paint, axes in zip(painters, all_axes, strict=True):
            paint(palette, axes)
    return picture.getvalue()


def _score(variant: Variant, metric: str) -> tuple[float, float]:
    values = variant.test(metric)
    return values.mean(), values.std(ddof=1) if len(values) > 1 else 0


def _best_baseline(contest: Contest, metric: str) -> dict[str, float]:
    """Its name and score, if there is one. The weaker ones would only stretch the axis."""
    scores = contest.baselines(metric)
    best = sorted(scores, key=lambda name: as_error(metric, scores[name]))[:1]
    return {name: scores[name] for name in best}


def _baseline_style(contest: Contest, name: str) -> dict[str, Any]:
    dashes = dict(zip(contest.variants[0].result["baselines"], cycle(["--", "-.", ":"])))
    return {"color": "0.4", "linestyle": dashes.get(name, "--"), "label": name + BASELINE}


def _against(section: Section, key: str, metric: str, palette: Palette, axes: Axes) -> None:
    """The test score against a numeric key, with a line for each choice of the other keys."""
    places = {variant: place for contest in section.contests for place, variant in enumerate(contest.ranked)}
    having = [variant for variant in section.variants if variant.axes[key] is not None]

    def other_choices(variant: Variant) -> str:
        others = {other: variant.config[other] for other in variant.axes if other != key and other in variant.config}
        return label(others) or variant.result["model"]

    lines = group_by(having, other_choices)
    for name in sorted(lines, key=lambda name: min(map(places.__getitem__, lines[name])))[:MOST_LINES]:
        means, spreads = zip(*(_score(variant, metric) for variant in lines[name]), strict=True)
        x = [variant.axes[key] for variant in lines[name]]
        axes.errorbar(x, means, spreads, marker="o", markersize=4, capsize=3, color=palette[name], label=name)

    for name in _best_baseline(section.contests[0], metric):
        longest = max(lines.values(), key=len)
        scores = [variant.values("baselines", name, metric).mean() for variant in longest]
        axes.plot([variant.axes[key] for variant in longest], scores, **_baseline_style(section.contests[0], name))
    values = sorted({variant.axes[key] for variant in having})
    if 0 < 10 * values[0] <= values[-1]:
        make_logarithmic(axes, "x")
    if len(values) <= 8:
        axes.set_xticks(values, [f"{value:g}" for value in values])
        axes.minorticks_off()
    axes.set(xlabel=key, ylabel=f"test {metric}")


def _bars(contest: Contest, metric: str, palette: Palette, axes: Axes) -> None:
    ranked = contest.ranked[:MOST_LINES]
    means, spreads = zip(*(_score(variant, metric) for variant in ranked), strict=True)
    names = [variant.name for variant in ranked]
    horizontal_bars(axes, names, means, [palette[name] for name in names])
    if any(spreads):
        axes.errorbar(means, range(len(ranked)), xerr=spreads, linestyle="", color="0.1", capsize=3)
    for name, score in _best_baseline(contest, metric).items():
        axes.axvline(score, **_baseline_style(contest, name))
    axes.set(xlabel=f"test {metric}", title=_title(contest))


def _title(contest: Contest) -> str:
    if len(contest.variants) > MOST_LINES:
        return wrapped(joined(label(contest.facts), f"the best {MOST_LINES} on validation"), 45)
    return wrapped(label(contest.facts), 45)


def _curves(contest: Contest, palette: Palette, axes: Axes) -> None:
    for variant in contest.ranked[:MOST_LINES]:
        folder = variant.runs[0].folder
        if folder.has("history"):
            scores = np.array([record.get(f"val_{contest.criterion}") for record in folder.read("history")], float)
            axes.plot(range(1, len(scores) + 1), scores, marker=".", color=palette[variant.name], label=variant.name)
    axes.set(xlabel="epoch", ylabel=f"validation {contest.criterion}", title=_title(contest))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _cost(contest: Contest, metric: str, palette: Palette, axes: Axes) -> None:
    for variant in contest.ranked[:MOST_LINES]:
        seconds = variant.values("seconds", "train").mean()
        axes.plot(seconds, variant.test(metric).mean(), "o", color=palette[variant.name], label=variant.name)
    axes.set(xlabel="training seconds", ylabel=f"test {metric}", title=_title(contest))


def cases_picture(section: Section, palette: Palette) -> bytes | None:
    """The leader's test cases, with the other variants' predictions of the same ones."""
    contest = max(section.contests, key=lambda contest: len(contest.variants))
    saved = {
        variant.name: [Chart(**chart) for chart in variant.runs[0].folder.read("charts")]
        for variant in contest.ranked[:MOST_PREDICTIONS]
        if variant.runs[0].folder.has("charts")
    }
    leader, cases = next(iter(saved.items()), ("", []))
    if not cases:
        return None
    title = joined(data_name(section.result), label(contest.facts))
    picture = BytesIO()
    if cases[0].matrix:
        draw(cases, picture, f"{leader} on {title}")
    else:
        draw([_overlay(case, index, saved) for index, case in enumerate(cases)], picture, title, palette)
    return picture.getvalue()


def _overlay(case: Chart, index: int, saved: dict[str, list[Chart]]) -> Chart:
    lines = {name: line for name, line in case.lines.items() if name in TRUTH}
    for name, charts in saved.items():
        own = charts[index].lines if index < len(charts) else {}
        prediction = next((own[kind] for kind in PREDICTION if kind in own), None)
        if prediction and _same(own.get("true", []), case.lines.get("true", [])):
            lines[name] = prediction
    return Chart(case.title, case.axis, lines, spans=case.spans, logarithmic=case.logarithmic)


def _same(one: list[list[float]], other: list[list[float]]) -> bool:
    first, second = np.array(one, float), np.array(other, float)
    return first.shape == second.shape and np.allclose(first, second, atol=1e-3, equal_nan=True)
