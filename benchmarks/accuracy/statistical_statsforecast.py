"""Runs in the peers' environment: a statsforecast model on a task of the forecasting suite, its result in a JSON file.

python -m benchmarks.accuracy.statistical_statsforecast SUITE_FOLDER RESULTS_FOLDER MODEL TASK...
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from statsforecast import models

from benchmarks.accuracy.forecast_suite import SuiteTask, Window, read_tasks

CONTEXT = 1024  # the rows that ets and theta read


def series_of(window: Window) -> list[np.ndarray]:
    """Without gaps, which statsforecast does not take."""
    by_series = window.past.groupby("unique_id", sort=False)["y"]
    return [values.tail(CONTEXT).interpolate().dropna().to_numpy(float) for _, values in by_series]


def season_of(task: SuiteTask, window: Window) -> int:
    """Some daily tasks are scored without a season. tsbench finds the week, so its peer is told of it."""
    daily = window.truth["ds"].diff().iloc[1] == pd.Timedelta(days=1)
    return 7 if daily else task.season


def measure(name: str, task: SuiteTask) -> dict[str, float]:
    windows = list(task.windows())
    model = getattr(models, name)(season_length=season_of(task, windows[0]))
    model.forecast(np.arange(1.0, 60) ** 0.5, 1)  # whatever is loaded at the first call
    scores, cpu_seconds = [], 0.0
    for window in windows:
        series, started = series_of(window), time.process_time()
        forecasts = [_forecast(model, values, task.horizon) for values in series]
        cpu_seconds += time.process_time() - started
        scores.append(task.mase(window, window.truth.assign(y=np.concatenate(forecasts))))
    return {"mase": float(np.mean(scores)) / task.seasonal_naive_mase, "cpu_seconds": cpu_seconds}


def _forecast(model: models.AutoETS | models.AutoTheta, values: np.ndarray, horizon: int) -> np.ndarray:
    try:
        return model.forecast(values, horizon)["mean"]
    except NotImplementedError:  # "tiny datasets"
        return np.full(horizon, values[-1])


def main(suite: str, results: str, model: str, names: list[str]) -> None:
    tasks = read_tasks(Path(suite))
    for name in names:
        Path(results, f"{name}.json").write_text(json.dumps(measure(model, tasks[name])))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], sys.argv[4:])
