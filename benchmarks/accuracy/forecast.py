"""The forecasting suite through the public interface, beside AutoGluon. It reads $TSBENCH_DATA/suites/forecast.

python -m benchmarks.accuracy.forecast [--tasks NAME ...] [--contenders NAME ...] [--rerun-peers]
"""

import argparse
import io
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

import tsbench
from benchmarks.accuracy.forecast_suite import KEYS, LEVELS, SuiteTask, Window, read_tasks

ROOT = Path(__file__).parents[2]
PEERS_PYTHON = ROOT / ".venv-peers/bin/python"
PEER_RESULTS = ROOT / "benchmarks/.peer-results/autogluon"
IN_ONE_PROCESS = {"LOKY_MAX_CPU_COUNT": "1"}  # or the CPU seconds of AutoGluon's workers would go uncounted
RECIPES = {"offline": [], "pretrained": ["model.pretrained=true"]}
CONTENDERS = (*RECIPES, "autogluon")
Result = dict[str, float]


def question(window: Window) -> pd.DataFrame:
    """The past, followed by the known covariates. `predict` starts after the last value, so where a series' last row
    is a gap, that row takes the value before it. So does a gap in a known covariate's future."""
    past = window.past
    is_last = ~past["unique_id"].duplicated(keep="last")
    past = past.assign(y=past["y"].mask(is_last, past.groupby("unique_id")["y"].ffill()))
    known = list(window.future.columns.difference(KEYS))
    if not known:
        return past
    table = pd.concat([past, window.future], ignore_index=True)
    table.loc[len(past) :, known] = table.groupby("unique_id")[known].ffill()
    return table


def run_tsbench(task: SuiteTask, overrides: Sequence[str]) -> Result:
    """The time is that of a whole run, with its own backtests, refit and plots, and of every forecast."""
    windows = list(task.windows())
    questions = [question(window) for window in windows]
    settings = ["experiment=best_forecast", f"task.horizon={task.horizon}", f"task.levels={list(LEVELS)}"]
    settings += [f"dataset.known=[{','.join(task.known)}]", *overrides]
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        wall, cpu = time.perf_counter(), time.process_time()
        run = tsbench.train(*settings, f"hydra.run.dir={folder}/run", data=windows[0].past)
        forecasts = [run.predict(frame) for frame in questions]
        times = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
    return task.score(windows, forecasts) | times


def run_autogluon(task: SuiteTask, reuse: bool) -> Result:
    saved = PEER_RESULTS / f"{task.name}.json"
    if not (reuse and saved.exists()):
        PEER_RESULTS.mkdir(parents=True, exist_ok=True)
        script = ["-m", "benchmarks.accuracy.forecast_autogluon", task.path.parent, PEER_RESULTS, task.name]
        subprocess.run([PEERS_PYTHON, *script], cwd=ROOT, check=True, env=os.environ | IN_ONE_PROCESS)
    return json.loads(saved.read_text())


def _cells(result: Result) -> list[str]:
    coverage = " / ".join(f"{result[f'coverage_{level}']:.1f}" for level in LEVELS)
    seconds = f"{result['cpu_seconds']:.1f}"
    if "offline_cpu_seconds" in result:
        seconds += f" ({result['offline_cpu_seconds']:.1f} without Chronos-2)"
    return [f"{result['mase']:.3f}", coverage, seconds]


def _overall(results: list[Result]) -> Result:
    """The geometric mean of MASE, the mean coverage, and the total time."""
    table = pd.DataFrame(results)
    totals = table.filter(like="seconds").sum().to_dict()
    return table.mean().to_dict() | totals | {"mase": float(np.exp(np.log(table["mase"]).mean()))}


def _print_row(cells: Sequence[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def run(names: Sequence[str] = (), contenders: Sequence[str] = CONTENDERS, reuse_peers: bool = True) -> None:
    """Prints a Markdown table of MASE over seasonal naive's, coverage and time. No `names` means every task."""
    tasks = read_tasks(Path(os.environ["TSBENCH_DATA"], "suites/forecast").resolve())
    if unknown := set(names) - set(tasks):
        raise SystemExit(f"There is no task {unknown.pop()}; choose from: {' '.join(tasks)}")
    levels = " / ".join(map(str, LEVELS))
    header = [cell for name in contenders for cell in (f"{name}: MASE", f"{levels} % cover", "CPU seconds")]
    _print_row(["task", *header])
    _print_row(["---"] * (1 + len(header)))
    results: dict[str, list[Result]] = {contender: [] for contender in contenders}
    for name in names or tasks:
        for contender in contenders:
            if contender in RECIPES:
                results[contender].append(run_tsbench(tasks[name], RECIPES[contender]))
            else:
                results[contender].append(run_autogluon(tasks[name], reuse_peers))
        _print_row([name, *(cell for own in results.values() for cell in _cells(own[-1]))])
    _print_row(["**all**", *(cell for own in results.values() for cell in _cells(_overall(own)))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", default=())
    parser.add_argument("--contenders", nargs="+", choices=CONTENDERS, default=CONTENDERS)
    parser.add_argument("--rerun-peers", action="store_true", help=f"ignore AutoGluon's results in {PEER_RESULTS}")
    arguments = parser.parse_args()
    run(arguments.tasks, arguments.contenders, not arguments.rerun_peers)
