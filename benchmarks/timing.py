"""Stopwatches for calls and commands, and the rows of the table."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

from tsbench.config.composition import compose, to_settings
from tsbench.config.schema import check
from tsbench.runs.parts import Parts


@dataclass
class Row:
    what: str
    seconds: float
    mib: float | None = None
    peer: str = ""
    peer_seconds: float | None = None

    def __str__(self) -> str:
        theirs = f"{self.peer_seconds:.3g} | {self.peer_seconds / self.seconds:.1f}×" if self.peer_seconds else " | "
        return (
            f"| {self.what} | {self.seconds:.3g} | {f'{self.mib:.0f}' if self.mib else ''} | {self.peer} | {theirs} |"
        )


def fastest(call: Callable[[], object], repeats: int, warm_up: bool = True) -> float:
    if warm_up:
        call()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


# A child's peak memory starts at its parent's, so a bare interpreter starts and measures the command.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def command(words: list[str]) -> tuple[float, float]:
    """Seconds and peak MiB of a fresh process."""
    seconds, mib = subprocess.check_output([sys.executable, "-c", MEASURE, *words]).split()
    return float(seconds), float(mib)


def prepared(overrides: str) -> Parts:
    config = compose(overrides.split())
    parts = Parts(check(to_settings(config, config.hydra.runtime.choices)))
    source = parts.source()
    parts.task.prepare(source.read(parts.task.kind, source.fingerprint()))
    return parts
