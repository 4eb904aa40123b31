"""Fits a predictor on a task's training and validation samples. Test samples stay out, unless the
published protocol has the task watch them."""

import logging
from collections.abc import Callable

import torch
from torch import Tensor

from tsbench.app.parts import Parts
from tsbench.errors import UserError, suggest
from tsbench.hardware import seed_everything
from tsbench.learning import distributed
from tsbench.learning.checkpoints import Checkpoints
from tsbench.learning.loggers import Logger
from tsbench.learning.trainer import Progress, Record, Trainer
from tsbench.models.base import Estimator
from tsbench.models.predictor import Network, Predictor
from tsbench.reporting.closing import number
from tsbench.scoring.metrics import Scores, as_error
from tsbench.spec import Fitting, Inputs, Spec
from tsbench.store.folder import RunFolder

log = logging.getLogger(__name__)


class Candidate(Estimator):
    """A function of the inputs, dressed so that a task can score it."""

    def __init__(self, spec: Spec, function: Callable[[Inputs], Tensor]) -> None:
        super().__init__(spec)
        self.function = function

    def forward(self, inputs: Inputs) -> Tensor:
        return self.function(inputs)


def pick_score(scores: Scores, metric: str) -> float:
    if metric not in scores:
        raise UserError(f"This task and head have no score '{metric}' for trainer.monitor. {suggest(metric, scores)}")
    return scores[metric]


@torch.no_grad()
def fit_closed_form(parts: Parts, predictor: Predictor, split: str = "train") -> None:
    task = parts.task

    def error(function: Callable[[Inputs], Tensor]) -> float:
        scores = task.score(parts.evaluator(Candidate(task.spec, function)), "val")
        return as_error(task.criterion, scores[task.criterion])

    seed_everything(parts.settings["seed"], 0)
    predictor.eval().fit(Fitting(task.samples[split].to(parts.device), task.samples["val"].to(parts.device), error))


def make_trainer(parts: Parts, predictor: Predictor, checkpoints: Checkpoints) -> Trainer:
    samples, seed = parts.task.samples["train"].to(parts.device), parts.settings["seed"]
    try:
        return Trainer(
            parts.options,
            predictor,
            samples,
            parts.make("optimizer"),
            parts.make("scheduler"),
            checkpoints,
            seed,
        )
    except ValueError as error:  # torch checks the optimizer's arguments itself
        raise UserError(f"The optimizer's settings are refused: {error}.") from error


def fit(parts: Parts, predictor: Predictor, folder: RunFolder, logger: Logger) -> Progress:
    """Leaves the predictor with the weights that validation chose."""
    checkpoints = Checkpoints(folder.path / "checkpoints")
    resuming = distributed.on_first_rank(checkpoints.path("last").exists)
    if not resuming:
        fit_closed_form(parts, predictor)
    if not isinstance(predictor, Network):
        return Progress()
    monitor = parts.options.monitor or parts.task.monitor()

    def validate(candidate: Predictor) -> tuple[float, Record]:
        evaluate = parts.evaluator(candidate, sampling=parts.options.monitor is not None, measures_loss=True)
        scores = parts.task.score(evaluate, "val") | {"loss": evaluate.loss}
        record = {f"val_{name}": value for name, value in scores.items()}
        for curve, split in parts.task.watched().items():
            watched = parts.task.score(parts.evaluator(candidate, sampling=False), split)
            record |= {f"{curve}_{name}": value for name, value in watched.items()}
        return as_error(monitor, pick_score(scores, monitor)), record

    def report(history: list[Record]) -> None:
        last = history[-1]
        folder.write("history", history)
        logger.epoch(last)
        loss, score = number(last["train_loss"]), number(last[f"val_{monitor}"])
        log.info(
            "epoch %2d  loss %s  validation %s %s  %.1f s",
            last["epoch"],
            loss,
            monitor,
            score,
            last["seconds"],
        )

    trainer = make_trainer(parts, predictor, checkpoints)
    if resuming:
        trainer.resume()
    progress = trainer.fit(validate, report)
    if distributed.rank() == 0:
        folder.write("history", progress.history)
        predictor.load_state_dict(checkpoints.load("best"))
    return progress
