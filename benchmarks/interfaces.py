"""What a user does with a file, from Python and from the command line, on a small file and one twenty times as long."""

import contextlib
import io
from collections.abc import Callable, Iterator
from functools import partial

import tsbench
from benchmarks import commands
from benchmarks.api import HORIZONS, table
from benchmarks.timing import Row, fastest

TASKS = ("forecast", "short_term_forecast", "imputation", "anomaly_detection", "classification")
SCALES = (1, 20)


def _quietly(call: Callable[[], object]) -> float:
    with contextlib.redirect_stdout(io.StringIO()):
        return fastest(call, 1, warm_up=False)


def _both_ways(task: str, scale: int) -> Iterator[Row]:
    frame, name = table(task, scale), f"{task}{scale}"
    frame.to_csv(f"{name}.csv", index=False, float_format="%.4f")
    line = f"experiment=best_{task}" + (f" task.horizon={HORIZONS[task]}" if task in HORIZONS else "")
    python = (
        _quietly(partial(tsbench.train, *line.split(), f"hydra.run.dir={name}_python", data=frame)),
        _quietly(lambda: tsbench.load(f"{name}_python").predict(frame)),
    )
    training, mib = commands.tsbench(f"{line} dataset=file dataset.path={name}.csv hydra.run.dir={name}")
    predicting, _ = commands.tsbench(f"predict {name} {name}.csv -o answer.csv")
    what = f"`best_{task}`, {len(frame):,} rows: train and predict in Python; the same as commands"
    yield Row(what, (*python, training, predicting), mib)


def recipes() -> Iterator[Row]:
    for task in TASKS:
        for scale in SCALES:
            yield from _both_ways(task, scale)


def update_and_search() -> Iterator[Row]:
    for scale in SCALES:
        frame = table("forecast", scale)
        frame.to_csv("all.csv", index=False, float_format="%.4f")
        frame[:-100].to_csv("earlier.csv", index=False, float_format="%.4f")
        line = "task=forecast task.horizon=24"
        commands.tsbench(f"{line} dataset=file dataset.path=earlier.csv model=auto hydra.run.dir=run{scale}")
        python = _quietly(partial(tsbench.load(f"run{scale}").update, frame, f"updated{scale}"))
        seconds, mib = commands.tsbench(f"update run{scale} all.csv")
        yield Row(f"Updating `auto`, {len(frame):,} rows: in Python; as a command", (python, seconds), mib)

        line += " model=dlinear trainer.epochs=1 hydra/sweeper=search hydra.sweeper.n_trials=10"
        line += " optimizer.lr=interval(1e-4,1e-2)"
        python = _quietly(partial(tsbench.sweep, *line.split(), f"sweep=python{scale}", data=frame))
        seconds, mib = commands.tsbench(f"-m {line} dataset=file dataset.path=all.csv sweep=command{scale}")
        what = f"A search of ten one-epoch DLinear trials, {len(frame):,} rows: in Python; as a command"
        yield Row(what, (python, seconds), mib)
