"""Fill in hidden cells of a window. Only the hidden cells are scored."""

import logging
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveInt

from tsbench.data import terms
from tsbench.data.extremes import without_extremes
from tsbench.data.kinds import Panel
from tsbench.data.rows import covering, ranges, series_at
from tsbench.data.scaling import Scaler, Standard
from tsbench.data.splits import Fold, by_shares
from tsbench.errors import UserError
from tsbench.learning.lesson import Lesson
from tsbench.models.estimators.interpolation import Interpolation
from tsbench.samples.masked_windows import MaskedWindows
from tsbench.samples.windows import Rows, Windows
from tsbench.scoring.base import EXAMPLES
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.imputation import ImputationScorer, fill_chart
from tsbench.spec import Spec
from tsbench.tasks import series
from tsbench.tasks.base import Answer, Posed, Problem, Protocol, Question, Refit, Share, Task

log = logging.getLogger(__name__)
# The share of a held-out window that must lie in its own part. The reference's windows start in the part before.
OWN_SHARE = {"strict": 1, "published": 0}


@dataclass(frozen=True)
class Imputation(Task):
    lookback: Annotated[int, Field(ge=2)] | None = None
    mask_rate: Annotated[float, Field(gt=0, lt=1)] = 0.25
    pattern: Literal["scattered", "blocks"] = "scattered"
    block: PositiveInt = 12
    train_fraction: Share = 1.0
    all_arrays: bool = False
    protocol: Protocol = "strict"

    kind = "series"
    target = "window"

    def pose(self, data: Panel, like: Posed | None = None) -> Problem:
        panel = data.with_columns(like.state["layout"]["columns"]) if like else data
        spec = like.spec if like else self._spec(panel)
        whole_fold = by_shares(panel, spec.lookback)
        fold = whole_fold.with_share(self.train_fraction)
        origins = self._origins(panel, fold, spec.lookback)
        for part in series.PARTS:
            series.require_observed(panel, fold.rows(part, panel), part)
        training = fold.rows("training", panel)
        panel = without_extremes(panel, training)
        scaler = Scaler.from_state(like.state["scaler"]) if like else Standard().fit(panel, training)
        val_unit, test_unit, notes = series.units_of_scores(Standard(), panel, whole_fold, spec.channels)
        # A series that training has not seen is scaled by its rows up to the end of the part in hand.
        scalers = (scaler, scaler.otherwise(val_unit), scaler.otherwise(test_unit))
        shared = Rows(panel, scaler.filled(), spec)
        rows = [Rows(panel, each.filled(), spec) if np.isnan(scaler.mean).any() else shared for each in scalers]
        train, val, test = (self._windows(rows[part], spec, origins[part], seed=part) for part in range(3))
        tested = len(np.unique(series_at(panel, origins[2] - 1)))
        blocks = {"block": self.block} if self.pattern == "blocks" else {}
        return Problem(
            Lesson(spec, train, ImputationScorer(val, val_unit), "mse", "mse"),
            like.state if like else series.state_of(panel, scaler),
            ImputationScorer(test, test_unit, self.all_arrays),
            ("mse", "mae", "crps", "coverage_90"),
            {"interpolation": Interpolation(spec)},
            {"window": spec.lookback, "mask_rate": self.mask_rate} | blocks,
            tested_series=tested,
            notes=series.tell_split(panel, fold, tested) + notes,
        )

    def pose_whole(self, data: Panel, tested: Problem) -> Refit:
        fold = by_shares(data, tested.spec.lookback).whole().with_share(self.train_fraction)
        training = fold.rows("training", data)
        panel = without_extremes(data, training)
        scaler = Standard().fit(panel, training)
        origins = ranges(fold.start + tested.spec.lookback, fold.end + 1)
        train = self._windows(Rows(panel, scaler.filled(), tested.spec), tested.spec, origins, seed=0)
        return Refit(replace(tested.lesson, train=train), series.state_of(panel, scaler))

    def _spec(self, panel: Panel) -> Spec:
        length, channels = self.lookback or max(2, min(96, int(panel.lengths.max()) // 10)), len(panel.columns)
        if not self.lookback and length < 96:
            log.info("Windows of %d rows, to fit the data; task.lookback sets another length.", length)
        calendar = series.calendar_of(panel)
        return Spec(
            "window", length, length, channels, channels, calendar=calendar, season=panel.season, hidden_targets=True
        )

    def _origins(self, panel: Panel, fold: Fold, length: int) -> list[np.ndarray]:
        """The ends of the training, validation and test windows."""
        earliest, own = panel.bounds[:-1] + length, OWN_SHARE[self.protocol] * length
        origins = [
            ranges(fold.start + length, fold.val + 1),
            ranges(np.maximum(fold.val + own, earliest), fold.test + 1),
            ranges(np.maximum(fold.test + own, earliest), fold.end + 1),
        ]
        if not all(map(len, origins)):
            raise UserError(
                f"Windows of {length} rows need a series of {int(length * (2 + 1 / self.train_fraction))} rows and "
                f"the longest has {panel.lengths.max()}; lower task.lookback."
            )
        return origins

    def _windows(self, rows: Rows, spec: Spec, origins: np.ndarray, seed: int) -> MaskedWindows:
        """Seed 0 is training's, whose masks are drawn afresh each time."""
        block = self.block if self.pattern == "blocks" else 1
        return MaskedWindows(rows, spec, origins, self.mask_rate, block, seed, fixed=seed > 0)

    def answer(self, evaluate: Evaluator, posed: Posed, question: Question) -> Answer:
        table, spec, length = question.file.table(), posed.spec, posed.spec.lookback
        panel = question.file.panel(table, posed.state["layout"])
        terms.require_same_step(panel, posed.state)
        series.require_rows(panel, length)
        gaps = np.isnan(panel.values)
        own = Standard().fit(panel, np.ones(len(gaps), bool))
        scaler = Scaler.from_state(posed.state["scaler"]).for_series(panel.ids).otherwise(own).filled()
        ends = covering(panel.bounds[:-1], panel.bounds[1:], length, max(1, length // 2))
        # Where windows overlap, the one with more context on both sides counts for more.
        weight = np.minimum(np.arange(length) + 1, length - np.arange(length))[:, None]
        total, weights = np.zeros(gaps.shape), np.zeros((len(gaps), 1))
        for batch, prediction in evaluate(Windows(Rows(panel, scaler, spec), spec, ends)):
            for end, window in zip(ends[batch.rows.numpy()], prediction.point.numpy(), strict=True):
                total[end - length : end] += window * weight
                weights[end - length : end] += weight
        filled = np.where(gaps, scaler.at(panel.series_of_row).restore(total / weights), np.nan)
        charts = []
        for channel in np.flatnonzero(gaps.any(0))[:EXAMPLES]:
            start = int(ends[np.searchsorted(ends, gaps[:, channel].argmax(), "right")]) - length
            charts.append(fill_chart(panel, start, filled[start : start + length], channel))
        return Answer(terms.completed(table, panel, filled), charts)
