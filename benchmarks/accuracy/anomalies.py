"""`best_anomaly_detection` on files of TSB-AD, on SMD, MSL and SKAB, and its false alarms on ordinary series.

python -m benchmarks.accuracy.anomalies [suite] [benchmarks] [clean]
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.accuracy.recipes import DATA, print_table, result_of

RECIPE = "best_anomaly_detection"
OTHERS = {
    "timesnet": "TimesNet",
    "kmeans_tab": "KMeansAD",
    "charm": "CHARM",
    "stream_vae": "StreamVAE",
    "mean_distance": "mean distance",
    "tsbench_0_1": "tsbench 0.1.0",
}
# Real series without labelled anomalies, and the rows of each that are read.
CLEAN = {
    "ETT-small/ETTh1.csv": None,
    "ETT-small/ETTm2.csv": 20_000,
    "exchange_rate/exchange_rate.csv": None,
    "illness/national_illness.csv": None,
    "weather/weather.csv": 10_000,
    "suites/forecast/births_daily.csv": None,
    "suites/forecast/epf_be.csv": None,
    "suites/forecast/epf_np.csv": None,
    "suites/forecast/saugeen_weekly.csv": None,
    "suites/forecast/air_quality_daily.csv": None,
    "SKAB/anomaly-free/anomaly-free.csv": None,
}


def result_on_rows(path: Path, rows: int | None, *overrides: str, labels: bool = True) -> dict[str, Any]:
    """With the first rows of a file as `dataset.path`."""
    table = pd.read_csv(path, sep=None, engine="python", nrows=rows, encoding_errors="replace")
    with tempfile.TemporaryDirectory() as folder:
        first = Path(folder) / path.name
        (table if labels else table.drop(columns="label")).to_csv(first, index=False)
        return result_of(RECIPE, "dataset=file", f"dataset.path={first}", *overrides)


def suite() -> pd.DataFrame:
    """As TSB-AD does it: fit on the first rows without their labels, and score the whole file."""
    folder = DATA / "suites/anomaly"
    files = pd.read_csv(folder / "files.csv", index_col="name")
    for file in files.itertuples():
        path = folder / f"{file.Index}.csv"
        options = f"dataset.test_path={path}", f"task.vus_window={file.vus_window}", "dataset.time=none"
        result = result_on_rows(path, file.train_rows, *options, "dataset.id=none", labels=False)
        files.loc[file.Index, ["tsbench", "CPU seconds"]] = result["metrics"]["test"]["vus_pr"], result["cpu_seconds"]
    files["group"] = files["channels"].gt(1).map({False: "one channel", True: "several channels"})
    scores = files.rename(columns=OTHERS)[["tsbench", *OTHERS.values(), "CPU seconds"]]
    groups = [*scores.groupby(files["group"]), *scores.groupby(files["family"])]
    return pd.DataFrame({f"{name}, {len(group)} files": group.mean() for name, group in groups}).T


def benchmarks() -> pd.DataFrame:
    rows = {}
    for name in ("smd", "msl", "skab"):
        result = result_of(RECIPE, f"dataset={name}", f"data_dir={DATA}")
        baselines = {baseline: scores["vus_pr"] for baseline, scores in result["baselines"].items()}
        rows[name] = {"tsbench": result["metrics"]["test"]["vus_pr"], **baselines, "CPU seconds": result["cpu_seconds"]}
    return pd.DataFrame(rows).T


def clean() -> pd.DataFrame:
    """The first 60 % of each file are taken as normal, and the rest is flagged."""
    rows = {}
    for name, length in CLEAN.items():
        rising, fixed = (result_on_rows(DATA / name, length, *options) for options in ([], ["task.max_rise=1"]))
        rows[Path(name).stem] = {
            "tsbench": 100 * rising["metrics"]["test"]["flagged"],
            "with a fixed threshold": 100 * fixed["metrics"]["test"]["flagged"],
            "mean distance, fixed": 100 * fixed["baselines"]["mean_distance"]["flagged"],
        }
    table = pd.DataFrame(rows).T
    return pd.concat([table, table.agg(["median", "mean"])])


PARTS = {
    "suite": ("VUS-PR on files of TSB-AD", suite),
    "benchmarks": ("VUS-PR", benchmarks),
    "clean": ("Per cent flagged, where 1 is promised", clean),
}


def run(parts: tuple[str, ...] = tuple(PARTS)) -> None:
    for part in parts:
        title, measure = PARTS[part]
        print_table(title, measure(), 3)


if __name__ == "__main__":
    run(tuple(sys.argv[1:] or PARTS))
