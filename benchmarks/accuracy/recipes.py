"""Runs a recipe as a user would, and prints tables."""

import io
import os
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import pandas as pd

import tsbench
from benchmarks.timing import command

DATA = Path(os.environ.get("TSBENCH_DATA", "data")).resolve()


def result_of(experiment: str, *overrides: str) -> dict[str, Any]:
    """With the CPU seconds of the whole run, which is not refitted."""
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        common = f"experiment={experiment}", "plots=false", "trainer.refit=false", f"hydra.run.dir={folder}"
        started = time.process_time()
        result = tsbench.train(*common, *overrides).result
        return result | {"cpu_seconds": time.process_time() - started}


def cost_of(experiment: str, table: pd.DataFrame) -> dict[str, float]:
    """Of the whole command on a file of this table, with its refit and plots."""
    with tempfile.TemporaryDirectory() as folder:
        table.to_parquet(f"{folder}/data.parquet")
        overrides = [f"experiment={experiment}", "dataset=file", f"dataset.path={folder}/data.parquet"]
        before = sum(os.times()[2:4])
        seconds, mib = command([sys.executable, "-m", "tsbench", *overrides, f"hydra.run.dir={folder}/run"])
        return {"seconds": seconds, "CPU seconds": sum(os.times()[2:4]) - before, "MiB": mib}


def print_table(title: str, table: pd.DataFrame, digits: int) -> None:
    print(f"\n| {title} | {' | '.join(table.columns)} |\n|{'---|' * (1 + len(table.columns))}")
    for name, row in table.iterrows():
        print(f"| {name} | {' | '.join(f'{value:.{digits}f}' for value in row)} |", flush=True)
