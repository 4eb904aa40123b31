"""What Hydra calls for each job, alone or in a sweep, in this process or in a launcher's worker."""

import gc
import logging
import math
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
from tsbench.app.console import console, short
from tsbench.app.workers import is_requeue, share_of_machine
from tsbench.errors import UserError
from tsbench.files import explain
from tsbench.reporting.closing import number, print_scores
from tsbench.store.folder import RunFolder

log = logging.getLogger(__name__)


def log_to_console() -> None:
    pass


@console()
def run_alone(settings: Settings, path: Path, frame: Any = None, work: Any = None) -> RunFolder:
    """`work` takes the place of training and testing."""
    from tsbench.app.parts import Parts
    from tsbench.app.run import run, train_and_test
    from tsbench.hardware import reproducibly
    from tsbench.learning import distributed

    own, folder = path, RunFolder(distributed.on_first_rank(lambda: path))
    try:
        parts = Parts(check(settings))
        source = parts.source(frame)
        folder.path.mkdir(parents=True, exist_ok=True)
        with folder.logging() if distributed.rank() == 0 else nullcontext(), reproducibly(parts.device):
            _tell_tuning(settings)
            result, reused = run(parts, source, folder, work=work or train_and_test)
    except KeyboardInterrupt:
        log.warning("Interrupted. To resume, repeat the command with hydra.run.dir=%s", short(folder.path))
        raise
    finally:
        with suppress(OSError):
            own.rmdir()  # Hydra made it, and a refused run or another rank leaves it empty
    if result:
        print_scores(result)
        print(f"\n{'Finished earlier' if reused else 'Saved'} in {short(folder.path)}")
    return folder


def _tell_tuning(settings: Settings) -> None:
    if values := in_effect(settings):
        log.info("Tuned for this combination: %s", " ".join(values))


@dataclass(frozen=True)
class Job:
    """Returns the validation score, which is what a sweeper should optimise."""

    config_dir: Path | None
    call: str  # tells this command's jobs from those that earlier commands left in the sweep's folder

    def __call__(self, config: DictConfig) -> float:
        from tsbench.hardware import own_the_process

        own_the_process()
        if self.config_dir:
            use_config_dir(self.config_dir)
        hydra = HydraConfig.get()
        settings, path = to_settings(config, hydra.runtime.choices), Path(hydra.runtime.output_dir)
        with console():
            if hydra.mode != RunMode.MULTIRUN:
                return self._run_alone(settings, path)
            with share_of_machine(hydra.launcher, path.parent):
                return self._run_in_sweep(settings, RunFolder(path), ", ".join(swept(hydra.overrides.task)))

    def _run_alone(self, settings: Settings, path: Path) -> float:
        from tsbench.learning import distributed

        try:
            with distributed.process_group():
                folder = run_alone(settings, path)
                return folder.read("result")["validation"]["value"] if distributed.rank() == 0 else math.nan
        except (UserError, OSError) as error:  # Hydra would add a line of its own to an exception
            raise SystemExit(f"tsbench: {explain(error)}") from error

    def _run_in_sweep(self, settings: Settings, folder: RunFolder, name: str) -> float:
        """A failure is recorded and reported at once, and does not reach the launcher, which would stop."""
        from tsbench.app.parts import Parts
        from tsbench.app.run import run
        from tsbench.hardware import reproducibly

        def mark(state: str, error: str | None = None) -> None:
            folder.write("status", {"call": self.call, "state": state, "error": error})

        gc.collect(1)  # frees the last job's model, as the command line collects seldom
        mark("failed", "It was interrupted or killed.")
        with folder.logging():
            try:
                parts = Parts(check(settings))
                _tell_tuning(settings)
                with reproducibly(parts.device):
                    result, reused = run(parts, parts.source(), folder, folder.path.parent.name, name)
            except (Exception, SystemExit) as error:
                if is_requeue(error):
                    raise
                reason = explain(error)
                log.error("FAILED %s: %s (see its run.log)", folder.path.name, reason)
                log.debug("The traceback:", exc_info=True)
                mark("failed", reason)
                return math.nan
            state, (metric, value) = "skipped" if reused else "done", result["validation"].values()
            log.info("%s %s: validation %s %s", state, folder.path.name, metric, number(value))
        mark(state)
        return value
