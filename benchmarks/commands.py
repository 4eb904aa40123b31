"""Whole commands in fresh processes, on generated data of the benchmarks' shapes."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import yaml

from benchmarks.timing import Row, command, fastest, prepared
from tsbench.app.config.catalogue import options
from tsbench.files import read_json, write_json
from tsbench.store.folder import RunFolder

ETTH1_SHAPE = "dataset.rows=14400 dataset.channels=7"
# Prints how long the data takes to be ready for training, once the libraries are imported.
PREPARE = """
import sys, time
from benchmarks.timing import prepared
prepared("model=last_value")
started = time.perf_counter()
prepared(sys.argv[1])
open("seconds", "w").write(str(time.perf_counter() - started))
"""


def tsbench(line: str) -> tuple[float, float]:
    return command([sys.executable, "-m", "tsbench", *line.split()])


def write_series(path: str, rows: int, channels: int, step: str = "min") -> None:
    values = np.random.default_rng(0).normal(size=(rows, channels)).cumsum(0).round(3)
    table = pd.DataFrame(values).add_prefix("c").assign(date=pd.date_range("2020", periods=rows, freq=step, unit="s"))
    pyarrow.csv.write_csv(pa.Table.from_pandas(table), path)


def start() -> Iterator[Row]:
    for line in ("--help", "list", ""):
        yield Row(f"`tsbench {line}`".replace(" `", "`"), *tsbench(line))
    write_series("small.csv", 500, 3)
    tsbench("dataset=file dataset.path=small.csv task.horizon=14 trainer.epochs=1 hydra.run.dir=run")
    importing = min(command([sys.executable, "-c", "import torch"])[0] for _ in range(2))
    predicting = min(tsbench("predict run small.csv -o next.csv") for _ in range(2))
    yield Row("`tsbench predict`, a small TimesNet", *predicting, "importing torch", importing)


def reading() -> Iterator[Row]:
    for rows in (100_000, 1_000_000):
        write_series("big.csv", rows, 20)
        search = f"PYTHONPATH={Path(__file__).parents[1]}"
        _, mib = command(["env", search, sys.executable, "-c", PREPARE, "dataset=file dataset.path=big.csv"])
        pandas = fastest(lambda: pd.read_csv("big.csv", parse_dates=["date"]), 1, warm_up=False)
        seconds = float(Path("seconds").read_text())
        yield Row(f"CSV of {rows:,} rows × 20, ready to train", seconds, mib, "`pandas.read_csv` alone", pandas)
    if os.environ.get("TSBENCH_DATA"):
        parts = prepared("task=trajectory dataset=eth_ucy")
        yield Row("An ETH/UCY fold, ready to train", fastest(lambda: parts.task.pose(parts.source().scenes()), 3))
        yield Row("SMAP's 427,617 rows scored by PCA", *tsbench("task=anomaly_detection dataset=smap model=pca"))


def tasks() -> Iterator[Row]:
    for task in options("task"):
        yield Row(f"`tsbench task={task}`, one epoch", *tsbench(f"task={task} trainer.epochs=1 hydra.run.dir={task}"))
        yield Row("`tsbench evaluate` of it", *tsbench(f"evaluate {task}"))


def rows() -> Iterator[Row]:
    for count in (20_000, 200_000):
        line = f"dataset.rows={count} dataset.channels=7 model=dlinear trainer.epochs=1"
        yield Row(f"A DLinear job on {count:,} rows × 7, one epoch", *tsbench(line))


def sweep_and_report() -> Iterator[Row]:
    data = "dataset=etth1" if os.environ.get("TSBENCH_DATA") else ETTH1_SHAPE
    yield Row(f"A sweep of 100 baseline jobs, `{data}`", *tsbench(f"-m {data} model=last_value seed=range(100)"))
    job = next(Path("multirun_outputs/sweep").glob("*seed*"))
    settings, result = RunFolder(job).settings(), read_json(job / "result.json")
    for index in range(1000):
        copy = Path(f"many/{index}")
        shutil.copytree(job, copy, ignore=shutil.ignore_patterns("*.npy"))
        settings["optimizer"]["lr"], settings["trainer"]["epochs"] = 1 / (1 + index % 20), 1 + index // 20 % 10
        (copy / "config.yaml").write_text(yaml.safe_dump(settings))
        write_json(copy / "result.json", result | {"seed": index // 200})
    yield Row("`tsbench report` over 1,000 runs", *tsbench("report many"))


def wide() -> Iterator[Row]:
    line = (
        "dataset.channels=862 dataset.rows=4500 task.horizon=720 model=dlinear trainer.epochs=1 task.train_fraction=0.3"
    )
    yield Row("DLinear, 862 channels, horizon 720, 181 test windows", *tsbench(line))
