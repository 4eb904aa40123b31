"""ets and theta beside statsforecast's AutoETS and AutoTheta. It reads $TSBENCH_DATA/suites/forecast.

python -m benchmarks.accuracy.statistical [TASK ...]

statsforecast takes minutes, so its results are kept in benchmarks/.peer-results. Delete them to time it again.
"""

import io
import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import gmean

import tsbench
from benchmarks.accuracy.forecast import PEER_RESULTS, PEERS_PYTHON, ROOT, Result, question
from benchmarks.accuracy.forecast_suite import KEYS, LEVELS, SuiteTask, Window, read_tasks
from tsbench.history import History
from tsbench.models.smoothing.base import LocalForecaster

PEERS = {"ets": "AutoETS", "theta": "AutoTheta"}
HEADER = ("task", "MASE", "statsforecast's", "CPU seconds", "statsforecast's", "a whole run's")


def ours(model: str, task: SuiteTask) -> Result:
    """`forecasts` is the time of statsforecast's work: fitting and forecasting each window of each series.
    `whole` adds reading, backtests, calibrated intervals and saving."""
    windows = [Window(past[[*KEYS, "y"]], future[KEYS], truth) for past, future, truth in task.windows()]
    spent, forecast = [], LocalForecaster.forecast
    questions = [question(window) for window in windows]

    def timed(forecaster: LocalForecaster, history: History) -> np.ndarray:
        started = time.process_time()
        values = forecast(forecaster, history)
        spent.append(time.process_time() - started)
        return values

    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):  # a run prints its own table
        settings = ["task=forecast", f"model={model}", f"task.horizon={task.horizon}", f"task.levels={list(LEVELS)}"]
        settings += ["plots=false", f"hydra.run.dir={folder}/run"]
        started = time.process_time()
        trained = tsbench.train(*settings, data=windows[0].past)
        with patch.object(LocalForecaster, "forecast", timed):
            answers = [trained.predict(frame) for frame in questions]
        whole = time.process_time() - started
    return {"mase": task.score(windows, answers)["mase"], "forecasts": sum(spent), "whole": whole}


def theirs(peer: str, task: SuiteTask) -> Result:
    saved = PEER_RESULTS.with_name(peer) / f"{task.name}.json"
    if not saved.exists():
        saved.parent.mkdir(parents=True, exist_ok=True)
        script = ["-m", "benchmarks.accuracy.statistical_statsforecast", task.path.parent, saved.parent]
        subprocess.run([PEERS_PYTHON, *script, peer, task.name], cwd=ROOT, check=True)
    return json.loads(saved.read_text())


def run(names: Sequence[str] = ()) -> None:
    """Prints a table for each model, of MASE over seasonal naive's and of time. No `names` means every task."""
    tasks = read_tasks(Path(os.environ["TSBENCH_DATA"], "suites/forecast").resolve())
    for model, peer in PEERS.items():
        rows = {}
        for name in names or tasks:
            own, other = ours(model, tasks[name]), theirs(peer, tasks[name])
            rows[name] = own["mase"], other["mase"], own["forecasts"], other["cpu_seconds"], own["whole"]
        table = pd.DataFrame(rows).T
        table.loc["**all**"] = [*gmean(table.iloc[:, :2]), *table.iloc[:, 2:].sum()]
        print(f"\n`{model}` beside {peer}\n\n| {' | '.join(HEADER)} |\n{'|---' * len(HEADER)}|")
        for name, *figures in table.itertuples():
            print(f"| {name} | {' | '.join(f'{figure:.3f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    run(sys.argv[1:])
