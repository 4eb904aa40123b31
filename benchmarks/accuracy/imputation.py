"""`best_imputation` beside interpolation on five sets, on ETTh1 by the share of hidden cells, and on many channels.

python -m benchmarks.accuracy.imputation [sets] [etth1] [size]
"""

import sys

import numpy as np
import pandas as pd

from benchmarks.accuracy.recipes import DATA, cost_of, print_table, result_of

RECIPE = "best_imputation"
SETS = {
    **{name: f"dataset.path={DATA}/suites/forecast/{name}.csv" for name in ("air_quality_daily", "epf_be")},
    **{name: f"dataset={name}" for name in ("illness", "exchange", "weather")},
}


def measure(*overrides: str) -> dict[str, float]:
    result = result_of(RECIPE, f"data_dir={DATA}", *overrides)
    ours, lines = result["metrics"]["test"]["mse"], result["baselines"]["interpolation"]["mse"]
    return {"tsbench": ours, "interpolation": lines, "ratio": ours / lines, "CPU seconds": result["cpu_seconds"]}


def sets() -> None:
    rows = {}
    for name, source in SETS.items():
        chosen = ["dataset=file", source] if source.startswith("dataset.path") else [source]
        for pattern in ("scattered", "blocks"):
            rows[f"{name}, {pattern}"] = measure(*chosen, f"task.pattern={pattern}")
    table = pd.DataFrame(rows).T
    print_table("MSE with 25 % hidden", pd.concat([table, table.agg(["mean", "max"])]), 4)


def etth1() -> None:
    rows = {f"{rate:.1%} hidden": measure(f"task.mask_rate={rate}") for rate in (0.125, 0.25, 0.375, 0.5)}
    table = pd.DataFrame(rows).T
    print_table("MSE on ETTh1", pd.concat([table, table.agg(["mean"])]), 4)


def sensors(channels: int, rows: int) -> pd.DataFrame:
    """Noisy mixtures of a few random walks and a daily cycle."""
    random = np.random.default_rng(0)
    sources = np.c_[0.1 * random.normal(size=(rows, 7)).cumsum(0), np.sin(np.arange(rows) * np.pi / 12)]
    values = sources @ random.normal(size=(8, channels)) + 0.2 * random.normal(size=(rows, channels))
    return (
        pd.DataFrame(values, pd.date_range("2024", periods=rows, freq="h", name="time")).add_prefix("c").reset_index()
    )


def size(shapes: tuple[tuple[int, int], ...] = ((30, 2000), (30, 20_000), (300, 2000), (4000, 2000))) -> None:
    costs = {
        f"{channels:,} channels × {rows:,} rows": cost_of(RECIPE, sensors(channels, rows)) for channels, rows in shapes
    }
    print_table("Imputing", pd.DataFrame(costs).T, 1)


PARTS = {part.__name__: part for part in (sets, etth1, size)}


def run(parts: tuple[str, ...] = tuple(PARTS)) -> None:
    for part in parts:
        PARTS[part]()


if __name__ == "__main__":
    run(tuple(sys.argv[1:] or PARTS))
