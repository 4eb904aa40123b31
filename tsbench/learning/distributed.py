"""Data parallelism under torchrun. In a single process every function here is trivial."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch import distributed as dist

from tsbench.errors import UserError

T = TypeVar("T")


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def world_size() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


@contextmanager
def process_group() -> Iterator[None]:
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        yield
        return
    backend = "gloo"
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        if dist.is_nccl_available():  # not on Windows or Jetson, where gloo carries GPU tensors too
            backend = "cpu:gloo,cuda:nccl"
    dist.init_process_group(backend, timeout=timedelta(hours=6))  # the others wait while the first evaluates
    try:
        yield
    finally:
        dist.destroy_process_group()


def on_first_rank(work: Callable[[], T]) -> T:
    """Do the work once, and give every rank its value or its complaint."""
    if world_size() == 1:
        return work()
    outcome: list[Any] = [None]
    if rank() == 0:
        try:
            outcome[0] = work()
        except UserError as error:
            outcome[0] = error
    dist.broadcast_object_list(outcome, device=torch.device("cpu"))
    if isinstance(outcome[0], UserError):
        raise outcome[0]
    return outcome[0]


def replicate(module: nn.Module) -> nn.Module:
    if world_size() == 1:
        return module
    return nn.parallel.DistributedDataParallel(module, find_unused_parameters=True)


def without_exchange(replica: nn.Module) -> AbstractContextManager[object]:
    """Gradients stay on their rank, until the next backward pass outside the block."""
    return replica.no_sync() if isinstance(replica, nn.parallel.DistributedDataParallel) else nullcontext()


def my_share(rows: Tensor) -> tuple[Tensor, float]:
    """This rank's part of a batch, and the weight that makes the ranks' mean loss the whole batch's."""
    if world_size() == 1:
        return rows, 1
    mine = rows[rank() :: world_size()]
    return mine if len(mine) else rows[:1], len(mine) * world_size() / len(rows)


def mean_over_ranks(value: Tensor) -> float:
    total = value.detach().to("cpu", copy=True)
    if world_size() > 1:
        dist.all_reduce(total)
    return float(total) / world_size()
