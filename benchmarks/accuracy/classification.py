"""`best_classification` on sets of the UCR and UEA archives, beside aeon's MultiRocket-Hydra, and on many cases.

python -m benchmarks.accuracy.classification [ucr] [uea] [size]
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy.recipes import DATA, cost_of, print_table, result_of
from benchmarks.peers import PEERS

RECIPE, SUITE = "best_classification", DATA / "suites/classify"
PYTHON = PEERS / "bin/python"
PEER_RESULTS = Path(__file__).parents[1] / ".peer-results/multirocket_hydra.json"
PUBLISHED = {
    "minirocket": "MiniRocket",
    "multirocket_hydra": "MultiRocket-Hydra",
    "hive_cote_2": "HIVE-COTE 2",
    "weasel_2": "WEASEL 2",
    "tsbench_0_1": "tsbench 0.1.0",
}
UEA = ("JapaneseVowels", "Handwriting", "UWaveGestureLibrary", "SelfRegulationSCP1")


def measure(names: list[str], folder: Path) -> pd.DataFrame:
    result_of(RECIPE, "dataset=synthetic", "dataset.rows=300")  # imports are in no one's time
    rows = {}
    for name in names:
        result = result_of(RECIPE, f"dataset.name={name}", f"data_dir={folder}")
        rows[name] = {"tsbench": 100 * result["metrics"]["test"]["accuracy"], "CPU seconds": result["cpu_seconds"]}
    return pd.DataFrame(rows).T


def peer(names: list[str]) -> pd.DataFrame:
    """aeon's fit and predictions. Its reading of the files and numba's compilation are not in its time."""
    if not PEER_RESULTS.exists():
        if not PYTHON.exists():
            return pd.DataFrame()
        PEER_RESULTS.parent.mkdir(exist_ok=True)
        script, one_thread = Path(__file__).with_name("classification_aeon.py"), os.environ | {"OMP_NUM_THREADS": "1"}
        subprocess.run([PYTHON, script, PEER_RESULTS, *(SUITE / name for name in names)], check=True, env=one_thread)
    results = pd.read_json(PEER_RESULTS).T
    return pd.DataFrame({"aeon here": 100 * results["accuracy"], "its CPU seconds": results["cpu_seconds"]})


def with_mean(table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table, table.agg(["mean"])])


def ucr() -> None:
    published = 100 * pd.read_csv(SUITE / "sets.csv", index_col="name").rename(columns=PUBLISHED)
    names = list(published.index)
    print_table("Accuracy on UCR sets", with_mean(measure(names, SUITE).join([peer(names), published])), 2)


def uea() -> None:
    print_table("Accuracy on UEA sets", with_mean(measure(list(UEA), DATA)), 1)


def waves(cases: int, steps: int) -> pd.DataFrame:
    """Three classes, which differ in frequency."""
    random, (case, step) = np.random.default_rng(0), np.divmod(np.arange(cases * steps), steps)
    wave = np.sin(step * (0.4 + 0.15 * (case % 3)) + random.uniform(0, 2 * np.pi, cases)[case])
    return pd.DataFrame({"case": case, "t": step, "v": wave + random.normal(size=len(case)), "label": case % 3})


def size(shapes: tuple[tuple[int, int], ...] = ((2000, 30), (20_000, 30), (2000, 300))) -> None:
    rows = {f"{cases:,} cases of {steps} steps": cost_of(RECIPE, waves(cases, steps)) for cases, steps in shapes}
    print_table("Classifying", pd.DataFrame(rows).T, 1)


PARTS = {part.__name__: part for part in (ucr, uea, size)}


def run(parts: tuple[str, ...] = tuple(PARTS)) -> None:
    for part in parts:
        PARTS[part]()


if __name__ == "__main__":
    run(tuple(sys.argv[1:] or PARTS))
