"""The report of a search: its best trials, its history, and which parameters mattered."""

from collections import Counter
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tsbench.reporting.canvas import horizontal_bars, make_logarithmic, panels, wrapped
from tsbench.reporting.closing import number
from tsbench.reporting.comparison import distinct
from tsbench.reporting.table import Cell, Column, Table

Search = dict[str, Any]  # the content of search.json
Trial = dict[str, Any]
BEST_TRIALS = 5
MOST_DRAWN_PARAMETERS = 4
MARKS: dict[str, dict[str, Any]] = {
    "complete": {"marker": "o", "color": "C0"},
    "pruned": {"marker": "x", "color": "0.55"},
}


def best_trials(search: Search, name: str) -> Table:
    complete = _scored(search, "complete")
    complete.sort(key=lambda trial: trial["value"], reverse=search["direction"] == "maximize")
    table = _table(f"Search {name}: the best trials", search, complete[:BEST_TRIALS])
    states = Counter(trial["state"] for trial in search["trials"])
    counts = ", ".join(f"{count} {state}" for state, count in states.most_common())
    table.notes.append(
        f"Of {search['n_trials']} trials: {counts or 'none has begun'}. Trials never see the test split."
    )
    if search["importances"]:
        shares = ", ".join(f"{key} {100 * share:.0f} %" for key, share in search["importances"].items())
        table.notes.append(f"How much each parameter mattered: {shares}.")
    else:
        table.notes.append("The finished trials do not yet tell which parameters mattered.")
    return table


def all_trials(search: Search) -> Table:
    return _table("Trials", search, search["trials"])


def _scored(search: Search, state: str) -> list[Trial]:
    return [trial for trial in search["trials"] if trial["state"] == state and trial["value"] is not None]


def _parameters(search: Search) -> list[str]:
    """The most important first."""
    return distinct([*search["importances"], *(key for trial in search["trials"] for key in trial["params"])])


def _written(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3g}"
    return "null" if value is None else str(value)


def _table(title: str, search: Search, trials: list[Trial]) -> Table:
    keys = _parameters(search)
    columns = [Column("trial", is_text=True), Column(f"validation {search['metric']}"), *map(Column, keys)]
    columns += [Column("epochs"), Column("seconds"), Column("state", is_text=True)]
    rows = []
    for trial in trials:
        row = [Cell(str(trial["number"])), Cell(number(trial["value"]), bold=trial["number"] == search["best"])]
        row += [Cell(_written(trial["params"][key]) if key in trial["params"] else "") for key in keys]
        row.append(Cell("" if trial["epochs"] is None else str(trial["epochs"])))
        row.append(Cell("" if trial["seconds"] is None else f"{trial['seconds']:.1f}"))
        row.append(Cell(f"{trial['state']}: {trial['error']}" if trial["error"] else trial["state"]))
        rows.append(row)
    return Table(title, columns, rows)


def search_picture(search: Search) -> bytes | None:
    if not any(_scored(search, state) for state in MARKS):
        return None
    keys = _parameters(search)[:MOST_DRAWN_PARAMETERS]
    leading_panels = 2 if search["importances"] else 1
    picture = BytesIO()
    with panels(picture, leading_panels + len(keys)) as all_axes:
        _history(search, all_axes[0])
        if search["importances"]:
            _importances(search["importances"], all_axes[1])
        for key, axes in zip(keys, all_axes[leading_panels:], strict=True):
            _against(search, key, axes)
    return picture.getvalue()


def _dots(search: Search, x_of_trial: dict[int, float], axes: Axes) -> None:
    values = []
    for state, style in MARKS.items():
        trials = [trial for trial in _scored(search, state) if trial["number"] in x_of_trial]
        if trials:
            y = [trial["value"] for trial in trials]
            axes.plot([x_of_trial[trial["number"]] for trial in trials], y, ls="", ms=5, label=state, **style)
            values += y
    if values and 0 < 10 * min(values) < max(values):  # or one trial that diverged would flatten the rest
        make_logarithmic(axes, "y")
    axes.set_ylabel(f"validation {search['metric']}")
    axes.grid(axis="y")


def _history(search: Search, axes: Axes) -> None:
    _dots(search, {trial["number"]: trial["number"] for trial in search["trials"]}, axes)
    if complete := _scored(search, "complete"):
        better = np.maximum if search["direction"] == "maximize" else np.minimum
        best = better.accumulate([trial["value"] for trial in complete])
        numbers = [trial["number"] for trial in complete]
        last = search["trials"][-1]["number"]
        axes.step([*numbers, last], [*best, best[-1]], where="post", color="C1", zorder=1, label="best so far")
    axes.set(xlabel="trial", title="History")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _importances(shares: dict[str, float], axes: Axes) -> None:
    horizontal_bars(axes, list(shares), list(shares.values()))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlabel="importance", title="Which parameters mattered")


def _against(search: Search, key: str, axes: Axes) -> None:
    values = {trial["number"]: trial["params"][key] for trial in search["trials"] if key in trial["params"]}
    if values and all(type(value) in (int, float) for value in values.values()):
        _dots(search, values, axes)
        if 0 < 20 * min(values.values()) < max(values.values()):
            make_logarithmic(axes, "x")
    else:
        options = sorted({_written(value) for value in values.values()})
        _dots(search, {trial: options.index(_written(value)) for trial, value in values.items()}, axes)
        axes.set_xticks(range(len(options)), [wrapped(option, 16) for option in options])
        axes.margins(x=0.15)
    axes.set_xlabel(key)
