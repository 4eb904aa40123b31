"""Stopwatches for calls and commands, and the rows of the table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from tsbench.app.config.composition import compose, to_settings
from tsbench.app.config.schema import Settings, check
from tsbench.app.parts import Parts
from tsbench.cores import BRIEF_SPIN
from tsbench.learning.trainer import Trainer
from tsbench.models.predictor import Predictor

PRODUCTS = {
    "aten::mm",
    "aten::addmm",
    "aten::bmm",
    "aten::baddbmm",
    "aten::mkldnn_convolution",
}


@dataclass
class Row:
    what: str
    seconds: float | tuple[float, ...]
    mib: float | None = None
    peer: str = ""
    peer_seconds: float | None = None

    def __str__(self) -> str:
        ours = "; ".join(f"{seconds:.3g}" for seconds in np.atleast_1d(self.seconds))
        mib = f"{self.mib:.0f}" if self.mib else ""
        theirs = ratio = ""
        if self.peer_seconds:
            theirs, ratio = f"{self.peer_seconds:.3g}", f"{self.peer_seconds / self.seconds:.1f}×"
        return f"| {self.what} | {ours} | {mib} | {self.peer} | {theirs} | {ratio} |"


def fastest(call: Callable[[], object], repeats: int, warm_up: bool = True) -> float:
    if warm_up:
        call()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def race(ours: Callable[[], object], theirs: Callable[[], object], rounds: int) -> tuple[float, float]:
    """The fastest time of each. They take turns, so that a slow spell of the machine hits both."""
    ours()
    theirs()
    times = [[fastest(call, 1, warm_up=False) for call in (ours, theirs)] for _ in range(rounds)]
    return tuple(np.min(times, 0))


def share_in(call: Callable[[], object]) -> str:
    """How much of a call's time a profile finds in matrix products and convolutions."""
    with torch.profiler.profile() as profile:
        seconds = fastest(call, 1, warm_up=False)
    events = (event for event in profile.key_averages() if event.key in PRODUCTS)
    microseconds = sum(event.self_device_time_total or event.self_cpu_time_total for event in events)
    return f"{microseconds / 1e6 / seconds:.0%}"


# A child's peak memory starts at its parent's, so a bare interpreter starts and measures the command.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
if done.returncode:
    sys.exit(done.stderr)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def command(words: list[str]) -> tuple[float, float]:
    """Seconds and peak MiB of a fresh process."""
    # Other libraries run with OpenMP's own settings. tsbench's command line makes these for itself.
    environment = {name: value for name, value in os.environ.items() if BRIEF_SPIN.get(name) != value}
    seconds, mib = subprocess.check_output([sys.executable, "-c", MEASURE, *words], env=environment).split()
    return float(seconds), float(mib)


class Prepared(Parts):
    """A run's parts, with its data read and its problem posed."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        source = self.source()
        self.problem = self.task.pose(self.read(source, source.fingerprint()))
        lesson = self.problem.lesson
        self.spec = lesson.spec
        self.samples = {"train": lesson.train, "val": lesson.val.samples, "test": self.problem.test.samples}

    def trainer(self, model: Predictor) -> Trainer:
        return self.setup.trainer(model.to(self.device), self.problem.lesson)


def prepared(overrides: str) -> Prepared:
    config = compose(overrides.split())
    return Prepared(check(to_settings(config, config.hydra.runtime.choices)))


def short_trainer(parts: Prepared, steps: int) -> Trainer:
    """Its epoch is this many steps long."""
    windows = parts.samples["train"]
    windows.origins = windows.origins[: steps * parts.options.batch_size]
    return parts.trainer(parts.predictor(parts.spec))
