"""Every task with every model that serves it, through the Python API, on a user's DataFrame."""

import contextlib
import io
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import tsbench
from benchmarks.timing import Row, fastest

NETWORKS = "timesnet transformer dlinear patchtst itransformer timemixer timexer mlp"
MODELS = {
    "forecast": "dlinear ridge trees ets theta auto",
    "long_term_forecast": f"{NETWORKS} nbeats ridge ridge_mlp",
    "short_term_forecast": f"{NETWORKS} nbeats ridge ridge_mlp",
    "imputation": f"{NETWORKS} kriging blend",
    "anomaly_detection": f"{NETWORKS} pca nearest best_of novelty",
    "classification": f"{NETWORKS} rocket committee",
    "trajectory": f"{NETWORKS} nbeats ridge ridge_mlp",
}
HORIZONS = {"forecast": 24, "long_term_forecast": 24, "short_term_forecast": 12}


def table(task: str, scale: int = 1) -> pd.DataFrame:
    """`scale` times 1,500 hours of 5 channels, or as many times 150 series, cases or tracks of 60 steps."""
    random, owners, hours = np.random.default_rng(0), 150 * scale, 1500 * scale
    owner, step = np.divmod(np.arange(owners * 60), 60)
    walk = random.normal(0.3, 0.1, (owners, 60, 2)).cumsum(1).reshape(-1, 2)
    if task == "trajectory":
        return pd.DataFrame({"frame": 3 * owner + step, "id": owner, "x": walk[:, 0], "y": walk[:, 1]})
    if task == "classification":
        return pd.DataFrame({"case": owner, "t": step, "a": walk[:, 0], "b": walk[:, 1], "label": owner % 3})
    if task == "short_term_forecast":
        months = pd.date_range("2020", periods=60, freq="MS")
        return pd.DataFrame({"unique_id": owner, "ds": months[step], "y": 10 + walk[:, 0]})
    values = np.sin(np.arange(hours)[:, None] / 4 + np.arange(5)) + random.normal(0, 0.2, (hours, 5))
    return pd.DataFrame(values).add_prefix("c").assign(date=pd.date_range("2024", periods=hours, freq="h"))


def every_pair() -> Iterator[Row]:
    for task, models in MODELS.items():
        frame = table(task)
        for model in models.split():
            line = f"task={task} model={model} trainer.epochs=1 trainer.min_epoch_steps=1 plots=false"
            if task in HORIZONS:
                line += f" task.horizon={HORIZONS[task]}"
            with contextlib.redirect_stdout(io.StringIO()):
                run = tsbench.train(*line.split(), "trainer.refit=false", data=frame)
                predicting = fastest(partial(run.predict, frame), 1, warm_up=False)
            seconds = run.result["seconds"]
            yield Row(f"{task}, {model}: an epoch; test; predict", (seconds["train"], seconds["test"], predicting))
