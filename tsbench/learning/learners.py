"""Learners fit a predictor to a lesson: in closed form, or by gradient steps after that."""

import copy
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor
from torch.optim.lr_scheduler import LRScheduler

from tsbench.errors import UserError, suggest
from tsbench.hardware import seed_everything
from tsbench.learning import distributed
from tsbench.learning.checkpoints import Checkpoints
from tsbench.learning.lesson import Learned, Lesson
from tsbench.learning.trainer import Options, Trainer
from tsbench.learning.trainer import Record as Epoch
from tsbench.models.assemble import plain
from tsbench.models.base import Estimator
from tsbench.models.predictor import Network, Predictor
from tsbench.scoring.base import Calibration, Record, Scorer
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.metrics import Scores, as_error
from tsbench.scoring.own_metrics import OwnMetrics, own_scores
from tsbench.spec import Fitting, Inputs, Spec

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    """How to learn, whatever the problem."""

    options: Options
    make_optimizer: partial[torch.optim.Optimizer]
    make_scheduler: Callable[..., LRScheduler]
    seed: int
    device: torch.device
    own_metrics: OwnMetrics = field(default_factory=dict)
    checkpoints: Checkpoints | None = None  # None keeps the best weights in memory, and nothing to resume from
    on_epoch: Callable[[list[Epoch]], None] | None = None  # gets the history so far

    def unrecorded(self) -> Self:
        return replace(self, checkpoints=None, on_epoch=None)

    def evaluator(self, predictor: Predictor) -> Evaluator:
        return Evaluator(predictor.to(self.device), self.device, self.options.eval_batch_size, self.options.precision)

    def scores(
        self, scorer: Scorer, predictor: Predictor, calibration: Calibration, record: Record | None = None
    ) -> Scores:
        """The task's, and the user's own."""
        evaluate = self.evaluator(predictor)
        return scorer.score(evaluate, calibration, record) | own_scores(self.own_metrics, scorer, evaluate, calibration)

    def trainer(self, predictor: Predictor, lesson: Lesson) -> Trainer:
        samples, checkpoints = lesson.train.to(self.device), self.checkpoints or _BestInMemory()
        try:
            return Trainer(
                self.options, predictor, samples, self.make_optimizer, self.make_scheduler, checkpoints, self.seed
            )
        except ValueError as error:  # torch checks the optimizer's arguments itself
            raise UserError(f"The optimizer's settings are refused: {error}.") from error


class Learner(ABC):
    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @abstractmethod
    def fit(self, predictor: Predictor, lesson: Lesson) -> Learned:
        """Leaves the predictor with the weights that validation chose."""

    @abstractmethod
    def refit(self, predictor: Predictor, lesson: Lesson, learned: Learned) -> None:
        """Fit to more rows without choosing again. The predictor is new, but has the fitted one's buffers."""

    def review(self, predictor: Predictor, lesson: Lesson, backtests: Sequence[Scorer]) -> None:  # noqa: B027
        """Learn from the errors on all held-out parts, once the test is over."""


class ClosedForm(Learner):
    def fit(self, predictor: Predictor, lesson: Lesson) -> Learned:
        self._fit(predictor, lesson, again=False)
        return Learned()

    def refit(self, predictor: Predictor, lesson: Lesson, learned: Learned) -> None:
        self._fit(predictor, lesson, again=True)

    @torch.no_grad()
    def _fit(self, predictor: Predictor, lesson: Lesson, again: bool) -> None:
        def error(function: Callable[[Inputs], Tensor]) -> float:
            scores = lesson.val.score(self.setup.evaluator(plain(_Function(lesson.spec, function))), {})
            return as_error(lesson.criterion, scores[lesson.criterion])

        seed_everything(self.setup.seed, 0)
        train, val = lesson.train.to(self.setup.device), lesson.val.samples.to(self.setup.device)
        predictor.eval().fit(Fitting(train, val, error, lesson.history), again)


class Gradient(ClosedForm):
    def fit(self, predictor: Predictor, lesson: Lesson) -> Learned:
        saved = self.setup.checkpoints
        resuming = distributed.on_first_rank(lambda: saved is not None and saved.path("last").exists())
        if not resuming:
            super().fit(predictor, lesson)
        trainer = self.setup.trainer(predictor, lesson)
        if resuming:
            trainer.resume()
        progress = trainer.fit(partial(self._validate, lesson), self.setup.on_epoch or (lambda history: None))
        if distributed.rank() == 0:
            predictor.load_state_dict(trainer.checkpoints.load("best"))
        return Learned(progress.best_epoch, progress.history)

    def refit(self, predictor: Predictor, lesson: Lesson, learned: Learned) -> None:
        super().refit(predictor, lesson, learned)
        trainer = self.setup.unrecorded().trainer(predictor, lesson)
        trainer.repeat(learned.best_epoch)
        predictor.load_state_dict(trainer.candidate.state_dict())

    def _validate(self, lesson: Lesson, candidate: Predictor) -> tuple[float, Epoch]:
        chosen, plainly = self.setup.options.monitor, replace(self.setup.evaluator(candidate), sampling=False)
        evaluate = replace(plainly, sampling=chosen is not None, measures_loss=True)
        scores = lesson.val.score(evaluate, {}) | {"loss": evaluate.loss}
        if chosen in self.setup.own_metrics:
            scores |= own_scores(self.setup.own_metrics, lesson.val, plainly, {})
        record = {f"val_{name}": value for name, value in scores.items()}
        for curve, scorer in lesson.watched.items():
            record |= {f"{curve}_{name}": value for name, value in scorer.score(plainly, {}).items()}
        monitor = chosen or lesson.monitor
        return as_error(monitor, pick_score(scores, monitor)), record


def learner_of_one(predictor: Predictor, setup: Setup) -> Learner:
    return Gradient(setup) if isinstance(predictor, Network) else ClosedForm(setup)


def pick_score(scores: Scores, name: str) -> float:
    if name not in scores:
        raise UserError(f"This task and head have no score '{name}' for trainer.monitor. {suggest(name, scores)}")
    return scores[name]


def hand_over_choices(fitted: Predictor, new: Predictor) -> None:
    """What a model chose on validation is in its buffers. Its trained weights stay behind."""
    weights = dict(fitted.named_parameters(remove_duplicate=False))
    new.load_state_dict({name: x for name, x in fitted.state_dict().items() if name not in weights}, strict=False)


class _Function(Estimator):
    """A function of the inputs, dressed so that it can be scored."""

    def __init__(self, spec: Spec, function: Callable[[Inputs], Tensor]) -> None:
        super().__init__(spec)
        self.function = function

    def forward(self, inputs: Inputs) -> Tensor:
        return self.function(inputs)


class _BestInMemory(Checkpoints):
    def __init__(self) -> None:
        super().__init__(Path())
        self.best: dict[str, Any] = {}

    def save(self, name: str | int, state: dict[str, Any]) -> None:
        if name == "best":
            self.best = copy.deepcopy(state)

    def load(self, name: str | int) -> dict[str, Any]:
        return self.best
