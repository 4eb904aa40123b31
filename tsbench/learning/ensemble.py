"""Backtests the candidates of a blend, and weighs them."""

import logging
import time
from collections.abc import Sequence

import numpy as np
import torch

from tsbench.learning import distributed
from tsbench.learning.learners import ClosedForm, Learner, Setup, learner_of_one
from tsbench.learning.lesson import Learned, Lesson
from tsbench.models.estimators.auto import Auto
from tsbench.models.predictor import Predictor
from tsbench.scoring.base import Scorer

log = logging.getLogger(__name__)
SHARPNESS = 10  # with endless windows, a candidate whose error is 10 % higher counts 1.1 ** 10 times less
PRIOR_WINDOWS = 20  # how many windows the prior counts for


class Ensemble(Learner):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup.unrecorded())

    def fit(self, predictor: Predictor, lesson: Lesson) -> Learned:
        blend, leaderboard = _blend_of(predictor), []
        for number, (name, member) in enumerate(blend.candidates(), 1):
            log.info("Backtesting %s (%d of %d).", name, number, len(blend.members))
            started = time.perf_counter()
            epochs = learner_of_one(member, self.setup).fit(member, lesson).best_epoch
            score = self._error(member, lesson, [lesson.val])
            leaderboard.append(
                {"name": name, "score": score, "seconds": time.perf_counter() - started, "epochs": epochs}
            )
        self.review(predictor, lesson, [lesson.val])
        ClosedForm(self.setup).fit(predictor, lesson)
        log.info("%-18s%16s%8s%9s", "candidate", f"validation {lesson.criterion}", "weight", "seconds")
        for row, weight in zip(leaderboard, blend.weights.tolist(), strict=True):
            row["weight"] = weight
            log.info("%-18s%16.4f%8.2f%9.1f", row["name"], row["score"], weight, row["seconds"])
        return Learned(leaderboard=leaderboard)

    def review(self, predictor: Predictor, lesson: Lesson, backtests: Sequence[Scorer]) -> None:
        """The fewer the windows, the nearer the weights stay to the prior."""
        blend = _blend_of(predictor)

        def weigh() -> list[float]:
            errors = np.array([self._error(member, lesson, backtests) for _, member in blend.candidates()]) + 1e-9
            windows = sum(len(part.samples) for part in backtests)
            weights = blend.prior * (errors.min() / errors) ** (SHARPNESS * windows / (windows + PRIOR_WINDOWS))
            return (weights / weights.sum()).tolist()

        blend.weights.copy_(torch.tensor(distributed.on_first_rank(weigh)))

    def refit(self, predictor: Predictor, lesson: Lesson, learned: Learned) -> None:
        blend = _blend_of(predictor)
        for (_, member), weight, row in zip(blend.candidates(), blend.weights, learned.leaderboard, strict=True):
            if weight:
                learner_of_one(member, self.setup).refit(member, lesson, Learned(best_epoch=row["epochs"]))

    def _error(self, member: Predictor, lesson: Lesson, parts: Sequence[Scorer]) -> float:
        errors = [part.score(self.setup.evaluator(member), {})[lesson.criterion] for part in parts]
        return float(np.average(errors, weights=[len(part.samples) for part in parts]))


def learner_for(predictor: Predictor, setup: Setup) -> Learner:
    return Ensemble(setup) if isinstance(predictor.model, Auto) else learner_of_one(predictor, setup)


def _blend_of(predictor: Predictor) -> Auto:
    assert isinstance(predictor.model, Auto)
    return predictor.model
