"""Matrix products, by the faster of torch's two libraries for the processor.

torch gives float32 products to MKL, which leaves AVX-512 unused on AMD processors. It gives them to oneDNN,
which is twice as fast there, once they are allowed to round to bfloat16. oneDNN takes up that permission only
on Intel's matrix units (AMX), so on AMD the arithmetic stays float32 throughout.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, cast

import torch
from torch import Tensor

from tsbench.cores import processor

LARGE_PRODUCT = 2**22  # multiplications; below it oneDNN's set-up outweighs its gain


@contextmanager
def through_onednn() -> Iterator[None]:
    settings = cast(Any, torch.backends.mkldnn).matmul
    if settings.fp32_precision != "none":  # the caller's own choice stands
        yield
        return
    settings.fp32_precision = "bf16"
    try:
        yield
    finally:
        settings.fp32_precision = "none"


def onednn_is_exact() -> bool:
    """Whether this torch has the setting, and the products that it then computes keep all 24 bits."""
    identity = torch.eye(256, dtype=torch.float32, device="cpu")
    numbers = torch.full_like(identity, 1 + 2**-23)
    try:
        with through_onednn():
            single, batched = numbers @ identity, numbers.repeat(2, 1, 1) @ identity.repeat(2, 1, 1)
    except (AttributeError, RuntimeError):
        return False
    return bool((single == numbers).all() and (batched == numbers).all())


@cache
def prefers_onednn() -> bool:
    """It goes by the processor and not by a timing, so that a seed always gives the same result."""
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return has_avx512 and processor().get("vendor_id") == "AuthenticAMD" and onednn_is_exact()


def suits_onednn(x: Tensor, multiplications: int) -> bool:
    if multiplications < LARGE_PRODUCT or not x.is_cpu or x.dtype != torch.float32:
        return False
    return not torch.is_autocast_enabled("cpu") and prefers_onednn()


def fast_products(x: Tensor, multiplications: int) -> AbstractContextManager[None]:
    """A context for products of about this size on tensors like x. Autograd's backward pass runs outside it."""
    return through_onednn() if suits_onednn(x, multiplications) else nullcontext()
