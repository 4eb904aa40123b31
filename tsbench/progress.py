"""A progress bar, on terminals."""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def with_progress(items: Iterable[T], total: int, title: str) -> Iterator[T]:
    if not sys.stderr.isatty() or os.environ.get("RANK", "0") != "0":
        yield from items
        return
    from rich import progress
    from rich.console import Console

    columns = ("{task.description}", progress.BarColumn(), progress.MofNCompleteColumn())
    with progress.Progress(
        *columns,
        "{task.fields[rate]:.1f} steps/s",
        progress.TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(title, total=total, rate=0.0)
        for item in items:
            yield item
            bar.update(task, advance=1, rate=bar.tasks[0].speed or 0.0)
