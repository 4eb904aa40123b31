"""Tables in the terminal, such as the one that ends a run."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tsbench.scoring.metrics import as_error

UNRANKED = ("flagged",)  # neither more nor less of it is better


def describe(result: dict[str, Any]) -> str:
    return f"{result['task']} on {data_name(result)}, protocol {result['protocol']}"


def data_name(result: dict[str, Any]) -> str:
    name = result["dataset"]
    if result["variant"]:
        name = result["variant"] if name == "file" else f"{name} {result['variant']}"
    if result["synthetic"]:
        name += " (made-up data)"
    return name


def number(value: float | None) -> str:
    if value is None:
        return "-"
    if value == 0 or 1e-3 <= abs(value) < 100:
        return f"{value:.4f}"
    if 100 <= abs(value) < 1e9:
        whole_digits = len(str(int(abs(value))))
        return f"{value:.{max(5 - whole_digits, 0)}f}"
    return f"{value:.5g}"


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for index, name in enumerate(header):
        table.add_column(Text(name), justify="right" if index else "left")
    for row in rows:
        table.add_row(*map(Text, row))
    show(title, table)


def show(title: str, table: Table) -> None:
    console = Console(width=250)  # never cut a number short to fit
    console.print(Text(f"\n{title}", style="bold"), table)


def print_scores(result: dict[str, Any]) -> None:
    rows = {result["model"]: result["metrics"]["test"]}
    rows |= {f"{name} (baseline)": scores for name, scores in result["baselines"].items()}
    shown = [metric for metric in result["shown"] if metric in result["metrics"]["test"]]
    cells = [[name, *(number(scores.get(metric)) for metric in shown)] for name, scores in rows.items()]
    title = f"Test scores: {describe(result)}"
    if result.get("tested_series"):
        title += f", {result['tested_series']:,} series tested"
    print_table(title, ["", *shown], cells)
    if shown and (defeat := _defeat(result, shown[0])):
        print(defeat)
    for note in result.get("notes", []):
        print(note)
    if result["protocol"] == "published":
        print("protocol=published keeps the references' leaks: use these scores only to compare with their tables.")


def _defeat(result: dict[str, Any], metric: str) -> str | None:
    own = result["metrics"]["test"][metric]
    baselines = {name: scores[metric] for name, scores in result["baselines"].items() if scores.get(metric) is not None}
    victor = beaten_by(metric, own, baselines)
    if victor is None:
        return None
    return (
        f"{result['model']} loses to the baseline {victor} on this test: "
        f"its {metric} is {number(own)} against {number(baselines[victor])}."
    )


def beaten_by(metric: str, own: float, rivals: dict[str, float]) -> str | None:
    """The best rival, if its score is better than `own` by enough to show in a table."""
    if not rivals or metric in UNRANKED:
        return None
    best = min(rivals, key=lambda name: as_error(metric, rivals[name]))
    if as_error(metric, rivals[best]) < as_error(metric, own) and number(rivals[best]) != number(own):
        return best
    return None
