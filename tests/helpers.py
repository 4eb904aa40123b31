import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import tsbench

TASKS = (
    "long_term_forecast",
    "short_term_forecast",
    "imputation",
    "anomaly_detection",
    "classification",
    "trajectory",
)
TINY = "model.d_model=8 model.d_ff=8 model.layers=1 trainer.epochs=2 trainer.batch_size=64 trainer.min_epoch_steps=1"
SMALL_FORECAST = f"dataset.rows=500 task.lookback=24 task.horizon=8 {TINY}"
COMMAND = [sys.executable, "-m", "tsbench"]


def train(line, **options):
    return tsbench.train("plots=false", *line.split(), **options)


def process(line, check=True):
    done = subprocess.run([*COMMAND, *line.split()], capture_output=True, text=True, timeout=240)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def result_of(folder):
    return json.loads((Path(folder) / "result.json").read_text())


def weights_of(folder, name="best"):
    return torch.load(Path(folder) / "checkpoints" / f"{name}.pt")


def assert_same_weights(one, other):
    torch.testing.assert_close(weights_of(one), weights_of(other), rtol=0, atol=0)


def sales(rows=400, freq="D", start="2021-01-01"):
    random, steps = np.random.default_rng(0), np.arange(rows)
    wave = np.sin(2 * np.pi * steps / 7)
    return pd.DataFrame(
        {
            "date": pd.date_range(start, periods=rows, freq=freq),
            "sales": (1500 + 400 * wave + 40 * random.normal(size=rows)).round(2),
            "visits": (80 - 20 * wave + 3 * random.normal(size=rows)).round(1),
        }
    )


def sample_file(task):
    """A table as a user would have it, and the overrides that go with it."""
    random = np.random.default_rng(1)
    if task == "short_term_forecast":
        shops = [sales(60 + 5 * i).assign(shop=f"shop {i}", sales=lambda t, i=i: t.sales * (i + 1)) for i in range(6)]
        return pd.concat(shops, ignore_index=True)[["shop", "date", "sales"]], "task.horizon=7 task.epoch_windows=64"
    if task == "anomaly_detection":
        table = sales(600, "h").assign(label=0)
        table.loc[500:510, ["sales", "label"]] = 4000, 1
        return table, "task.lookback=20 task.score_stride=5"
    if task == "classification":
        cases = [
            pd.DataFrame({"case": f"c{i:02}", "t": range(n), "v": np.sin(np.arange(n) / (1 + 2 * (i % 2)))})
            .assign(w=random.normal(size=n), label=["fast", "slow"][i % 2])
            for i, n in enumerate([20] * 24 + [17] * 16)
        ]  # fmt: skip
        return pd.concat(cases, ignore_index=True), ""
    if task == "trajectory":
        paths = random.normal(0.3, 0.1, (60, 14, 2)).cumsum(1) + 500_000
        person, step = np.indices((60, 14)).reshape(2, -1)
        table = pd.DataFrame(
            {
                "frame": 10 * (2 * person + step),
                "id": person,
                "x": paths[..., 0].ravel(),
                "y": paths[..., 1].ravel(),
            }
        )
        return table, "task.lookback=4 task.horizon=3"
    return sales(), "task.lookback=21" + " task.horizon=7" * (task == "long_term_forecast")
