"""`make bench`: one Markdown table of times. `make bench ONLY="steps reading"` runs some parts."""

import platform
import sys
import tempfile
from contextlib import chdir

import torch

from benchmarks import api, commands, epochs, peers, steps

PARTS = {
    "steps": steps.timesnet_steps,
    "test-pass": steps.timesnet_test,
    "transformer": steps.transformer,
    "models": epochs.models,
    "overhead": epochs.overhead,
    "timesnet-peers": peers.timesnet,
    "job": peers.dlinear_job,
    "rocket": peers.rocket,
    "api": api.every_pair,
    "start": commands.start,
    "reading": commands.reading,
    "tasks": commands.tasks,
    "rows": commands.rows,
    "sweep": commands.sweep_and_report,
    "wide": commands.wide,
}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"There is no part {unknown.pop()}; choose from: {' '.join(PARTS)}")
device = torch.cuda.get_device_name() if torch.cuda.is_available() else f"{torch.get_num_threads()} CPU threads"
print(f"{platform.machine()}, {device}, torch {torch.__version__}\n")
print("| what | seconds | peak MiB | beside | its seconds | ratio |\n|---|---|---|---|---|---|")
for name in sys.argv[1:] or PARTS:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for row in PARTS[name]():
            print(row, flush=True)
