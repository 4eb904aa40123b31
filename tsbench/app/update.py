"""Scores a run's model on rows that it has never seen, and then lets it learn from them."""

import time
from dataclasses import dataclass, replace
from typing import Any

from tsbench.app import summary
from tsbench.app.run import Bench, Result, refit, test
from tsbench.data.reading.file import File
from tsbench.errors import UserError
from tsbench.learning.lesson import Learned
from tsbench.models.predictor import Predictor
from tsbench.tasks.base import Posed


@dataclass(frozen=True)
class Update:
    """The work of a run that carries an earlier one on, and tests the model that the earlier one predicts with."""

    predictor: Predictor
    posed: Posed
    earlier: Result

    def __post_init__(self) -> None:
        if self.posed.spec.target != "future" or self.posed.spec.joint:
            raise UserError("Only forecasts of series can be updated; train this task again on the new file.")
        if "until" not in self.posed.state:
            raise UserError("This run is from tsbench 0.1.0, which kept no record of its choices; train it again.")

    def __call__(self, bench: Bench) -> Result:
        posed = replace(self.posed, state=self.posed.state | {"tested_after": self.posed.state["until"]})
        learned = Learned(self.earlier["best_epoch"], leaderboard=self.earlier["leaderboard"])
        data = read_like(bench, posed)
        problem = bench.parts.task.pose(data, posed)
        bench.save_tested(self.predictor, posed)
        result = test(bench, problem, self.predictor, posed.calibration)

        started = time.perf_counter()
        refit(bench, data, problem, self.predictor, learned, posed.calibration, review=False)
        result["seconds"] |= {"train": 0.0, "refit": time.perf_counter() - started}
        result["metrics"]["val"], result["validation"] = self.earlier["metrics"]["val"], self.earlier["validation"]
        return result | summary.of_model(bench.parts, self.predictor, learned)


def read_like(bench: Bench, posed: Posed) -> Any:
    """An update's file is read as the first run's was, so that no guess can come out differently."""
    if "tested_after" in posed.state and isinstance(bench.source, File):
        return bench.source.collection(posed.state["layout"])
    source, layout = bench.source, posed.state.get("layout")
    if isinstance(source, File) and layout and "steps" not in layout:
        source = source.as_first_released(layout, posed.state.get("step"))
    return bench.parts.read(source, bench.fingerprint)
