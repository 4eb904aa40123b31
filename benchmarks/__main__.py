"""`make bench`: Markdown tables of times and scores. `make bench ONLY="steps accuracy"` runs some parts."""

import os
import platform
import sys
import tempfile
from contextlib import chdir
from pkgutil import resolve_name

from tsbench.cores import processor, share_cores

# Named, not imported, as torch must load after `share_cores`.
PARTS = {
    "recipes": "recipes:epochs",
    "precision": "recipes:precision",
    "neighbours": "recipes:neighbours",
    "steps": "steps:timesnet_steps",
    "test-pass": "steps:timesnet_test",
    "transformer": "steps:transformer",
    "models": "epochs:models",
    "overhead": "epochs:overhead",
    "timesnet-peers": "peers:timesnet",
    "job": "peers:dlinear_job",
    "rocket": "peers:rocket",
    "api": "api:every_pair",
    "interfaces": "interfaces:recipes",
    "update-search": "interfaces:update_and_search",
    "start": "commands:start",
    "reading": "commands:reading",
    "tasks": "commands:tasks",
    "rows": "commands:rows",
    "sweep": "commands:sweep_and_report",
    "wide": "commands:wide",
}
# These print tables of their own.
TABLES = {
    "memory": ("memory", "anomaly_growth"),
    "accuracy": (
        "accuracy.forecast",
        "accuracy.statistical",
        "accuracy.forecast_scale",
        "accuracy.anomalies",
        "accuracy.classification",
        "accuracy.imputation",
    ),
}
ON_REAL_DATA = ("recipes", "precision", "neighbours", "job", "accuracy")


def machine() -> str:
    import torch

    if torch.cuda.is_available():
        return f"{torch.cuda.get_device_name()}, torch {torch.__version__}"
    name = platform.processor() or platform.machine()
    if "cpu family" in (core := processor()):  # a virtual machine's name may leave the generation out
        name = f"{core['model name']} (family {core['cpu family']}, model {core['model']})"
    vectors = torch.backends.cpu.get_cpu_capability()
    return f"{name}, {vectors}, {torch.get_num_threads()} threads, torch {torch.__version__}"


def print_times(names: list[str]) -> None:
    print("| what | seconds | peak MiB | beside | its seconds | ratio |\n|---|---|---|---|---|---|")
    for name in names:
        rows = resolve_name(f"benchmarks.{PARTS[name]}")
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for row in rows():
                print(row, flush=True)


def main(names: list[str]) -> None:
    known = [*PARTS, *TABLES]
    if unknown := set(names) - set(known):
        sys.exit(f"There is no part {unknown.pop()}; choose from: {' '.join(known)}")
    names = names or known
    if not os.environ.get("TSBENCH_DATA") and (skipped := [name for name in names if name in ON_REAL_DATA]):
        print(f"Skipped, as TSBENCH_DATA is not set: {' '.join(skipped)}")
        names = [name for name in names if name not in skipped]

    share_cores()
    resolve_name("tsbench.hardware:own_the_process")()  # as the command line does
    print(machine(), end="\n\n")
    if timed := [name for name in names if name in PARTS]:
        print_times(timed)
    for name in names:
        for module in TABLES.get(name, ()):
            print()
            resolve_name(f"benchmarks.{module}:run")()


if __name__ == "__main__":
    main(sys.argv[1:])
