"""Backtests the candidates of a blend, and weighs them."""

import logging
import math
import time
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, cast

import numpy as np

from tsbench.errors import UserError
from tsbench.learning import distributed
from tsbench.learning.learners import ClosedForm, Learner, Setup, learner_of_one
from tsbench.learning.lesson import Learned, Lesson
from tsbench.learning.weights import Backtest, blend_weights
from tsbench.models.estimators.auto import Auto
from tsbench.models.predictor import Predictor
from tsbench.scoring.base import Scorer
from tsbench.scoring.forecast import ForecastScorer

log = logging.getLogger(__name__)


class Ensemble(Learner):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup.unrecorded())

    def fit(self, predictor: Predictor, lesson: Lesson) -> Learned:
        blend, leaderboard = _blend_of(predictor), []
        assert lesson.history is not None
        members = blend.suited_to(int(lesson.history.lengths.max()))
        for number, (name, member) in enumerate(members.items(), 1):
            log.info("Backtesting %s (%d of %d).", name, number, len(members))
            leaderboard.append({"name": name} | self._backtest(member, lesson))
            if not math.isfinite(leaderboard[-1]["score"]):
                raise UserError(f"The forecasts of {name} are not finite; leave it out with model.prior.{name}=0.")
        self._weigh(blend, members, [lesson.val])
        ClosedForm(self.setup).fit(predictor, lesson)

        weights = blend.weight_by_name()
        leaderboard = sorted((row | {"weight": weights[row["name"]]} for row in leaderboard), key=itemgetter("score"))
        log.info("%-18s%16s%8s%9s", "candidate", f"validation {lesson.criterion}", "weight", "seconds")
        for row in leaderboard:
            log.info("%-18s%16.4f%8.2f%9.1f", row["name"], row["score"], row["weight"], row["seconds"])
        return Learned(leaderboard=leaderboard)

    def review(self, predictor: Predictor, lesson: Lesson, backtests: Sequence[Scorer]) -> None:
        blend = _blend_of(predictor)
        self._weigh(blend, blend.in_use(), backtests)
        weights = ", ".join(f"{name} {weight:.2f}" for name, weight in blend.weight_by_name().items() if weight)
        log.info("Weights after all backtests: %s.", weights)

    def refit(self, predictor: Predictor, lesson: Lesson, learned: Learned) -> None:
        blend = _blend_of(predictor)
        epochs = {row["name"]: row["epochs"] for row in learned.leaderboard}
        for name, member in blend.in_use().items():
            learner_of_one(member, self.setup).refit(member, lesson, Learned(best_epoch=epochs[name]))

    def _backtest(self, member: Predictor, lesson: Lesson) -> dict[str, Any]:
        started = time.perf_counter()
        epochs = learner_of_one(member, self.setup).fit(member, lesson).best_epoch
        score = lesson.val.score(self.setup.evaluator(member), {})[lesson.criterion]
        return {"score": score, "seconds": time.perf_counter() - started, "epochs": epochs}

    def _weigh(self, blend: Auto, members: dict[str, Predictor], backtests: Sequence[Scorer]) -> None:
        power = 2 if blend.spec.loss == "mse" else 1

        def backtest(part: ForecastScorer) -> Backtest:
            errors = [part.error_sample(self.setup.evaluator(member), power) for member in members.values()]
            return Backtest(np.column_stack(errors), len(part.samples), part.samples.maturity().mean())

        def weights() -> list[float]:
            prior = np.array([blend.prior[name] for name in members])
            return blend_weights([backtest(cast(ForecastScorer, part)) for part in backtests], prior, power).tolist()

        blend.set_weights(dict(zip(members, distributed.on_first_rank(weights), strict=True)))


def learner_for(predictor: Predictor, setup: Setup) -> Learner:
    return Ensemble(setup) if isinstance(predictor.model, Auto) else learner_of_one(predictor, setup)


def _blend_of(predictor: Predictor) -> Auto:
    assert isinstance(predictor.model, Auto)
    return predictor.model
