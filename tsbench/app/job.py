"""What Hydra calls for each job, alone or in a sweep, in this process or in a launcher's worker."""

import gc
import logging
import math
import os
import sys
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from tsbench.app.config.composition import swept, to_settings, use_config_dir
from tsbench.app.config.schema import Settings, check
from tsbench.app.config.tuning import in_effect
from tsbench.errors import UserError
from tsbench.reporting.closing import number, print_scores
from tsbench.store.folder import RunFolder

log = logging.getLogger(__name__)


class _Console(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr if record.levelno > logging.INFO else sys.stdout, flush=True)


def log_to_console() -> None:
    logger = logging.getLogger("tsbench")
    if not any(isinstance(handler, _Console) for handler in logger.handlers):
        logger.addHandler(_Console(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR))
        logger.setLevel(logging.INFO)
        logger.propagate = False


def run_alone(settings: Settings, path: Path, frame: Any = None) -> RunFolder:
    from tsbench.app.parts import Parts
    from tsbench.app.run import run
    from tsbench.learning import distributed

    own, folder = path, RunFolder(distributed.on_first_rank(lambda: path))
    try:
        parts = Parts(check(settings))
        source = parts.source(frame)
        folder.path.mkdir(parents=True, exist_ok=True)
        with folder.logging() if distributed.rank() == 0 else nullcontext():
            _tell_tuning(settings)
            result, reused = run(parts, source, folder)
    except KeyboardInterrupt:
        log.warning("Interrupted. To resume, repeat the command with hydra.run.dir=%s", _short(folder.path))
        raise
    finally:
        with suppress(OSError):
            own.rmdir()  # Hydra made it, and a refused run or another rank leaves it empty
    if result:
        print_scores(result)
        print(f"\n{'Finished earlier' if reused else 'Saved'} in {_short(folder.path)}")
    return folder


def _tell_tuning(settings: Settings) -> None:
    if values := in_effect(settings):
        log.info("Tuned for this combination: %s", " ".join(values))


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


@dataclass(frozen=True)
class Job:
    """Returns the validation score, which is what a sweeper should optimise."""

    config_dir: Path | None
    call: str  # tells this command's jobs from those that earlier commands left in the sweep's folder

    def __call__(self, config: DictConfig) -> float:
        log_to_console()
        if self.config_dir:
            use_config_dir(self.config_dir)
        hydra = HydraConfig.get()
        settings, path = to_settings(config, hydra.runtime.choices), Path(hydra.runtime.output_dir)
        if hydra.mode == RunMode.MULTIRUN:
            _share_cores(hydra.launcher)
            return self._run_in_sweep(settings, RunFolder(path), ", ".join(swept(hydra.overrides.task)))
        from tsbench.learning import distributed

        with distributed.process_group():
            try:
                folder = run_alone(settings, path)
            except (UserError, OSError) as error:  # Hydra would add a line of its own to an exception
                raise SystemExit(f"tsbench: {error}") from error
            return folder.read("result")["validation"]["value"] if distributed.rank() == 0 else math.nan

    def _run_in_sweep(self, settings: Settings, folder: RunFolder, name: str) -> float:
        """A failure is recorded and reported at once, and does not reach the launcher, which would stop."""
        from tsbench.app.parts import Parts
        from tsbench.app.run import run

        def mark(state: str, error: str | None = None) -> None:
            folder.write("status", {"call": self.call, "state": state, "error": error})

        gc.collect(1)  # frees the last job's model, as the command line collects seldom
        mark("failed", "It was interrupted or killed.")
        with folder.logging():
            try:
                parts = Parts(check(settings))
                _tell_tuning(settings)
                result, reused = run(parts, parts.source(), folder, folder.path.parent.name, name)
            except (Exception, SystemExit) as error:
                reason = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
                log.error("FAILED %s: %s (see its run.log)", folder.path.name, reason)
                log.debug("The traceback:", exc_info=True)
                mark("failed", reason)
                return math.nan
            state, (metric, value) = "skipped" if reused else "done", result["validation"].values()
            log.info("%s %s: validation %s %s", state, folder.path.name, metric, number(value))
        mark(state)
        return value


def _share_cores(launcher: Any) -> None:
    """Launchers leave each job with one thread or with every core."""
    import torch

    if threads := launcher.get("cpus_per_task"):
        torch.set_num_threads(threads)
    elif workers := launcher.get("n_jobs"):
        import joblib

        torch.set_num_threads(max(1, joblib.cpu_count() // joblib.effective_n_jobs(workers)))
