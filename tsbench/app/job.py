"""What Hydra calls for each job, alone or in a sweep, in this process or in a launcher's worker."""

import gc
import logging
import math
import os
import secrets
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from tsbench.app.config.classes import given
from tsbench.app.config.composition import swept, to_settings, use_config_dir
from tsbench.app.config.schema import Settings, check
from tsbench.app.config.tuning import in_effect
from tsbench.app.console import console, short
from tsbench.app.search import TRIAL
from tsbench.app.workers import is_requeue, share_of_machine
from tsbench.errors import UserError
from tsbench.files import explain
from tsbench.reporting.closing import number, print_scores
from tsbench.scoring.metrics import metric
from tsbench.store.folder import RunFolder

log = logging.getLogger(__name__)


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
    """All that a launcher's worker needs to know of the command."""

    typed: list[str]  # the command's overrides
    config_dir: Path | None
    frame: Any = None
    caller: int | None = None  # the process of a program that called from Python, which must be left as it is
    classes: dict[str, Any] = field(default_factory=dict)  # given in Python, by their `_target_`
    call: str = field(default_factory=secrets.token_hex)  # tells its jobs from earlier ones in the sweep's folder

    def __call__(self, config: DictConfig) -> float:
        """Returns the validation score, which is what a sweeper should optimise."""
        self._prepare_process()
        hydra = HydraConfig.get()
        settings, path = to_settings(config, hydra.runtime.choices), Path(hydra.runtime.output_dir)
        with console():
            if hydra.mode != RunMode.MULTIRUN:
                return self._run_alone(settings, path)
            gc.collect(1)  # frees the last job's model, as the command line collects seldom
            with share_of_machine(hydra.launcher, Path(hydra.sweep.dir)):
                if hydra.job.name == TRIAL:
                    from tsbench.app.search.trial import run_trial

                    run_trial(settings, path, self.frame, hydra.sweeper.prune)
                    return math.nan  # a trial records its score itself
                return self._run_in_sweep(settings, RunFolder(path), hydra.job.num, hydra.overrides.task)

    def _prepare_process(self) -> None:
        from tsbench.hardware import own_the_process

        if os.getpid() != self.caller:
            own_the_process()
        if self.config_dir:
            use_config_dir(self.config_dir)
        given.update(self.classes)

    def _run_alone(self, settings: Settings, path: Path) -> float:
        from tsbench.learning import distributed

        try:
            with distributed.process_group():
                folder = run_alone(settings, path)
                return _objective(folder.read("result")) if distributed.rank() == 0 else math.nan
        except (UserError, OSError) as error:  # Hydra would add a line of its own to an exception
            raise SystemExit(f"tsbench: {explain(error)}") from error

    def _run_in_sweep(self, settings: Settings, folder: RunFolder, position: int, overrides: list[str]) -> float:
        """A failure is recorded and reported at once, and does not reach the launcher, which would stop."""
        from tsbench.app.parts import Parts
        from tsbench.app.run import run
        from tsbench.hardware import reproducibly

        differences = swept(overrides, self.typed)

        def mark(state: str, error: str | None = None) -> None:
            which = {"call": self.call, "number": position, "swept": differences}
            folder.write("status", which | {"state": state, "error": error})

        mark("failed", "It was interrupted or killed.")
        with folder.logging():
            try:
                parts = Parts(check(settings))
                _tell_tuning(settings)
                with reproducibly(parts.device):
                    source = parts.source(self.frame)
                    result, reused = run(parts, source, folder, folder.path.parent.name, ", ".join(differences))
            except (Exception, SystemExit) as error:
                if is_requeue(error):
                    raise
                reason = explain(error)
                log.error("FAILED %s: %s (see its run.log)", folder.path.name, reason)
                log.debug("The traceback:", exc_info=True)
                mark("failed", reason)
                return math.nan
            state, judged = "skipped" if reused else "done", result["validation"]
            log.info("%s %s: validation %s %s", state, folder.path.name, judged["metric"], number(judged["value"]))
        mark(state)
        return _objective(result)


def _objective(result: dict[str, Any]) -> float:
    """The score as it is; but for one with an ideal value, such as a coverage, the distance from that."""
    judge, value = metric(result["validation"]["metric"]), result["validation"]["value"]
    if value is None:
        return math.nan
    return value if judge.best == "highest" else judge.error(value)
