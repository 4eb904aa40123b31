"""Learn what normal rows are like, score other rows by how far they depart from that, and flag the farthest."""

from dataclasses import dataclass, replace
from typing import Annotated, cast

import numpy as np
from pydantic import Field, PositiveInt

from tsbench.data import terms
from tsbench.data.kinds import Monitoring, Panel
from tsbench.data.rows import ranges
from tsbench.data.scaling import Scaler, Standard
from tsbench.data.splits import Fold
from tsbench.errors import UserError
from tsbench.learning.lesson import Lesson
from tsbench.models.detector import Detector
from tsbench.models.estimators.mean import Mean
from tsbench.samples.covering_windows import CoveringWindows, NormalWindows
from tsbench.scoring import thresholds
from tsbench.scoring.alarms import alarm_charts, alarm_tables
from tsbench.scoring.anomalies import DetectionScorer, ValidationScorer, raise_alarms
from tsbench.scoring.base import Calibration
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.finders import Chance, Direct, Finder, Reconstruction, finder_of
from tsbench.scoring.metrics import Scores
from tsbench.spec import Spec
from tsbench.tasks import monitoring, series
from tsbench.tasks.base import Answer, Posed, Problem, Protocol, Question, Refit, Share, Task
from tsbench.tasks.monitoring import RULES


@dataclass(frozen=True)
class AnomalyDetection(Task):
    lookback: Annotated[int, Field(ge=2)] | None = None
    stride: PositiveInt = 1
    score_stride: PositiveInt = 25
    smooth: PositiveInt = 1
    quantile: Annotated[float, Field(gt=0, le=1)] = 0.99
    max_rise: Annotated[float, Field(ge=1)] = 3.0
    vus_window: PositiveInt = 100
    train_fraction: Share = 1.0
    protocol: Protocol = "strict"

    kind = "monitoring"
    target = "window"

    def pose(self, data: Monitoring, like: Posed | None = None) -> Problem:
        rules, columns = RULES[self.protocol], like.state["layout"]["columns"] if like else data.train.columns
        panel, monitored = data.train.with_columns(columns), data.test.with_columns(columns)
        held_out = monitoring.last_part_held_out(panel)
        fold = self._training_fold(panel)
        spec = like.spec if like else monitoring.window_spec(panel, fold, self.lookback, self.train_fraction)
        monitoring.announce(spec, fold, held_out, monitored)
        normal = monitoring.without_lone_values(monitoring.unlabelled(panel))
        series.require_observed(normal, fold.rows("training", panel), "training")
        series.require_observed(normal, held_out.rows("validation", panel), "validation")
        if like:
            scaler = Scaler.from_state(like.state["scaler"])
        else:
            scaler = Standard().fit(normal, fold.rows("training", panel)).filled()

        val = self._covering(normal, scaler, spec, held_out.val)
        disturbed = monitoring.disturbed(panel, scaler, held_out.val)
        validation = ValidationScorer(
            val, CoveringWindows(disturbed, val.known, scaler, spec, held_out.val, self.score_stride), self.smooth
        )
        test = DetectionScorer(self._covering(monitored, scaler, spec), self.smooth, self.vus_window, rules.end_to_end)

        def calibrate(finder: Finder) -> Calibration:
            if not rules.pools_threshold:
                capped = isinstance(finder, Direct)  # squared errors differ too much between blocks
                return thresholds.fit_thresholds(finder.held_out(val), self.quantile, self.max_rise, capped)
            errors = np.r_[finder.errors(self._covering(normal, scaler, spec)), finder.errors(test.samples)]
            return thresholds.one_threshold(errors, self.quantile, len(panel.ids))

        def chance() -> dict[str, Scores]:
            finder = Chance(rules.end_to_end, self.smooth)
            return {"random": test.score_finder(finder, calibrate(finder))}

        train = NormalWindows(val.rows, spec, self._origins(fold, spec), monitoring.normal_series(panel, fold))
        return Problem(
            Lesson(spec, train, validation, "pr_auc", "mse"),
            like.state if like else series.state_of(panel, scaler),
            test,
            rules.shown,
            {"mean_distance": Mean(spec)},
            {"vus_window": self.vus_window},
            lambda evaluate: calibrate(finder_of(evaluate, self.smooth)),
            chance,
            tested_series=len(monitored.ids),
        )

    def pose_whole(self, data: Monitoring, tested: Problem) -> Refit:
        """Every row that is taken as normal, on the scale that the thresholds were fitted on."""
        earlier, spec, fold = cast(NormalWindows, tested.lesson.train), tested.spec, self._training_fold(data.train)
        train = NormalWindows(earlier.rows, spec, self._origins(fold.whole(), spec), earlier.normal)

        def calibrate(before: Evaluator, after: Evaluator) -> Calibration:
            """No held-out rows are left. The thresholds move as the errors do on rows that both models have seen."""
            calibration = tested.calibrate(before)
            if isinstance(after.predictor.model, Detector):  # it had learned from all the rows already
                return calibration
            normal = earlier.rows.panel
            seen = self._covering(normal.with_rows(fold.rows("training", normal)), earlier.rows.scaler, spec)
            old, new = (
                np.nanquantile(Reconstruction(evaluate, self.smooth).errors(seen), thresholds.BUSY)
                for evaluate in (before, after)
            )
            return thresholds.rescaled(calibration, float(new / old)) if old > 0 else calibration

        return Refit(replace(tested.lesson, train=train), tested.state, calibrate=calibrate)

    def _training_fold(self, panel: Panel) -> Fold:
        fold = monitoring.last_part_held_out(panel)
        if RULES[self.protocol].trains_on_validation:
            fold = fold.whole()
        return fold.with_share(self.train_fraction)

    def _origins(self, fold: Fold, spec: Spec) -> np.ndarray:
        return ranges(fold.start + spec.lookback, fold.val + 1, self.stride)

    def _covering(self, panel: Panel, scaler: Scaler, spec: Spec, starts: np.ndarray | None = None) -> CoveringWindows:
        stride = self.stride if RULES[self.protocol].end_to_end else self.score_stride
        starts = panel.bounds[:-1] if starts is None else starts
        return CoveringWindows(panel, monitoring.known_series(panel, scaler), scaler, spec, starts, stride)

    def answer(self, evaluate: Evaluator, posed: Posed, question: Question) -> Answer:
        if "thresholds" not in posed.calibration:
            raise UserError("This run has not finished, so it has no threshold; resume it first.")
        scaler = Scaler.from_state(posed.state["scaler"])
        panel = monitoring.read_to_score(question.file, posed.state["layout"], scaler.ids)
        terms.require_same_step(panel, posed.state)
        finder = finder_of(evaluate, self.smooth)
        if isinstance(finder, Reconstruction) and panel.lengths.max() < posed.spec.lookback:
            series.require_rows(panel, posed.spec.lookback)

        windows = self._covering(panel, scaler, posed.spec)
        alarms = raise_alarms(finder.explained(windows), windows, posed.calibration)
        table, events = alarm_tables(panel, alarms)
        return Answer(table, alarm_charts(panel, alarms), {"events": events})
