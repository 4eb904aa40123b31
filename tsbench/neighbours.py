"""Idle threads stop spinning while other programs want the cores.

A spinning thread starts the next operator soonest, which saves a small model a tenth of its time or more. But where a
team mate is queueing for a core, it spins in that one's way. GNU's OpenMP reads its spin count only once. It does,
however, cut the spin short while it has more threads than there are cores (see GOMP_SPINCOUNT in its manual). So a
team that only sleeps is kept for as long as the cores are crowded. The working threads, and so the results, stay
the same.
"""

import ctypes
import os
import re
import threading
import time
from functools import cache
from pathlib import Path

SCHEDULING = Path("/proc/self/schedstat")  # the main thread's nanoseconds on a core, then those in the queue for one
LOOK, YIELD = 0.1, 3.0  # seconds of measuring the queue, and of giving way before measuring again
CROWDED = 0.35  # the share of the time spent queueing; beside lighter work, waking threads costs more than it saves


@cache
def give_way_to_neighbours() -> None:
    """For the rest of the process, unless the user has chosen how threads wait."""
    if SCHEDULING.exists() and not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & os.environ.keys():
        threading.Thread(target=_watch, daemon=True).start()


def _watch() -> None:
    while True:
        if share_queueing() > CROWDED:
            owner = threading.Thread(target=keep_sleeping_team, args=(YIELD,), daemon=True)
            owner.start()
            owner.join()


def share_queueing() -> float:
    queued, started = _nanoseconds_queued(), time.monotonic_ns()
    time.sleep(LOOK)
    return (_nanoseconds_queued() - queued) / (time.monotonic_ns() - started)


def _nanoseconds_queued() -> int:
    return int(SCHEDULING.read_text().split()[1])


def keep_sleeping_team(seconds: float) -> None:
    """A team ends with the thread that started it. torch and scikit-learn each bring their own copy of OpenMP."""
    no_work, size = ctypes.CDLL(None).getpid, len(os.sched_getaffinity(0)) + 1
    for library in set(re.findall(rb"(?m) (/.*/libgomp[-.\w]*)$", Path("/proc/self/maps").read_bytes())):
        ctypes.CDLL(os.fsdecode(library)).GOMP_parallel(no_work, None, size, 0)
    time.sleep(seconds)
