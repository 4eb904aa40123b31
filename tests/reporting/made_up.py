"""Run folders with chosen scores, written without training anything."""

import itertools
from pathlib import Path

import numpy as np
import yaml

from tsbench.reporting.comparison import compare
from tsbench.reporting.entries import collect
from tsbench.reporting.overview import main_table, overviews
from tsbench.store.folder import RunFolder

RUNS = Path("runs")
_numbers = itertools.count()


def write_run(model, mse, *, val=None, mae=None, horizon=96, config=None, losses=None, block=1, series=1, **changes):
    """`config` holds dotted keys, and `changes` replace keys of the result."""
    result = {
        "format": 2,
        "task": "long_term_forecast",
        "dataset": "etth1",
        "variant": "",
        "model": model,
        "head": "point",
        "synthetic": False,
        "protocol": "strict",
        "seed": 0,
        "setting": {"horizon": horizon},
        "lookback": 96,
        "windows": {"train": 900, "val": 100, "test": 200},
        "shown": ["mse", "mae"],
        "parameters": 0,
        "epochs": 0,
        "hashes": {"config": "c" * 64, "data": "d" * 64, "code": "e" * 64},
        "metrics": {"val": {"mse": mse if val is None else val}, "test": {"mse": mse, "mae": mae or mse}},
        "validation": {"metric": "mse", "value": mse if val is None else val},
        "seconds": {"train": 1.0, "test": 0.1, "total": 1.2},
        "baselines": {"last_value": {"mse": 9.0, "mae": 9.0}},
        "targets": f"{horizon:064}",
    } | changes
    if result["format"] == 1:
        del result["targets"]
    choices = {"model": model, "head": "point", "positional_encoding": "none", "optimizer": "adam", "scheduler": "none"}
    settings = {"choices": choices, "task": {"horizon": horizon, "lookback": result["lookback"], "train_fraction": 1.0}}
    for key, value in (config or {}).items():
        group, name = key.split(".")
        settings.setdefault(group, {})[name] = value

    folder = RunFolder(RUNS / f"{next(_numbers):05}")
    folder.write("identity", {"format": result["format"]})
    folder.write("task", {"state": {"scaler": {"ids": list(range(series))}}})
    (folder.path / "config.yaml").write_text(yaml.safe_dump(settings))
    if losses is not None:
        np.save(folder.path / "losses.npy", np.asarray(losses, np.float32))
        result["paired"] = {"metric": "mse", "block": block}
    folder.write("result", result)
    return folder


def sections():
    return compare(collect([RUNS])[0])


def the_table():
    (overview,) = overviews(sections())
    return main_table(overview)


def texts(table):
    """Each row as a line, with stars round what is bold."""
    return [" | ".join(f"*{cell}*" if cell.bold else str(cell) for cell in row) for row in table.rows]
