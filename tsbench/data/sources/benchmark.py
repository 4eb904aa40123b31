"""The long-series benchmarks, each one CSV file in Time-Series-Library's folder layout."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import PositiveInt

from tsbench.data.kinds import Panel
from tsbench.data.reading.dates import read_timeline
from tsbench.data.reading.table import read_table
from tsbench.data.source import Source
from tsbench.data.sources.download import fetch
from tsbench.data.steps import Step
from tsbench.errors import UserError


@dataclass(frozen=True)
class Benchmark(Source):
    """Rows are taken as published, one a step, even where a timestamp repeats or is absent."""

    root: Path
    file: str
    url: str
    shape: tuple[int, int]
    sha256: str | None = None
    target: str = "OT"
    borders: tuple[PositiveInt, PositiveInt, PositiveInt] | None = None
    lookback: PositiveInt | None = 96
    horizon: PositiveInt | None = None

    def _check_shape(self, path: Path) -> None:
        rows, columns = read_table(path).cells.shape
        if (rows, columns - 1) != self.shape:
            raise UserError(f"it has {rows} rows of {columns - 1} channels, not {self.shape[0]} of {self.shape[1]}")

    def files(self) -> list[Path]:
        return [fetch(self.root / self.file, self.url, self.sha256, self._check_shape)]

    def series(self) -> Panel:
        table = read_table(self.files()[0])
        date = table.column("date")
        columns = [column for column in table.columns if column != date]
        times = read_timeline(table, [date], None, None).wall
        rows = len(table.cells)
        if times is None or rows < (self.borders or (3,))[-1]:
            raise UserError(f"{table.name} should have {self.shape[0]:,} dated rows, and has {rows:,}; fetch it again.")
        step = Step.infer(times, times[1:] > times[:-1])
        return Panel(
            np.column_stack([table.numbers(column) for column in columns]),
            columns,
            np.array([0, rows]),
            [""],
            times,
            str(step),
            step.season,
            table.column(self.target),
            borders=self.borders,
            lookback=self.lookback,
            horizon=self.horizon,
            layout={"time": [date], "id": [], "columns": columns},
        )
