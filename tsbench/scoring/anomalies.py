"""Judges the scores and flags of anomaly detection against labels."""

from dataclasses import dataclass

import numpy as np

from tsbench.models.detector import Findings
from tsbench.samples.covering_windows import CoveringWindows
from tsbench.scoring import thresholds
from tsbench.scoring.alarms import Alarms, alarm_charts
from tsbench.scoring.base import Calibration, Record, Scorer, hash_of
from tsbench.scoring.detection import average_precision, detection_scores
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.finders import Direct, Finder, Reconstruction, finder_of
from tsbench.scoring.metrics import Scores

TOO_MANY = 10  # times the promised share of flags, which the result then remarks on
FEW_FLAGS = 20


def raise_alarms(findings: list[Findings], windows: CoveringWindows, calibration: Calibration) -> list[Alarms]:
    alarms = []
    for found, series in zip(findings, windows.known, strict=True):
        deciding = found.score if calibration.get("pooled") else found.own
        limits = thresholds.limits(deciding, calibration, series, windows.spec.lookback)
        alarms.append(Alarms(found.score, deciding, limits, found.channels))
    return alarms


@dataclass(frozen=True)
class ValidationScorer(Scorer):
    """The error on normal rows, and how well anomalies among the same rows are found."""

    samples: CoveringWindows
    disturbed: CoveringWindows
    smooth: int

    def targets(self) -> str:
        return hash_of([span.start for span in self.samples.spans])

    def score(self, evaluate: Evaluator, calibration: Calibration, record: Record | None = None) -> Scores:
        finder, labels = finder_of(evaluate, self.smooth), self.disturbed.panel.labels
        assert labels is not None
        areas = [
            average_precision(labels[span], found.score)
            for span, found in zip(self.disturbed.spans, finder.findings(self.disturbed), strict=True)
            if labels[span].any()
        ]
        scores = {"pr_auc": float(np.mean(areas or [0]))}
        if isinstance(finder, Reconstruction):  # last, as the evaluator keeps the loss of its latest pass
            return {"mse": float(np.nanmean(finder.errors(self.samples)))} | scores
        return scores


@dataclass(frozen=True)
class DetectionScorer(Scorer):
    samples: CoveringWindows
    smooth: int
    vus_window: int
    end_to_end: bool  # judge the windows laid end to end, overlaps and all, and not the rows

    def targets(self) -> str:
        return hash_of(self.samples.panel.bounds, self.vus_window, self.samples.steps() if self.end_to_end else 0)

    def score(self, evaluate: Evaluator, calibration: Calibration, record: Record | None = None) -> Scores:
        return self.score_finder(finder_of(evaluate, self.smooth), calibration, record)

    def score_finder(self, finder: Finder, calibration: Calibration, record: Record | None = None) -> Scores:
        test, labels = self.samples, self.samples.panel.labels
        if self.end_to_end:
            errors = finder.errors(test)
            findings = finder.merged(test, errors)
        else:
            findings = finder.explained(test) if record else finder.findings(test)
        alarms = raise_alarms(findings, test, calibration)
        scores, deciding, limits, _ = map(list, zip(*alarms, strict=True))
        if record:
            np.save(record.folder / "scores.npy", np.concatenate(scores))
            record.charts += alarm_charts(test.panel, alarms)
            record.notes += _left_out(finder, test) + _too_many_flags(alarms, labels, calibration)

        fitted = np.array(calibration["thresholds"])[test.known]
        flagged = np.concatenate([each.flags for each in alarms]).mean()
        plain = {"flagged": float(flagged), "threshold": float(fitted.mean())}
        if labels is None or not labels.any():
            return plain
        if not self.end_to_end:
            truths = [labels[span] for span in test.spans]
            return detection_scores(truths, scores, limits, self.vus_window, deciding) | plain
        of_series = [test.series == series for series in range(len(test.spans))]
        truths = [labels[test.steps()[windows].ravel()] for windows in of_series]
        unmerged = [errors[windows].ravel() for windows in of_series]
        return detection_scores(truths, unmerged, fitted, self.vus_window) | plain


def _too_many_flags(alarms: list[Alarms], labels: np.ndarray | None, calibration: Calibration) -> list[str]:
    flags = np.concatenate([each.flags for each in alarms])
    if labels is not None:
        flags = flags[~labels]
    promised = 1 - calibration.get("quantile", 0)
    if not promised or flags.sum() <= max(FEW_FLAGS, TOO_MANY * promised * len(flags)):
        return []
    return [
        f"{flags.mean():.0%} of the tested rows without an anomaly label are flagged, where {100 * promised:.2g}% of "
        "normal ones would be: they differ widely from the normal rows. If they are normal too, learn from them: "
        "all of dataset.path is taken as normal when dataset.test_path is given."
    ]


def _left_out(finder: Finder, test: CoveringWindows) -> list[str]:
    if not isinstance(finder, Direct):
        return []
    cells = sum(finder.detector.left_out(series).sum(0) for series in np.unique(test.known))
    names = [name for name, count in zip(test.panel.columns, np.asarray(cells), strict=True) if count]
    if not names:
        return []
    where = f"'{names[0]}'" if len(names) == 1 else f"{len(names)} channels, such as '{names[0]}'"
    return [f"Lone events among the normal rows were not learned from: {np.sum(cells):,} of the values of {where}."]
