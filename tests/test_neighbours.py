"""The sleeping team that cuts OpenMP's spin short comes and goes with the queue for cores."""

import os
import subprocess
import sys

import pytest

from tsbench import neighbours

pytestmark = pytest.mark.skipif(not neighbours.SCHEDULING.exists(), reason="only Linux reports the queue for cores")

PROGRAM = """
import os, sys, time
from tsbench import neighbours
import torch

def threads():
    return len(os.listdir("/proc/self/task"))

def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)

def product():
    torch.manual_seed(0)
    return (torch.randn(300, 3000) @ torch.randn(3000, 300)).sum()

alone, before, share = product(), threads(), 1.0
neighbours.YIELD = 0.2
neighbours.share_queueing = lambda: time.sleep(0.001) or share
neighbours.give_way_to_neighbours()
if "GOMP_SPINCOUNT" in sys.argv:
    assert threads() == before
    sys.exit()
wait_until(lambda: threads() >= before + 2 + len(os.sched_getaffinity(0)))
assert product() == alone
share = 0.0
wait_until(lambda: threads() == before + 1)
"""


@pytest.mark.parametrize("chosen", [{}, {"GOMP_SPINCOUNT": "7"}])
def test_a_team_larger_than_the_machine_is_kept_only_while_it_is_crowded(chosen):
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    subprocess.run([sys.executable, "-c", PROGRAM, *chosen], env=environment | chosen, check=True)


def test_a_busy_neighbour_on_the_same_core_shows_in_the_queue():
    program = """
import os, subprocess, sys
from concurrent.futures import ThreadPoolExecutor
from tsbench import neighbours
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
neighbours.LOOK = 0.3
assert neighbours.share_queueing() < neighbours.CROWDED  # a thread that sleeps does not queue
with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy, ThreadPoolExecutor() as pool:
    share = pool.submit(neighbours.share_queueing)
    while not share.done():
        pass
    busy.kill()
assert share.result() > neighbours.CROWDED
"""
    subprocess.run([sys.executable, "-c", program], check=True)
