"""What a job needs to know of the launcher that started it."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from omegaconf import DictConfig


@contextmanager
def share_of_machine(launcher: DictConfig, sweep: Path) -> Iterator[None]:
    """Left to the launchers, each job would have one thread or every core, and all would have the first GPU."""
    import torch

    threads = torch.get_num_threads()
    if launcher.get("cpus_per_task"):
        torch.set_num_threads(launcher.cpus_per_task)
    elif launcher.get("n_jobs"):
        import joblib

        torch.set_num_threads(max(1, joblib.cpu_count() // joblib.effective_n_jobs(launcher.n_jobs)))
    try:
        if launcher.get("n_jobs") and torch.cuda.device_count() > 1:
            with _first_free_seat(sweep) as seat, torch.cuda.device(seat % torch.cuda.device_count()):
                yield
        else:
            yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def _first_free_seat(sweep: Path) -> Iterator[int]:
    """The lowest number that no running job of the sweep holds."""
    for seat in count():
        lock = FileLock(sweep / ".seats" / str(seat), timeout=0)
        try:
            lock.acquire()
        except Timeout:
            continue
        try:
            yield seat
        finally:
            lock.release()
        return


def is_requeue(error: BaseException) -> bool:
    """submitit requeues a job by calling `sys.exit` from a signal handler. A model's own `sys.exit` is a failure."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return isinstance(error, SystemExit) and frame.f_globals["__name__"].startswith("submitit.")


def is_lost_worker(error: BaseException) -> bool:
    """Whether a launcher is saying that a job's process died, or could not be started."""
    return type(error).__module__.partition(".")[0] in ("submitit", "joblib")
