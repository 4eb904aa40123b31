"""A score for each row, whether a model reconstructs windows, scores rows itself or is mere chance."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from tsbench.models.detection.lone import lone_events
from tsbench.models.detector import Detector, Findings
from tsbench.progress import with_progress
from tsbench.samples.covering_windows import CoveringWindows
from tsbench.scoring.evaluator import Evaluator
from tsbench.spec import Batch, batch_size_for

CONTEXT = 2  # look-backs of earlier rows that a detector reads before a span


class Finder(ABC):
    smooth: int  # rows in a centred moving average of the scores

    @abstractmethod
    def errors(self, windows: CoveringWindows) -> np.ndarray:
        """[windows, L], NaN at steps with nothing observed."""

    def findings(self, windows: CoveringWindows) -> list[Findings]:
        """For each span."""
        return self.merged(windows, self.errors(windows))

    def merged(self, windows: CoveringWindows, errors: np.ndarray) -> list[Findings]:
        """A row's score is its mean error over the windows that hold it."""
        by_row = _by_row(windows, errors)
        scores = [self._smoothed(by_row[span]) for span in windows.spans]
        return [Findings(each, each) for each in scores]

    def explained(self, windows: CoveringWindows) -> list[Findings]:
        """The findings with each channel's part in them."""
        return self.findings(windows)

    def held_out(self, validation: CoveringWindows) -> list[np.ndarray]:
        """For each training series the scores of normal rows that were not learned from, less any lone event."""
        by_row = _by_row(validation, self.errors(validation))
        scores = [by_row[span] for span in validation.spans]
        return [self._smoothed(np.where(lone_events(np.sqrt(each)), np.nan, each)) for each in scores]

    def _smoothed(self, scores: np.ndarray) -> np.ndarray:
        if self.smooth == 1:
            return scores
        return pd.Series(scores).rolling(self.smooth, min_periods=1, center=True).mean().to_numpy()


def _by_row(windows: CoveringWindows, errors: np.ndarray) -> np.ndarray:
    seen, rows = ~np.isnan(errors), len(windows.panel.values)
    steps = windows.steps()[seen]
    count = np.bincount(steps, minlength=rows)
    return np.bincount(steps, errors[seen], rows) / np.where(count, count, np.nan)


@dataclass(frozen=True)
class Reconstruction(Finder):
    """The error is the mean square over the channels."""

    evaluate: Evaluator
    smooth: int

    def _squares(self, windows: CoveringWindows) -> Iterator[tuple[Batch, Tensor]]:
        batches = math.ceil(len(windows) / (self.evaluate.batch_size or batch_size_for(windows.spec)))
        for batch, prediction in with_progress(self.evaluate(windows), batches, "Scoring rows"):
            squares = ((prediction.point - batch.target) * batch.mask).square()
            yield batch, squares.nan_to_num_(np.inf, np.inf)  # so that a diverged model is not taken for a gap

    def errors(self, windows: CoveringWindows) -> np.ndarray:
        errors = np.empty((len(windows), windows.spec.lookback), np.float32)
        for batch, squares in self._squares(windows):
            errors[batch.rows.numpy()] = (squares.sum(-1) / batch.mask.sum(-1)).numpy()
        return errors

    def explained(self, windows: CoveringWindows) -> list[Findings]:
        steps, errors = torch.from_numpy(windows.steps()), torch.empty(len(windows), windows.spec.lookback)
        totals = torch.zeros(windows.panel.values.shape)
        for batch, squares in self._squares(windows):
            errors[batch.rows] = squares.sum(-1) / batch.mask.sum(-1)
            totals.index_add_(0, steps[batch.rows].flatten(), squares.flatten(0, 1))
        holding = steps.flatten().bincount(minlength=len(totals)).clamp(min=1)
        channels, findings = (totals / holding[:, None]).sqrt().numpy(), self.merged(windows, errors.numpy())
        return [found._replace(channels=channels[span]) for found, span in zip(findings, windows.spans, strict=True)]


@dataclass(frozen=True)
class Direct(Finder):
    detector: Detector
    smooth: int

    def errors(self, windows: CoveringWindows) -> np.ndarray:
        scores = np.full(len(windows.panel.values), np.nan, np.float32)
        for span, found in zip(windows.spans, self._detect(windows), strict=True):
            scores[span] = found.score
        return scores[windows.steps()]

    def findings(self, windows: CoveringWindows) -> list[Findings]:
        detected = self._detect(windows)
        return [Findings(self._smoothed(score), self._smoothed(own), channels) for score, own, channels in detected]

    def _detect(self, windows: CoveringWindows) -> list[Findings]:
        panel, starts = windows.panel, np.array([span.start for span in windows.spans])
        context = np.minimum(CONTEXT * windows.spec.lookback, starts - panel.bounds[:-1])
        values = [panel.values[first:end] for first, end in zip(starts - context, panel.bounds[1:], strict=True)]
        detected = self.detector.detect(windows.known.tolist(), values)
        return [found.after(rows) for found, rows in zip(detected, context, strict=True)]

    def held_out(self, validation: CoveringWindows) -> list[np.ndarray]:
        return [self._smoothed(self.detector.held_out(series)) for series in validation.known]


@dataclass(frozen=True)
class Chance(Finder):
    by_step: bool  # a random score for each step of each window, not for each row
    smooth: int

    def errors(self, windows: CoveringWindows) -> np.ndarray:
        rows, steps = len(windows.panel.values), windows.steps()
        random = np.random.default_rng(rows)
        return random.random(steps.shape) if self.by_step else random.random(rows)[steps]


def finder_of(evaluate: Evaluator, smooth: int) -> Finder:
    model = evaluate.predictor.model
    return Direct(model, smooth) if isinstance(model, Detector) else Reconstruction(evaluate, smooth)
