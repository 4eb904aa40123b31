"""One trial of a search: a run that ends at validation."""

import logging
import math
import shutil
import time
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.trial import TrialState

from tsbench.app.config.schema import Settings, check
from tsbench.app.parts import Parts
from tsbench.app.run import Bench, fit, judgement, validate
from tsbench.app.search.space import as_overrides
from tsbench.app.search.study import Study, quiet_optuna
from tsbench.app.workers import is_requeue
from tsbench.errors import UserError
from tsbench.files import explain
from tsbench.hardware import reproducibly
from tsbench.learning.loggers import Logger
from tsbench.reporting.closing import number
from tsbench.scoring.metrics import as_error
from tsbench.store.folder import RunFolder

log = logging.getLogger(__name__)


class _Referee(Logger):
    """Tells Optuna of each epoch, and stops a trial that falls behind."""

    def __init__(self, trial: optuna.Trial, metrics: list[str], last_epoch: int, prune: bool, logger: Logger) -> None:
        self.trial, self.metrics, self.last_epoch, self.prune, self.logger = trial, metrics, last_epoch, prune, logger

    def epoch(self, record: dict[str, float]) -> None:
        self.logger.epoch(record)
        metric = next(name for name in self.metrics if f"val_{name}" in record)
        earlier = self.trial.user_attrs.get("value", record[f"val_{metric}"])
        best = min(earlier, record[f"val_{metric}"], key=lambda value: as_error(metric, value))
        self.trial.set_user_attr("value", best)
        self.trial.report(as_error(metric, best), int(record["epoch"]))
        if self.prune and record["epoch"] < self.last_epoch and self.trial.should_prune():
            raise optuna.TrialPruned(f"pruned after epoch {record['epoch']} at validation {metric} {number(best)}")


@quiet_optuna()
def run_trial(settings: Settings, path: Path, frame: Any, prune: bool) -> None:
    """Records its own outcome, so that none is lost if the command that launched it has been killed."""
    study, trial_number = Study.of_trial(path)
    folder = RunFolder(path)
    with FileLock(path / ".lock"), folder.logging():  # waits for a killed command's worker, if it is still at it
        if study.trials()[trial_number].state != TrialState.RUNNING:
            return
        trial, started = study.reopen(trial_number), time.perf_counter()
        log.info("Trial %d: %s", trial_number, " ".join(as_overrides(trial.params)))
        try:
            try:
                metric, value = _score(settings, folder, frame, trial, prune)
            finally:
                trial.set_user_attr("seconds", trial.user_attrs.get("seconds", 0) + time.perf_counter() - started)
        except optuna.TrialPruned as verdict:
            study.prune(trial)
            log.info("Trial %d: %s", trial_number, verdict)
        except (Exception, SystemExit) as error:
            if is_requeue(error):
                raise
            study.fail(trial, explain(error))
            log.error("Trial %d FAILED: %s", trial_number, explain(error))
            log.debug("The traceback:", exc_info=True)
        else:
            study.complete(trial, metric, value)
            log.info("Trial %d: validation %s %s", trial_number, metric, number(value))
    shutil.rmtree(path / "checkpoints", ignore_errors=True)  # they served only to resume this trial


def _score(settings: Settings, folder: RunFolder, frame: Any, trial: optuna.Trial, prune: bool) -> tuple[str, float]:
    parts = Parts(check(settings))
    source = parts.source(frame)
    fingerprint = source.fingerprint()
    problem = parts.task.pose(parts.read(source, fingerprint))
    logger: Logger = parts.make("logger")()
    # An epoch's record may lack the score that compares runs, if that one is slow to compute.
    metrics = [parts.options.monitor or problem.lesson.criterion, problem.lesson.monitor]
    bench = Bench(parts, source, fingerprint, folder, _Referee(trial, metrics, parts.options.epochs, prune, logger))
    with logger.running(folder.path, f"trial {trial.number}", settings["sweep"], settings), reproducibly(parts.device):
        try:
            predictor, _ = fit(bench, problem)
        except optuna.TrialPruned:
            logger.close(failed=False)
            raise
        _, scores = validate(parts, problem, predictor)
    metric, value = judgement(parts, problem, scores).values()
    if not math.isfinite(value):
        raise UserError(f"The validation {metric} is {value}.")
    return metric, value
