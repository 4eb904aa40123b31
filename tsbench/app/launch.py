"""Hands the command line to Hydra, and closes a sweep."""

import os
import secrets
import sys
from collections import Counter
from pathlib import Path
from typing import Any, ClassVar

import hydra
from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from tsbench.app.config.composition import COMMAND_LINE, explained, quoted, use_config_dir
from tsbench.app.console import console
from tsbench.app.job import Job
from tsbench.app.workers import is_lost_worker
from tsbench.errors import UserError
from tsbench.files import read_json


class NoteSweepFolder(Callback):
    """Hydra returns nothing from a sweep, so this is how its folder is learned."""

    started: ClassVar[list[Path]] = []

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        self.started.append(Path(config.hydra.sweep.dir))


@console()
def launch(flags: list[str], overrides: list[str], config_dir: Path | None) -> int:
    if config_dir:
        config_dir = config_dir.resolve()
        use_config_dir(config_dir)
        flags = [*flags, "--config-dir", str(config_dir)]
    overrides = quoted(overrides)
    os.environ[COMMAND_LINE] = "\n".join(overrides)
    job = Job(config_dir, call=secrets.token_hex(8))

    @hydra.main("pkg://tsbench.conf", "config", version_base="1.3")
    def run_job(config: DictConfig) -> float:
        return job(config)

    os.environ["HYDRA_FULL_ERROR"] = "1"  # let errors through, to be explained here
    sys.argv = ["tsbench", *overrides, *flags]
    NoteSweepFolder.started.clear()
    try:
        with explained(overrides, config_dir):
            run_job()
    except KeyboardInterrupt:
        if NoteSweepFolder.started:
            print("Interrupted. The same command resumes the sweep.", file=sys.stderr)
        raise
    except Exception as error:
        if not is_lost_worker(error):
            raise
        close_sweep(NoteSweepFolder.started[0], job.call)
        raise UserError(f"The launcher lost a job. The same command resumes the sweep.\n{error}") from error
    return close_sweep(NoteSweepFolder.started[0], job.call) if NoteSweepFolder.started else 0


def close_sweep(folder: Path, call: str) -> int:
    from tsbench.reporting.report import write_report

    statuses = {path.parent: read_json(path) for path in sorted(folder.glob("*/status.json"))}
    mine = {path: status for path, status in statuses.items() if status["call"] == call}
    counts = Counter(status["state"] for status in mine.values())
    try:
        write_report([folder])
    except UserError as error:
        print(error, file=sys.stderr)
    print(f"\n{counts['done']} done, {counts['skipped']} skipped, {counts['failed']} failed")
    for path, status in mine.items():
        if status["state"] == "failed":
            print(f"  {path}: {status['error']}")
    return int(counts["failed"] > 0)
