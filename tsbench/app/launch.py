"""Hands a command to Hydra, and closes a sweep."""

import os
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import hydra
from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from tsbench.app.config.composition import (
    explained,
    name_jobs_after,
    own_hydra,
    quoted,
    search_path,
    use_config_dir,
)
from tsbench.app.config.recipes import with_best_recipe
from tsbench.app.console import console
from tsbench.app.job import Job
from tsbench.app.workers import is_lost_worker
from tsbench.errors import UserError
from tsbench.files import read_json

Statuses = dict[Path, dict[str, Any]]  # of a command's jobs, by their folders


class NoteSweepFolder(Callback):
    """Hydra returns nothing from a sweep, so this is how its folder is learned."""

    started: ClassVar[list[Path]] = []

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        self.started.append(Path(config.hydra.sweep.dir))


@console()
def launch(flags: list[str], overrides: list[str], config_dir: Path | None) -> int:
    """For the command line: one run, a sweep, or what one of Hydra's flags asks for."""
    if config_dir:
        config_dir = config_dir.resolve()
        use_config_dir(config_dir)
    job = Job(with_best_recipe(quoted(overrides), config_dir), config_dir)
    statuses = _carry_out(job, partial(_start_command, job, flags))
    return int(any(status["state"] == "failed" for status in statuses.values()))


@console()
def launch_sweep(job: Job) -> Statuses:
    """For Python, whose caller may be using Hydra and `sys.argv` itself."""
    return _carry_out(job, partial(_start_sweep, job))


def _start_command(job: Job, flags: list[str]) -> None:
    if set(flags) <= {"--multirun"} and _asks_for_search(job):
        _start_search(job)
        return
    os.environ["HYDRA_FULL_ERROR"] = "1"  # let errors through, to be explained here
    sys.argv = ["tsbench", *job.typed, *flags]
    if job.config_dir:
        sys.argv += ["--config-dir", str(job.config_dir)]
    hydra.main("pkg://tsbench.conf", "config", version_base="1.3")(job)()


def _start_sweep(job: Job) -> None:
    if _asks_for_search(job):
        _start_search(job)
        return
    with own_hydra() as ours:
        ours.multirun("config", job, _as_sweep(job), with_log_configuration=False)


def _as_sweep(job: Job) -> list[str]:
    return [*search_path(job.config_dir), *job.typed, "hydra.mode=MULTIRUN"]


def _asks_for_search(job: Job) -> bool:
    """By an override, or by an experiment of the user's own."""
    if job.config_dir is None:
        return "hydra/sweeper=search" in job.typed
    with own_hydra() as ours:
        config = ours.compose_config("config", _as_sweep(job), RunMode.MULTIRUN)
    return config.hydra.runtime.choices["hydra/sweeper"] == "search"


def _start_search(job: Job) -> None:
    """What Hydra's `multirun` does, with our sweeper."""
    from tsbench.app.search.searcher import Searcher

    with own_hydra() as ours:
        config = ours.compose_config("config", _as_sweep(job), RunMode.MULTIRUN)
        callbacks = Callbacks(config)
        callbacks.on_multirun_start(config=config, config_name="config")
        launcher = Plugins.instance().instantiate_launcher(HydraContext(ours.config_loader, callbacks), job, config)
        Searcher(config, job.frame, ours.config_loader, launcher).search()
        callbacks.on_multirun_end(config=config, config_name="config")


def _carry_out(job: Job, start: Callable[[], object]) -> Statuses:
    name_jobs_after(job.typed)
    NoteSweepFolder.started.clear()
    try:
        with explained(job.typed, job.config_dir):
            start()
    except KeyboardInterrupt:
        if NoteSweepFolder.started:
            print("Interrupted. The same command resumes the sweep.", file=sys.stderr)
        raise
    except Exception as error:
        if not is_lost_worker(error):
            raise
        _close_sweep(NoteSweepFolder.started[0], job.call)
        raise UserError(f"The launcher lost a job. The same command resumes the sweep.\n{error}") from error
    return _close_sweep(NoteSweepFolder.started[0], job.call) if NoteSweepFolder.started else {}


def _close_sweep(folder: Path, call: str) -> Statuses:
    from tsbench.reporting.report import write_report

    statuses = {path.parent: read_json(path) for path in sorted(folder.glob("*/status.json"))}
    mine = {path: status for path, status in statuses.items() if status.get("call") == call}
    counts = Counter(status["state"] for status in mine.values())
    try:
        write_report([folder])
    except UserError as error:
        print(error, file=sys.stderr)
    print(f"\n{counts['done']} done, {counts['skipped']} skipped, {counts['failed']} failed")
    for path, status in mine.items():
        if status["state"] == "failed":
            print(f"  {path}: {status['error']}")
    return mine
