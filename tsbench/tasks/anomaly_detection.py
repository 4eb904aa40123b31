"""Learn to reconstruct normal windows; a row's error is its anomaly score."""

import logging
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field, PositiveInt

from tsbench.data import terms
from tsbench.data.kinds import Monitoring, Panel
from tsbench.data.rows import ranges
from tsbench.data.scaling import Scaler, Standard
from tsbench.data.splits import Fold
from tsbench.errors import UserError
from tsbench.learning.lesson import Lesson
from tsbench.models.estimators.mean import Mean
from tsbench.samples.covering_windows import CoveringWindows
from tsbench.samples.injection import inject
from tsbench.samples.windows import Rows, Windows
from tsbench.scoring import anomalies
from tsbench.scoring.anomalies import Detect, DetectionScorer, ValidationScorer, reconstruction_errors
from tsbench.scoring.base import Calibration
from tsbench.scoring.detection import events
from tsbench.scoring.evaluator import Evaluator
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
    vus_window: PositiveInt = 100
    train_fraction: Share = 1.0
    protocol: Protocol = "strict"

    kind = "monitoring"
    target = "window"

    @property
    def _scoring_stride(self) -> int:
        return self.stride if RULES[self.protocol].end_to_end else self.score_stride

    def pose(self, data: Monitoring, like: Posed | None = None) -> Problem:
        rules, columns = RULES[self.protocol], like.state["layout"]["columns"] if like else data.train.columns
        panel, monitored = data.train.with_columns(columns), data.test.with_columns(columns)
        starts, ends, normal = panel.bounds[:-1], panel.bounds[1:], _normal_rows(panel)
        held_out = Fold(starts, ends - np.ceil(panel.lengths * VALIDATION_SHARE).astype(int), ends, ends)
        fold = (held_out.whole() if rules.trains_on_validation else held_out).with_share(self.train_fraction)
        spec = like.spec if like else self._spec(panel, fold)
        sizes = (fold.val - fold.start).sum(), (ends - held_out.val).sum(), len(monitored.values)
        log.info(
            "Windows of %d over %s training / validation / test rows.",
            spec.lookback,
            " / ".join(f"{n:,}" for n in sizes),
        )
        series.require_observed(normal, fold.rows("training", panel), "training")
        series.require_observed(normal, held_out.rows("validation", panel), "validation")
        scaler = (
            Scaler.from_state(like.state["scaler"])
            if like
            else Standard().fit(normal, fold.rows("training", panel)).filled()
        )

        stride, known = self._scoring_stride, _known_series(monitored, scaler)
        val = CoveringWindows(normal, scaler, spec, held_out.val, stride)
        disturbed = CoveringWindows(
            _disturbed(panel, scaler, held_out.val), scaler, spec, held_out.val, self.score_stride
        )
        tested = CoveringWindows(
            monitored, Scaler(monitored.ids, *scaler.at(known)), spec, monitored.bounds[:-1], stride
        )
        test = DetectionScorer(tested, known, self.smooth, self.vus_window, rules.end_to_end)

        def thresholds(detect: Detect) -> Calibration:
            if rules.pools_threshold:
                everything = CoveringWindows(normal, scaler, spec, starts, stride)
                return anomalies.pooled_thresholds(detect, everything, tested, self.quantile)
            return anomalies.held_out_thresholds(detect, val, self.smooth, self.quantile)

        def chance() -> dict[str, Scores]:
            detect = _random_detector(rules.end_to_end)
            return {"random": test.score_detector(detect, thresholds(detect))}

        train = self._training_windows(normal, scaler, spec, fold)
        return Problem(
            Lesson(spec, train, ValidationScorer(val, disturbed, self.smooth), "pr_auc", "mse"),
            like.state if like else series.state_of(panel, scaler),
            test,
            rules.shown,
            {"mean_distance": Mean(spec)},
            {"vus_window": self.vus_window},
            lambda evaluate: thresholds(reconstruction_errors(evaluate)),
            chance,
            tested_series=len(monitored.ids),
        )

    def pose_whole(self, data: Monitoring, tested: Problem) -> Refit:
        """Every row that is taken as normal, on the scale that the thresholds were fitted on."""
        starts, ends = data.train.bounds[:-1], data.train.bounds[1:]
        fold = Fold(starts, ends, ends, ends).with_share(self.train_fraction)
        scaler = Scaler.from_state(tested.state["scaler"])
        train = self._training_windows(_normal_rows(data.train), scaler, tested.spec, fold)
        return Refit(replace(tested.lesson, train=train), tested.state)

    def _spec(self, panel: Panel, fold: Fold) -> Spec:
        rows = int((fold.val - fold.start).max())
        length = self.lookback or max(2, min(100, rows // 3))
        if length > rows:
            raise UserError(
                f"Windows of {length} rows need {int(length / 0.8 / self.train_fraction) + 1} normal rows and the "
                f"longest series has {panel.lengths.max()}; lower task.lookback."
            )
        return Spec("window", length, length, len(panel.columns), len(panel.columns))

    def _training_windows(self, normal: Panel, scaler: Scaler, spec: Spec, fold: Fold) -> Windows:
        return Windows(Rows(normal, scaler, spec), spec, ranges(fold.start + spec.lookback, fold.val + 1, self.stride))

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
        series.require_rows(panel, posed.spec.lookback)
        known = _known_series(panel, scaler)
        scaler = Scaler(panel.ids, *scaler.at(known))
        windows = CoveringWindows(panel, scaler, posed.spec, panel.bounds[:-1], self._scoring_stride)
        timelines = anomalies.row_scores(windows, reconstruction_errors(evaluate)(windows), self.smooth)
        limits, scores = np.array(posed.calibration["thresholds"])[known], np.concatenate(timelines)
        flags = scores > np.repeat(limits, panel.lengths)
        starts, ends = np.concatenate([events(flags[span]) + span.start for span in panel.spans()]).T
        keys = terms.keys(panel, np.arange(len(scores)))
        found = keys.iloc[starts].rename(columns={keys.columns[-1]: "start"}).reset_index(drop=True)
        found["end"], found["rows"] = keys.iloc[ends - 1, -1].reset_index(drop=True), ends - starts
        found["peak_score"] = [scores[start:end].max() for start, end in zip(starts, ends, strict=True)]
        charts = anomalies.score_charts(panel, timelines, limits)
        return Answer(keys.assign(score=scores, anomaly=flags), charts, {"events": found})


def _normal_rows(panel: Panel) -> Panel:
    """With gaps where rows are labelled as anomalous."""
    if panel.labels is None:
        return panel
    return replace(panel, values=np.where(panel.labels[:, None], np.nan, panel.values))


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


def _random_detector(by_cell: bool) -> Detect:
    """Each row's score is random; or, where windows are judged unmerged, each step of each window's."""

    def detect(windows: CoveringWindows) -> np.ndarray:
        random, steps = np.random.default_rng(len(windows.panel.values)), windows.steps()
        return random.random(steps.shape) if by_cell else random.random(len(windows.panel.values))[steps]

    return detect
