"""Peak memory and disk of whole commands, on data that is small beside its windows.

python -m benchmarks.memory [OVERRIDE ...]
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.commands import tsbench, write_series

BEST = "experiment=best_long_term_forecast"
LINES = {
    "`best_long_term_forecast`, 1,000 channels × 3,000 rows": (
        f"{BEST} dataset=synthetic dataset.channels=1000 dataset.rows=3000"
    ),
    "The same on a file": f"{BEST} dataset=file dataset.path=wide.csv",
    "`last_value` at horizon 720, a file of 20,000 rows × 30": (
        "model=last_value task.horizon=720 dataset=file dataset.path=long.csv"
    ),
}


def run(overrides: str = "") -> None:
    print("| what | seconds | peak MiB | run folder, MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_series("wide.csv", 3000, 1000, "h")
        write_series("long.csv", 20_000, 30, "h")
        for number, (what, line) in enumerate(LINES.items()):
            seconds, mib = tsbench(f"{line} {overrides} hydra.run.dir=run{number}")
            written = sum(path.stat().st_size for path in Path(f"run{number}").rglob("*") if path.is_file())
            print(f"| {what} | {seconds:.0f} | {mib:.0f} | {written / 1e6:.0f} |", flush=True)


if __name__ == "__main__":
    run(" ".join(sys.argv[1:]))
