"""tsbench beside other libraries, at equal sizes, batches and threads. `make bench-peers` installs them."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import torch

from benchmarks.commands import ETTH1_SHAPE, tsbench
from benchmarks.steps import our_step
from benchmarks.timing import Row, command, fastest, prepared
from tsbench.runs.fitting import fit_closed_form

PEER = [str(Path(__file__).parents[1] / ".venv-peers/bin/python"), str(Path(__file__).with_name("peer_side.py"))]
# Each model's default sizes here are the ones that peer_side.py gives its counterpart.
MODELS = ("timesnet", "dlinear", "patchtst", "itransformer", "timemixer", "timexer", "nbeats")


def compare() -> Iterator[Row]:
    if not Path(PEER[0]).exists():
        print("The peers are not installed; `make bench-peers` adds them.", file=sys.stderr)
        return
    subprocess.run([*PEER, "steps"], check=True, capture_output=True)
    theirs = json.loads(Path("peers.json").read_text())
    for name in MODELS:
        parts = prepared(f"{ETTH1_SHAPE} model={name} trainer.batch_size=32")
        ours = fastest(our_step(parts, parts.predictor(parts.task.spec)), 10)
        yield Row(f"{name} step, 32 windows × 7 channels", ours, None, "neuralforecast", theirs[name])
    job = f"{ETTH1_SHAPE} model=dlinear trainer.epochs=4 trainer.patience=null"
    yield Row("A whole DLinear job, 1,236 steps", *tsbench(job), "neuralforecast", command([*PEER, "job"])[0])
    parts = prepared("task=classification dataset.rows=15000 model=rocket model.features=10000")
    rocket = parts.predictor(parts.task.spec)
    with torch.no_grad():
        ours = fastest(lambda: fit_closed_form(parts, rocket, "train_and_val"), 1)
    yield Row("Rocket fit, 1,000 cases, 10,000 features", ours, None, "aeon's MiniRocket", theirs["rocket"])
