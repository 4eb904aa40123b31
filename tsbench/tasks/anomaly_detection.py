"""Learn what normal rows are like, score other rows by how far they depart from that, and flag the farthest."""

import logging
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple, cast

import numpy as np
from pydantic import Field, PositiveInt

from tsbench.data import terms
from tsbench.data.kinds import Monitoring, Panel
from tsbench.data.rows import ranges
from tsbench.data.scaling import Scaler, Standard
from tsbench.data.splits import Fold
from tsbench.errors import UserError
from tsbench.learning.lesson import Lesson
from tsbench.models.detection.lone import lone_values
from tsbench.models.detector import Detector
from tsbench.models.estimators.mean import Mean
from tsbench.samples.covering_windows import CoveringWindows, NormalWindows
from tsbench.samples.injection import inject
from tsbench.scoring import thresholds
from tsbench.scoring.alarms import alarm_charts, event_table
from tsbench.scoring.anomalies import DetectionScorer, ValidationScorer, raise_alarms
from tsbench.scoring.base import Calibration
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.finders import Chance, Finder, Reconstruction, finder_of
from tsbench.scoring.metrics import Scores
from tsbench.spec import Spec
from tsbench.tasks import series
from tsbench.tasks.base import Answer, Posed, Problem, Protocol, Question, Refit, Share, Task

log = logging.getLogger(__name__)
VALIDATION_SHARE = 0.2
SHOWN = ("vus_pr", "pr_auc", "precision", "recall", "f1", "f1_point_adjusted", "flagged")


class Rules(NamedTuple):
    trains_on_validation: bool
    pools_threshold: bool  # from training and test errors
    end_to_end: bool  # windows at the training stride are judged unmerged
    shown: tuple[str, ...]


RULES = {
    "strict": Rules(False, False, False, SHOWN),
    "published": Rules(True, True, True, ("f1_point_adjusted", *SHOWN[:5])),
}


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
        held_out = _held_out(panel)
        fold = self._training_fold(panel)
        spec = like.spec if like else self._spec(panel, fold)
        sizes = (fold.val - fold.start).sum(), (held_out.end - held_out.val).sum(), len(monitored.values)
        log.info(
            "Windows of %d over %s training / validation / test rows.",
            spec.lookback,
            " / ".join(f"{n:,}" for n in sizes),
        )
        normal = _without_lone_values(_unlabelled(panel))
        series.require_observed(normal, fold.rows("training", panel), "training")
        series.require_observed(normal, held_out.rows("validation", panel), "validation")
        if like:
            scaler = Scaler.from_state(like.state["scaler"])
        else:
            scaler = Standard().fit(normal, fold.rows("training", panel)).filled()

        val = self._covering(normal, scaler, spec, held_out.val)
        disturbed = _disturbed(panel, scaler, held_out.val)
        validation = ValidationScorer(
            val, CoveringWindows(disturbed, val.known, scaler, spec, held_out.val, self.score_stride), self.smooth
        )
        test = DetectionScorer(self._covering(monitored, scaler, spec), self.smooth, self.vus_window, rules.end_to_end)

        def calibrate(finder: Finder) -> Calibration:
            if not rules.pools_threshold:
                return thresholds.fit_thresholds(finder.held_out(val), self.quantile, self.max_rise)
            errors = np.r_[finder.errors(self._covering(normal, scaler, spec)), finder.errors(test.samples)]
            return thresholds.one_threshold(errors, self.quantile, len(panel.ids))

        def chance() -> dict[str, Scores]:
            finder = Chance(rules.end_to_end, self.smooth)
            return {"random": test.score_finder(finder, calibrate(finder))}

        values = _unlabelled(panel).values
        whole = [values[start:end] for start, end in zip(fold.start, fold.end, strict=True)]
        train = NormalWindows(val.rows, spec, self._origins(fold, spec), whole)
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
        fold = _held_out(panel)
        if RULES[self.protocol].trains_on_validation:
            fold = fold.whole()
        return fold.with_share(self.train_fraction)

    def _origins(self, fold: Fold, spec: Spec) -> np.ndarray:
        return ranges(fold.start + spec.lookback, fold.val + 1, self.stride)

    def _covering(self, panel: Panel, scaler: Scaler, spec: Spec, starts: np.ndarray | None = None) -> CoveringWindows:
        stride = self.stride if RULES[self.protocol].end_to_end else self.score_stride
        starts = panel.bounds[:-1] if starts is None else starts
        return CoveringWindows(panel, _known_series(panel, scaler), scaler, spec, starts, stride)

    def _spec(self, panel: Panel, fold: Fold) -> Spec:
        rows = int((fold.val - fold.start).max())
        length = self.lookback or max(2, min(100, rows // 3))
        if length > rows:
            raise UserError(
                f"Windows of {length} rows need {int(length / 0.8 / self.train_fraction) + 1} normal rows and the "
                f"longest series has {panel.lengths.max()}; lower task.lookback."
            )
        return Spec("window", length, length, len(panel.columns), len(panel.columns))

    def answer(self, evaluate: Evaluator, posed: Posed, question: Question) -> Answer:
        if "thresholds" not in posed.calibration:
            raise UserError("This run has not finished, so it has no threshold; resume it first.")
        file, scaler = question.file, Scaler.from_state(posed.state["scaler"])
        panel = file.panel(file.table(), posed.state["layout"])
        if len(scaler.ids) > 1 and not panel.layout["id"]:  # a benchmark's series were files
            named = [name for name in scaler.ids if file.path and file.path.with_suffix("").match(name)]
            if not named:
                raise UserError(f"Name the file after the series that it continues: {series.listed(scaler.ids)}.")
            panel = replace(panel, ids=named[:1])
        terms.require_same_step(panel, posed.state)
        finder = finder_of(evaluate, self.smooth)
        if isinstance(finder, Reconstruction) and panel.lengths.max() < posed.spec.lookback:
            series.require_rows(panel, posed.spec.lookback)

        windows = self._covering(panel, scaler, posed.spec)
        alarms = raise_alarms(finder.explained(windows), windows, posed.calibration)
        keys = terms.keys(panel, np.arange(len(panel.values)))
        table = keys.assign(
            score=np.concatenate([each.scores for each in alarms]),
            anomaly=np.concatenate([each.flags for each in alarms]),
        )
        return Answer(table, alarm_charts(panel, alarms), {"events": event_table(panel, alarms, keys)})


def _held_out(panel: Panel) -> Fold:
    starts, ends = panel.bounds[:-1], panel.bounds[1:]
    return Fold(starts, ends - np.ceil(panel.lengths * VALIDATION_SHARE).astype(int), ends, ends)


def _unlabelled(panel: Panel) -> Panel:
    """With gaps where rows are labelled as anomalous."""
    if panel.labels is None:
        return panel
    return replace(panel, values=np.where(panel.labels[:, None], np.nan, panel.values))


def _without_lone_values(panel: Panel) -> Panel:
    """A model would learn to reconstruct them, and they would swell the scale. A benchmark is left as published."""
    if panel.origins is None:
        return panel
    lone = np.concatenate([np.column_stack([lone_values(x) for x in panel.values[span].T]) for span in panel.spans()])
    if not lone.any():
        return panel
    row, channel = np.argwhere(lone)[0]
    example = f"{panel.values[row, channel]:g} in '{panel.columns[channel]}'"
    log.info("Lone extreme values among the normal rows are not learned from: %d, such as %s.", lone.sum(), example)
    return replace(panel, values=np.where(lone, np.nan, panel.values))


def _known_series(panel: Panel, scaler: Scaler) -> np.ndarray:
    """For each series, the training series whose scale and threshold it takes."""
    known = {name: index for index, name in enumerate(scaler.ids)}
    if strangers := [name for name in panel.ids if name not in known and len(known) > 1]:
        raise UserError(
            f"Series '{strangers[0]}' was not in training, so its normal behaviour is unknown. "
            f"The run knows: {series.listed(scaler.ids)}."
        )
    return np.array([known.get(name, 0) for name in panel.ids])


def _disturbed(panel: Panel, scaler: Scaler, starts: np.ndarray) -> Panel:
    """Validation rows with anomalies: their own where they have labels, else injected ones."""
    if panel.labels is not None and panel.labels[ranges(starts, panel.bounds[1:])].any():
        return panel
    values, labels, random = panel.values.copy(), np.zeros(len(panel.values), bool), np.random.default_rng(0)
    for start, end, mean, spread in zip(starts, panel.bounds[1:], scaler.mean, scaler.std, strict=True):
        labels[start:end] = inject(values[start:end], mean, spread, random)
    return replace(panel, values=values, labels=labels)
