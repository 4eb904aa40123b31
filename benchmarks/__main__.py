"""`make bench`: one Markdown table of times. `make bench ONLY="steps reading"` runs some parts."""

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
    "start": "commands:start",
    "reading": "commands:reading",
    "tasks": "commands:tasks",
    "rows": "commands:rows",
    "sweep": "commands:sweep_and_report",
    "wide": "commands:wide",
}
ON_REAL_DATA = ("recipes", "precision", "neighbours", "job")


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
    from tsbench.hardware import own_the_process

    own_the_process()  # as the command line does
    print("| what | seconds | peak MiB | beside | its seconds | ratio |\n|---|---|---|---|---|---|")
    for name in names:
        if name in ON_REAL_DATA and not os.environ.get("TSBENCH_DATA"):
            print(f"| `{name}` needs TSBENCH_DATA | | | | | |")
            continue
        rows = resolve_name(f"benchmarks.{PARTS[name]}")
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for row in rows():
                print(row, flush=True)


def main(names: list[str]) -> None:
    if unknown := set(names) - set(PARTS):
        sys.exit(f"There is no part {unknown.pop()}; choose from: {' '.join(PARTS)}")
    share_cores()
    print(machine(), end="\n\n")
    print_times(names or list(PARTS))


if __name__ == "__main__":
    main(sys.argv[1:])
