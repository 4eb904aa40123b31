"""The processor, and the command line's share of its cores.

Only the standard library is imported here, as OpenMP and OpenBLAS read their settings when they load.
"""

import math
import os
from pathlib import Path

CPU_INFO = Path("/proc/cpuinfo")
OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")

# An idle thread spins before it sleeps: for many milliseconds by default, holding a core that its
# team mates or another program are waiting for. neighbours.py sees to GNU's OpenMP, which torch uses on Linux.
BRIEF_SPIN = {
    "KMP_BLOCKTIME": "1",  # LLVM's and Intel's OpenMP, in milliseconds
    "OPENBLAS_THREAD_TIMEOUT": "18",  # 2**18 cycles
}


def share_cores() -> None:
    """Call it before torch, numpy or scikit-learn is imported. What the user has set is left alone."""
    if "OMP_WAIT_POLICY" not in os.environ:
        for name, value in BRIEF_SPIN.items():
            os.environ.setdefault(name, value)
    quota = cpu_quota()
    if quota is not None and quota < len(os.sched_getaffinity(0)):
        os.environ.setdefault("OMP_NUM_THREADS", str(math.ceil(quota)))


def cpu_quota() -> float | None:
    """How many cores' worth of time a container or service is given: the least over its control groups."""
    quotas = []
    for line in _read(OWN_CGROUPS).splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):  # version 2 names none
            continue
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = CGROUPS / controllers / level
            limit = _read(folder / "cpu.max") or _read(folder / "cpu.cfs_quota_us") + _read(
                folder / "cpu.cfs_period_us"
            )
            match limit.split():
                case [time, period] if time.isdigit():  # no limit is "max", or -1 in version 1
                    quotas.append(int(time) / int(period))
    return min(quotas, default=None)


def processor() -> dict[str, str]:
    """What Linux says of the first core, such as its "vendor_id" and "model name". Empty on other systems."""
    first_core = _read(CPU_INFO).partition("\n\n")[0]
    fields = (line.partition(":") for line in first_core.splitlines())
    return {name.strip(): value.strip() for name, _, value in fields}


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
