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
from tsbench.samples.forecast_windows import HeldOutWindows
from tsbench.scoring.base import Scorer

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
            leaderboard.append(self._backtest(name, member, lesson))
        self._weigh(blend, members, lesson, [lesson.val])
        ClosedForm(self.setup).fit(predictor, lesson)

        weights = blend.weight_by_name()
        leaderboard = sorted((row | {"weight": weights[row["name"]]} for row in leaderboard), key=itemgetter("score"))
        log.info("%-18s%16s%8s%9s", "candidate", f"validation {lesson.criterion}", "weight", "seconds")
        for row in leaderboard:
            log.info("%-18s%16.4f%8.2f%9.1f", row["name"], row["score"], row["weight"], row["seconds"])
        return Learned(leaderboard=leaderboard)

    def review(self, predictor: Predictor, lesson: Lesson, backtests: Sequence[Scorer]) -> None:
        blend = _blend_of(predictor)
        self._weigh(blend, blend.in_use(), lesson, backtests)
        weights = ", ".join(f"{name} {weight:.2f}" for name, weight in blend.weight_by_name().items() if weight)
        log.info("Weights after all backtests: %s.", weights)

    def refit(self, predictor: Predictor, lesson: Lesson, learned: Learned) -> None:
        blend = _blend_of(predictor)
        epochs = {row["name"]: row["epochs"] for row in learned.leaderboard}
        for name, member in blend.in_use().items():
            learner_of_one(member, self.setup).refit(member, lesson, Learned(best_epoch=epochs[name]))

    def _backtest(self, name: str, member: Predictor, lesson: Lesson) -> dict[str, Any]:
        started = time.perf_counter()
        epochs = learner_of_one(member, self.setup).fit(member, lesson).best_epoch
        score = self._score(member, lesson, lesson.val)
        if not math.isfinite(score):
            raise UserError(f"The forecasts of {name} are not finite; leave it out with ++model.prior.{name}=0.")
        return {"name": name, "score": score, "seconds": time.perf_counter() - started, "epochs": epochs}

    def _score(self, member: Predictor, lesson: Lesson, part: Scorer) -> float:
        return part.score(self.setup.evaluator(member), {})[lesson.criterion]

    def _weigh(self, blend: Auto, members: dict[str, Predictor], lesson: Lesson, parts: Sequence[Scorer]) -> None:
        def backtest(part: Scorer) -> Backtest:
            scores = np.array([self._score(member, lesson, part) for member in members.values()])
            windows = cast(HeldOutWindows, part.samples)
            return Backtest(np.sqrt(scores) if lesson.criterion == "mse" else scores, len(windows), windows.maturity)

        def weights() -> list[float]:
            prior = np.array([blend.prior[name] for name in members])
            return blend_weights([backtest(part) for part in parts], prior).tolist()

        blend.set_weights(dict(zip(members, distributed.on_first_rank(weights), strict=True)))


def learner_for(predictor: Predictor, setup: Setup) -> Learner:
    return Ensemble(setup) if isinstance(predictor.model, Auto) else learner_of_one(predictor, setup)


def _blend_of(predictor: Predictor) -> Auto:
    assert isinstance(predictor.model, Auto)
    return predictor.model
