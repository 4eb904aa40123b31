"""The table that ends a run."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def describe(result: dict[str, Any]) -> str:
    data = " ".join(filter(None, [result["dataset"], result["variant"]]))
    return f"{result['task']} on {data}{' (made-up data)' * result['synthetic']}, protocol {result['protocol']}"


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.4f}" if 1e-3 <= abs(value) < 100 or value == 0 else f"{value:.5g}"


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for index, name in enumerate(header):
        table.add_column(Text(name), justify="right" if index else "left")
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(width=250)  # never cut a number short to fit
    console.print(Text(f"\n{title}", style="bold"), table)


def print_scores(result: dict[str, Any]) -> None:
    rows = {result["model"]: result["metrics"]["test"]}
    rows |= {f"{name} (baseline)": scores for name, scores in result["baselines"].items()}
    shown = [metric for metric in result["shown"] if metric in result["metrics"]["test"]]
    cells = [[name, *(number(scores.get(metric)) for metric in shown)] for name, scores in rows.items()]
    print_table(f"Test scores: {describe(result)}", ["", *shown], cells)
    if result["protocol"] == "published":
        print("protocol=published keeps the references' leaks: use these scores only to compare with their tables.")
