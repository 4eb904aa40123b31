"""How the CPU time of `best_anomaly_detection` grows with ten times the rows, channels or window.

python -m benchmarks.anomaly_growth
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy.anomalies import RECIPE
from benchmarks.accuracy.recipes import result_of

SMALL = {"rows": 20_000, "channels": 3, "window": 100}


def cpu_seconds(rows: int, channels: int, window: int) -> float:
    random, wave = np.random.default_rng(0), np.sin(np.arange(rows) / 8)[:, None]
    table = pd.DataFrame(wave + 0.3 * random.normal(size=(rows, channels))).add_prefix("sensor_")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sensors.csv"
        table.to_csv(path, index=False, float_format="%.3f")
        return result_of(RECIPE, "dataset=file", f"dataset.path={path}", f"task.lookback={window}")["cpu_seconds"]


def run() -> None:
    cpu_seconds(500, 1, 20)  # pays for the imports
    small = cpu_seconds(**SMALL)
    print("| ten times the | from | CPU seconds | then | ratio |\n|---|---|---|---|---|")
    for name, size in SMALL.items():
        large = cpu_seconds(**SMALL | {name: 10 * size})
        print(f"| {name} | {size:,} | {small:.2f} | {large:.2f} | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    run()
