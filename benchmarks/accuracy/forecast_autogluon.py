"""Runs in the peers' environment: AutoGluon on tasks of the forecasting suite, each result in a JSON file.

python -m benchmarks.accuracy.forecast_autogluon SUITE_FOLDER RESULTS_FOLDER TASK...
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import pandas as pd
from autogluon.timeseries import TimeSeriesDataFrame, TimeSeriesPredictor
from autogluon.timeseries.models import Chronos2Model

from benchmarks.accuracy.forecast_suite import LEVELS, SuiteTask, read_tasks

MODELS = {
    "SeasonalNaive": {},
    "ETS": {},
    "Theta": {},
    "RecursiveTabular": {},
    "DirectTabular": {},
    "Chronos2": {"model_path": "amazon/chronos-2", "context_length": 1024},
}
BOUNDS = {f"y_lower_{level}": (100 - level) / 200 for level in LEVELS}
BOUNDS |= {f"y_upper_{level}": (100 + level) / 200 for level in LEVELS}


class Stopwatch:
    """Adds up the wall and CPU seconds of the calls that it has wrapped."""

    def __init__(self) -> None:
        self.seconds = self.cpu_seconds = 0.0

    def timed(self, call: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(call)
        def wrapper(*arguments: Any, **options: Any) -> Any:
            wall, cpu = time.perf_counter(), time.process_time()
            result = call(*arguments, **options)
            self.seconds += time.perf_counter() - wall
            self.cpu_seconds += time.process_time() - cpu
            return result

        return wrapper


def as_series(table: pd.DataFrame) -> TimeSeriesDataFrame:
    return TimeSeriesDataFrame.from_data_frame(table, id_column="unique_id", timestamp_column="ds")


def forecast_all(task: SuiteTask, windows: list[Any], folder: str) -> list[pd.DataFrame]:
    predictor = TimeSeriesPredictor(
        target="y",
        prediction_length=task.horizon,
        known_covariates_names=list(task.known),
        quantile_levels=sorted([0.5, *BOUNDS.values()]),
        eval_metric="MASE",
        path=f"{folder}/predictor",
        verbosity=1,
    )
    predictor.fit(as_series(windows[0].past), hyperparameters=MODELS, refit_full=True)
    predictor.persist()
    forecasts = []
    for past, future, _ in windows:
        answer = predictor.predict(as_series(past), as_series(future) if task.known else None)
        names = {"item_id": "unique_id", "timestamp": "ds", "mean": "y"}
        names |= {str(quantile): name for name, quantile in BOUNDS.items()}
        forecasts.append(pd.DataFrame(answer).reset_index().rename(columns=names))
    return forecasts


def main(suite: str, results: str, names: list[str]) -> None:
    whole, chronos = Stopwatch(), Stopwatch()
    for method in ("_fit", "_predict", "persist"):
        setattr(Chronos2Model, method, chronos.timed(getattr(Chronos2Model, method)))
    tasks = read_tasks(Path(suite))
    for name in names:
        whole.seconds = whole.cpu_seconds = chronos.seconds = chronos.cpu_seconds = 0.0
        windows = list(tasks[name].windows())
        with tempfile.TemporaryDirectory() as folder:
            forecasts = whole.timed(forecast_all)(tasks[name], windows, folder)
        result = tasks[name].score(windows, forecasts) | vars(whole)
        result["offline_seconds"] = whole.seconds - chronos.seconds
        result["offline_cpu_seconds"] = whole.cpu_seconds - chronos.cpu_seconds
        Path(results, f"{name}.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3:])
