"""Device, precision, seeds and the allocator."""

import ctypes
import os
import platform
import sys
from contextlib import AbstractContextManager, nullcontext

import numpy as np
import torch

from tsbench.errors import UserError

PRECISIONS = {"bf16": torch.bfloat16, "fp16": torch.float16}


def choose_device(name: str) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, present in available.items() if present)
    if not available[name]:
        raise UserError(f"torch finds no {name} device here; use trainer.device=auto.")
    if name != "cuda":
        return torch.device(name)
    # Same seed, same result; and fp32 means float32, not TF32.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.backends.cudnn.allow_tf32 = False
    torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("cuda", torch.cuda.current_device())


def autocast(device: torch.device, precision: str) -> AbstractContextManager[object]:
    return nullcontext() if precision == "fp32" else torch.autocast(device.type, PRECISIONS[precision])


def seed_everything(*key: int) -> None:
    """Every stage of a run has a key of its own, so a resumed run needs no saved generator state."""
    torch.manual_seed(int(np.random.SeedSequence([len(key), *key]).generate_state(1)[0]))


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
