"""Device, precision, seeds and the allocator."""

import ctypes
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import StringConstraints
from torch.nn.attention import SDPBackend, sdpa_kernel

from tsbench.errors import UserError
from tsbench.neighbours import give_way_to_neighbours

DeviceName = Literal["auto", "cpu", "cuda", "mps"] | Annotated[str, StringConstraints(pattern=r"^cuda:\d+$")]
PRECISIONS = {"bf16": torch.bfloat16, "fp16": torch.float16}


def choose_device(name: str) -> torch.device:
    """Changes nothing. Plain `cuda` is the process's current GPU, which a launcher or torchrun has chosen."""
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, present in available.items() if present)
    kind, _, number = name.partition(":")
    if not available[kind]:
        raise UserError(f"torch finds no {kind} device here; use trainer.device=auto.")
    if kind != "cuda":
        return torch.device(kind)
    index, gpus = int(number) if number else torch.cuda.current_device(), torch.cuda.device_count()
    if index >= gpus:
        raise UserError(f"There is no {name}: the last GPU here is cuda:{gpus - 1}.")
    return torch.device("cuda", index)


@contextmanager
def reproducibly(device: torch.device) -> Iterator[None]:
    """Within the block the same seed gives the same result. After it, the caller's random numbers go on as before."""
    if device.type != "cuda":
        with torch.random.fork_rng([0] if device.type == "mps" else [], device_type=device.type):
            yield
        return
    was_on, was_lenient = (
        torch.are_deterministic_algorithms_enabled(),
        torch.is_deterministic_algorithms_warn_only_enabled(),
    )
    # Leniently, as torch would otherwise refuse any model with a step that it cannot repeat, such as a cumsum.
    # The fused attention kernels then stay unrepeatable in their backward pass, so the plain one is used.
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with (
            torch.random.fork_rng([device.index]),
            sdpa_kernel(SDPBackend.MATH),
            torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False),  # fp32 means float32
        ):
            yield
    finally:
        torch.use_deterministic_algorithms(was_on, warn_only=was_lenient)


def autocast(device: torch.device, precision: str) -> AbstractContextManager[object]:
    return nullcontext() if precision == "fp32" else torch.autocast(device.type, PRECISIONS[precision])


def seed_everything(*key: int) -> None:
    """Every stage of a run has a key of its own, so a resumed run needs no saved generator state."""
    torch.manual_seed(int(np.random.SeedSequence([len(key), *key]).generate_state(1)[0]))


def own_the_process() -> None:
    """Settings that cannot be taken back, so only the command line makes them."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # repeatable matrix products on a GPU
    keep_freed_memory()
    give_way_to_neighbours()


def keep_freed_memory() -> None:
    """glibc returns large blocks to the system, so each step would page-fault its temporaries afresh."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL("libc.so.6")
        libc.mallopt(mmap_threshold, 2**28)
        libc.mallopt(trim_threshold, 2**31 - 1)


def peak_memory_mib() -> int | None:
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)
