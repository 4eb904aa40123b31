"""Learn to reconstruct normal windows; a row's error is its anomaly score."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from tsbench.chart import Chart
from tsbench.data import terms
from tsbench.data.kinds import Monitoring, Panel
from tsbench.data.scaling import Scaler
from tsbench.errors import UserError
from tsbench.models.base import Estimator
from tsbench.models.estimators.mean import Mean
from tsbench.samples.injection import inject
from tsbench.samples.windows import Rows, Windows, between, covering, latest_share, ranges
from tsbench.scoring.detection import average_precision, detection_scores, events
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.metrics import Scores
from tsbench.spec import Spec
from tsbench.tasks import series
from tsbench.tasks.base import EXAMPLES, Answer, Record, Share, Task

if TYPE_CHECKING:
    from tsbench.data.reading.file import File

log = logging.getLogger(__name__)
VALIDATION_SHARE = 0.2
CHART_POINTS = 2000


class Covered(Windows):
    """Windows that cover the rows from `starts` to the end of each series."""

    def __init__(self, panel: Panel, scaler: Scaler, spec: Spec, starts: np.ndarray, stride: int) -> None:
        ends = covering(starts, panel.bounds[1:], spec.lookback, min(stride, spec.lookback))
        owners = np.searchsorted(panel.bounds, ends) - 1
        super().__init__(Rows(panel, scaler, spec), spec, ends, (panel.bounds[owners], ends))
        self.panel, self.ends, self.owners = panel, ends, owners
        self.spans = [slice(start, end) for start, end in zip(starts, panel.bounds[1:], strict=True)]

    def steps(self) -> np.ndarray:
        """[windows, L] row numbers."""
        return np.maximum(self.ends[:, None] + np.arange(-self.spec.lookback, 0), 0)


# Gives the errors [windows, L] of some windows, NaN at steps with nothing observed.
Detector = Callable[[Covered], np.ndarray]


def reconstruction_errors(evaluate: Evaluator) -> Detector:
    def detect(windows: Covered) -> np.ndarray:
        errors = np.empty((len(windows), windows.spec.lookback), np.float32)
        for batch, prediction in evaluate(windows):
            squares = ((prediction.point - batch.target) * batch.mask).square().sum(-1)
            if not squares.isfinite().all():
                squares = squares.nan_to_num(np.inf, np.inf)  # so that a diverged model is not taken for a gap
            errors[batch.rows.numpy()] = (squares / batch.mask.sum(-1)).numpy()
        return errors

    return detect


@dataclass
class AnomalyDetection(Task):
    lookback: Annotated[int, Field(ge=2)] | None = None
    stride: PositiveInt = 1
    score_stride: PositiveInt = 25
    smooth: PositiveInt = 1
    quantile: Annotated[float, Field(gt=0, le=1)] = 0.99
    vus_window: PositiveInt = 100
    train_fraction: Share = 1.0

    kind = "monitoring"
    target = "window"
    shown = ("vus_pr", "pr_auc", "precision", "recall", "f1", "f1_point_adjusted", "flagged")
    criterion = "pr_auc"

    def prepare(self, data: Monitoring) -> None:
        panel, starts, ends = data.train, data.train.bounds[:-1], data.train.bounds[1:]
        held_out = ends - np.ceil(panel.lengths * VALIDATION_SHARE).astype(int)
        last = ends if self.published else held_out
        first = latest_share(starts, last, self.train_fraction)
        length = self.lookback or max(2, min(100, int((last - first).max()) // 3))
        if not len(origins := ranges(first + length, last + 1, self.stride)):
            raise UserError(
                f"Windows of {length} rows need {int(length / 0.8 / self.train_fraction) + 1} normal rows and the "
                f"longest series has {panel.lengths.max()}; lower task.lookback."
            )
        sizes = (last - first).sum(), (ends - held_out).sum(), len(data.test.values)
        log.info(
            "Windows of %d over %s training / validation / test rows.",
            length,
            " / ".join(f"{n:,}" for n in sizes),
        )
        normal = (
            panel
            if panel.labels is None
            else replace(panel, values=np.where(panel.labels[:, None], np.nan, panel.values))
        )
        training = between(first, last, len(panel.values))
        series.require_observed(normal, training, "training")
        series.require_observed(normal, between(held_out, ends, len(training)), "validation")
        scaler = Scaler.standard(normal, training)
        self.spec = spec = Spec("window", length, length, len(panel.columns), len(panel.columns))
        self.state = series.state_of(panel, scaler)
        stride = self.stride if self.published else self.score_stride
        self.samples = {
            "train": Windows(Rows(normal, scaler, spec), spec, origins),
            "val": Covered(normal, scaler, spec, held_out, stride),
            "disturbed": Covered(self._disturbed(panel, scaler, held_out), scaler, spec, held_out, self.score_stride),
            "test": Covered(data.test, self._scaler_for(data.test), spec, data.test.bounds[:-1], stride),
        }
        if self.published:
            self.samples["all_normal"] = Covered(normal, scaler, spec, starts, stride)

    def _known(self, panel: Panel) -> list[int]:
        """For each series, the training series whose scale and threshold it takes."""
        known = {name: index for index, name in enumerate(self.state["scaler"]["ids"])}
        if strangers := [name for name in panel.ids if name not in known and len(known) > 1]:
            raise UserError(
                f"Series '{strangers[0]}' was not in training, so its normal behaviour is unknown. "
                f"The run knows: {', '.join(list(known)[:10])}."
            )
        return [known.get(name, 0) for name in panel.ids]

    def _scaler_for(self, panel: Panel) -> Scaler:
        trained, known = Scaler.from_state(self.state["scaler"]), self._known(panel)
        return Scaler(panel.ids, trained.mean[known], trained.std[known])

    @staticmethod
    def _disturbed(panel: Panel, scaler: Scaler, starts: np.ndarray) -> Panel:
        """Validation rows with anomalies: their own where they have labels, else injected ones."""
        if panel.labels is not None and panel.labels[ranges(starts, panel.bounds[1:])].any():
            return panel
        values, labels, random = (
            panel.values.copy(),
            np.zeros(len(panel.values), bool),
            np.random.default_rng(0),
        )
        for start, end, mean, spread in zip(starts, panel.bounds[1:], scaler.mean, scaler.std, strict=True):
            labels[start:end] = inject(values[start:end], mean, spread, random)
        return replace(panel, values=values, labels=labels)

    def monitor(self) -> str:
        return "mse"

    def columns(self) -> tuple[str, ...]:
        return ("f1_point_adjusted", *self.shown[:5]) if self.published else self.shown

    def baselines(self) -> dict[str, Estimator]:
        return {"mean_distance": Mean(self.spec)}

    def chance(self) -> dict[str, Scores]:
        random = np.random.default_rng(0)

        def detect(windows: Covered) -> np.ndarray:
            rows = random.random(len(windows.panel.values))[windows.steps()]
            return random.random(rows.shape) if self.published else rows

        return {"random": self._test(detect, None)}

    def _covered(self, split: str) -> Covered:
        windows = self.samples[split]
        assert isinstance(windows, Covered)
        return windows

    def _row_scores(self, windows: Covered, errors: np.ndarray) -> list[np.ndarray]:
        """For each series one score a row: the mean over the windows that hold it, then smoothed."""
        seen, rows = ~np.isnan(errors), len(windows.panel.values)
        steps = windows.steps()[seen]
        count = np.bincount(steps, minlength=rows)
        merged = np.bincount(steps, errors[seen], rows) / np.where(count, count, np.nan)
        if self.smooth == 1:
            return [merged[span] for span in windows.spans]
        smoothed = (
            pd.Series(merged[span]).rolling(self.smooth, min_periods=1, center=True).mean() for span in windows.spans
        )
        return [scores.to_numpy() for scores in smoothed]

    def score(self, evaluate: Evaluator, split: str, record: Record | None = None) -> Scores:
        detect = reconstruction_errors(evaluate)
        if split == "test":
            return self._test(detect, record)
        disturbed, normal = self._covered("disturbed"), self._covered("val")
        assert disturbed.panel.labels is not None
        pairs = zip(disturbed.spans, self._row_scores(disturbed, detect(disturbed)), strict=True)
        labelled = [(disturbed.panel.labels[span], np.nan_to_num(scores)) for span, scores in pairs]
        areas = [average_precision(labels, scores) for labels, scores in labelled if labels.any()]
        return {"mse": float(np.nanmean(detect(normal))), "pr_auc": float(np.mean(areas or [0]))}

    def _test(self, detect: Detector, record: Record | None) -> Scores:
        test, val = self._covered("test"), self._covered("val")
        errors, labels = detect(test), test.panel.labels
        timelines = self._row_scores(test, errors)
        if self.published:  # one threshold from training and test errors; windows end to end, overlaps and all
            pooled = np.nanquantile(np.r_[detect(self._covered("all_normal")), errors], self.quantile)
            thresholds = [float(pooled)] * len(val.spans)
            judged = [
                (test.steps()[mine].ravel(), errors[mine].ravel())
                for mine in test.owners == np.arange(len(test.spans))[:, None]
            ]
        else:
            normal = self._row_scores(val, detect(val))
            everything = np.concatenate(normal)
            thresholds = [
                float(np.nanquantile(everything if np.isnan(part).all() else part, self.quantile)) for part in normal
            ]
            judged = [
                (np.arange(span.start, span.stop), part) for span, part in zip(test.spans, timelines, strict=True)
            ]
        limits = np.array(thresholds)[self._known(test.panel)]
        each = [
            detection_scores(labels[rows], np.nan_to_num(scores), scores > limit, self.vus_window)
            for (rows, scores), limit in zip(judged, limits, strict=True)
            if labels is not None and labels[rows].any()
        ]
        if record:
            self.state["thresholds"] = thresholds
            np.save(record.folder / "scores.npy", np.concatenate(timelines))
            record.charts += _charts(test.panel, timelines, limits)
        flagged = np.mean(np.concatenate(timelines) > np.repeat(limits, test.panel.lengths))
        means = {name: float(np.mean([scores[name] for scores in each])) for name in (each[0] if each else ())}
        return means | {"flagged": float(flagged), "threshold": float(limits.mean())}

    def setting(self) -> dict[str, Any]:
        return {"vus_window": self.vus_window}

    def answer(self, evaluate: Evaluator, file: "File", draws: int) -> Answer:
        if "thresholds" not in self.state:
            raise UserError("This run has not finished, so it has no threshold; resume it first.")
        panel, known = file.panel(file.table(), self.state["layout"]), self.state["scaler"]["ids"]
        if len(known) > 1 and not panel.layout["id"]:  # a benchmark's series were files
            named = [name for name in known if file.path and file.path.with_suffix("").match(name)]
            if not named:
                raise UserError(f"Name the file after the series that it continues: {', '.join(known[:10])}.")
            panel = replace(panel, ids=named[:1])
        terms.require_same_step(panel, self.state)
        series.require_rows(panel, self.spec.lookback)
        stride = self.stride if self.published else self.score_stride
        windows = Covered(panel, self._scaler_for(panel), self.spec, panel.bounds[:-1], stride)
        timelines = self._row_scores(windows, reconstruction_errors(evaluate)(windows))
        limits = np.array(self.state["thresholds"])[self._known(panel)]
        scores = np.concatenate(timelines)
        flags = scores > np.repeat(limits, panel.lengths)
        starts, ends = np.concatenate([events(flags[span]) + span.start for span in panel.spans()]).T
        keys = terms.keys(panel, np.arange(len(scores)))
        found = keys.iloc[starts].rename(columns={keys.columns[-1]: "start"}).reset_index(drop=True)
        found["end"], found["rows"] = keys.iloc[ends - 1, -1].reset_index(drop=True), ends - starts
        found["peak_score"] = [scores[start:end].max() for start, end in zip(starts, ends, strict=True)]
        return Answer(keys.assign(score=scores, anomaly=flags), _charts(panel, timelines, limits), {"events": found})


def _charts(panel: Panel, timelines: list[np.ndarray], thresholds: np.ndarray) -> list[Chart]:
    charts = []
    for span, scores, threshold in list(zip(panel.spans(), timelines, thresholds, strict=True))[:EXAMPLES]:
        if not len(scores):
            continue
        chart, x = terms.chart_axis(panel, "anomaly score", span.start, np.arange(len(scores) + 1))
        kept = np.arange(0, len(scores), 1 + len(scores) // CHART_POINTS)
        chart.line("score", x[kept], np.fmax.reduceat(scores, kept))  # peaks survive the thinning
        chart.line("threshold", x[[0, -1]], [threshold, threshold])
        chart.spans = [] if panel.labels is None else x[events(panel.labels[span])[:CHART_POINTS]].tolist()
        chart.logarithmic = True
        charts.append(chart)
    return charts
