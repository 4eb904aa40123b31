"""From a detector's errors on windows to a score for each row, thresholds, and scores against labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tsbench.chart import Chart
from tsbench.data import terms
from tsbench.data.kinds import Panel
from tsbench.samples.covering_windows import CoveringWindows
from tsbench.scoring.base import EXAMPLES, Calibration, Record, Scorer, hash_of
from tsbench.scoring.detection import average_precision, detection_scores, events
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.metrics import Scores

CHART_POINTS = 2000
# Gives the errors [windows, L] of some windows, NaN at steps with nothing observed.
Detect = Callable[[CoveringWindows], np.ndarray]


def reconstruction_errors(evaluate: Evaluator) -> Detect:
    def detect(windows: CoveringWindows) -> np.ndarray:
        errors = np.empty((len(windows), windows.spec.lookback), np.float32)
        for batch, prediction in evaluate(windows):
            squares = ((prediction.point - batch.target) * batch.mask).square().sum(-1)
            if not squares.isfinite().all():
                squares = squares.nan_to_num(np.inf, np.inf)  # so that a diverged model is not taken for a gap
            errors[batch.rows.numpy()] = (squares / batch.mask.sum(-1)).numpy()
        return errors

    return detect


def row_scores(windows: CoveringWindows, errors: np.ndarray, smooth: int) -> list[np.ndarray]:
    """For each series one score a row: the mean over the windows that hold it, then smoothed."""
    seen, rows = ~np.isnan(errors), len(windows.panel.values)
    steps = windows.steps()[seen]
    count = np.bincount(steps, minlength=rows)
    merged = np.bincount(steps, errors[seen], rows) / np.where(count, count, np.nan)
    if smooth == 1:
        return [merged[span] for span in windows.spans]
    rolling = (pd.Series(merged[span]).rolling(smooth, min_periods=1, center=True) for span in windows.spans)
    return [each.mean().to_numpy() for each in rolling]


def held_out_thresholds(detect: Detect, normal: CoveringWindows, smooth: int, quantile: float) -> Calibration:
    """For each series a quantile of its held-out normal rows' scores, or of all series' if it has none."""
    timelines = row_scores(normal, detect(normal), smooth)
    everything = np.concatenate(timelines)
    samples = (everything if np.isnan(scores).all() else scores for scores in timelines)
    return {"thresholds": [float(np.nanquantile(scores, quantile)) for scores in samples]}


def pooled_thresholds(detect: Detect, normal: CoveringWindows, test: CoveringWindows, quantile: float) -> Calibration:
    """One threshold from training and test errors, as the published protocol has it."""
    pooled = np.nanquantile(np.r_[detect(normal), detect(test)], quantile)
    return {"thresholds": [float(pooled)] * len(normal.spans)}


@dataclass(frozen=True)
class ValidationScorer(Scorer):
    """The error on normal rows, and how well anomalies among the same rows are found."""

    samples: CoveringWindows
    disturbed: CoveringWindows
    smooth: int

    def targets(self) -> str:
        return hash_of([span.start for span in self.samples.spans])

    def score(self, evaluate: Evaluator, calibration: Calibration, record: Record | None = None) -> Scores:
        detect, labels = reconstruction_errors(evaluate), self.disturbed.panel.labels
        assert labels is not None
        timelines = row_scores(self.disturbed, detect(self.disturbed), self.smooth)
        areas = [
            average_precision(labels[span], np.nan_to_num(scores))
            for span, scores in zip(self.disturbed.spans, timelines, strict=True)
            if labels[span].any()
        ]
        return {"mse": float(np.nanmean(detect(self.samples))), "pr_auc": float(np.mean(areas or [0]))}


@dataclass(frozen=True)
class DetectionScorer(Scorer):
    samples: CoveringWindows
    known: np.ndarray  # for each series, the training series whose threshold it takes
    smooth: int
    vus_window: int
    end_to_end: bool  # judge the windows laid end to end, overlaps and all, and not the rows

    def targets(self) -> str:
        return hash_of(self.samples.panel.bounds, self.vus_window, self.samples.steps() if self.end_to_end else 0)

    def score(self, evaluate: Evaluator, calibration: Calibration, record: Record | None = None) -> Scores:
        return self.score_detector(reconstruction_errors(evaluate), calibration, record)

    def score_detector(self, detect: Detect, calibration: Calibration, record: Record | None = None) -> Scores:
        test, errors = self.samples, detect(self.samples)
        timelines = row_scores(test, errors, self.smooth)
        limits = np.array(calibration["thresholds"])[self.known]
        if record:
            np.save(record.folder / "scores.npy", np.concatenate(timelines))
            record.charts += score_charts(test.panel, timelines, limits)
        flagged = np.mean(np.concatenate(timelines) > np.repeat(limits, test.panel.lengths))
        plain = {"flagged": float(flagged), "threshold": float(limits.mean())}
        if test.panel.labels is None or not test.panel.labels.any():
            return plain
        labels = [test.panel.labels[span] for span in test.spans]
        if self.end_to_end:
            of_series = [test.series == series for series in range(len(test.spans))]
            labels = [test.panel.labels[test.steps()[windows].ravel()] for windows in of_series]
            timelines = [errors[windows].ravel() for windows in of_series]
        return detection_scores(labels, timelines, limits, self.vus_window) | plain


def score_charts(panel: Panel, timelines: list[np.ndarray], thresholds: np.ndarray) -> list[Chart]:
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
