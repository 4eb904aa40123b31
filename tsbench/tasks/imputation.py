"""Fill in hidden cells of a window. Only the hidden cells are scored."""

import logging
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveInt

from tsbench.data import terms
from tsbench.data.extremes import without_extremes
from tsbench.data.kinds import Panel
from tsbench.data.marks import marked_cells
from tsbench.data.rows import ranges, series_at
from tsbench.data.scaling import Scaler, Standard, fit_where_sure
from tsbench.data.splits import Fold, by_shares
from tsbench.errors import UserError, listed
from tsbench.learning.lesson import Lesson
from tsbench.models.estimators.interpolation import Interpolation
from tsbench.samples.masked_windows import MaskedWindows
from tsbench.samples.windows import Rows
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.fills import Floor, fill_gaps
from tsbench.scoring.imputation import ImputationScorer, MarkedScorer, gap_charts
from tsbench.spec import Spec
from tsbench.tasks import series
from tsbench.tasks.base import Answer, Posed, Problem, Protocol, Question, Refit, Share, State, Task
from tsbench.tasks.gap_scales import scaled_by_first_values, scaled_for_filling

log = logging.getLogger(__name__)
# The share of a held-out window that must lie in its own part. The reference's windows start in the part before.
OWN_SHARE = {"strict": 1, "published": 0}


@dataclass(frozen=True)
class Imputation(Task):
    lookback: Annotated[int, Field(ge=2)] | None = None
    mask_rate: Annotated[float, Field(gt=0, lt=1)] = 0.25
    pattern: Literal["scattered", "blocks"] = "scattered"
    block: PositiveInt = 12
    mask: str | list[str] | None = None
    floor: Literal["auto"] | float | None = None
    train_fraction: Share = 1.0
    all_arrays: bool = False
    protocol: Protocol = "strict"

    kind = "series"
    target = "window"

    def pose(self, data: Panel, like: Posed | None = None) -> Problem:
        panel, marked = self._unmarked(data)
        spec = like.spec if like else self._spec(panel)
        if like:
            panel = panel.with_columns(like.state["layout"]["columns"])
        whole_fold = by_shares(panel, spec.lookback)
        fold = whole_fold.with_share(self.train_fraction)
        origins = self._origins(panel, fold, spec.lookback)
        rows = [fold.rows(part, panel) for part in series.PARTS]
        for part, own in zip(series.PARTS[: 3 if marked is None else 2], rows, strict=False):
            series.require_observed(panel, own, part)
        panel = without_extremes(panel, rows[0], rows[0] | rows[1])
        state = like.state if like else self._state(panel, rows[0])
        val_unit, test_unit, notes = series.units_of_scores(Standard(), panel, whole_fold, spec.channels)
        train, val, test = self._windows(panel, state, spec, origins, list(np.logical_or.accumulate(rows)))
        floor = _floor_in(state)
        problem = Problem(
            Lesson(spec, train, ImputationScorer(val, val_unit, floor), "mse", "mse"),
            state,
            ImputationScorer(test, test_unit, floor, self.all_arrays),
            ("mse", "mae", "crps", "coverage_90"),
            {"interpolation": Interpolation(spec)},
        )
        if marked is not None:
            return self._testing_marked(problem, data.with_columns(panel.columns), marked, test_unit)
        tested = len(np.unique(series_at(panel, origins[2] - 1)))
        blocks = {"block": self.block} if self.pattern == "blocks" else {}
        setting = {"window": spec.lookback, "mask_rate": self.mask_rate} | blocks
        return replace(
            problem, setting=setting, tested_series=tested, notes=series.tell_split(panel, fold, tested) + notes
        )

    def pose_whole(self, data: Panel, tested: Problem) -> Refit:
        panel, spec = data.with_columns(tested.state["layout"]["columns"]), tested.spec
        fold = by_shares(panel, spec.lookback).whole().with_share(self.train_fraction)
        training = fold.rows("training", panel)
        panel = without_extremes(panel, training)
        state = self._state(panel, training)
        (train,) = self._windows(panel, state, spec, [ranges(fold.start + spec.lookback, fold.end + 1)], [training])
        return Refit(replace(tested.lesson, train=train), state)

    def _unmarked(self, data: Panel) -> tuple[Panel, np.ndarray | None]:
        """With gaps for the cells that the user marked, wherever they lie, so that nothing is learned from them."""
        if not self.mask:
            return data, None
        panel, marked = marked_cells(data, [self.mask] if isinstance(self.mask, str) else self.mask)
        return replace(panel, values=np.where(marked, np.nan, panel.values)), marked

    def _testing_marked(self, problem: Problem, panel: Panel, marked: np.ndarray, unit: Scaler) -> Problem:
        shown = replace(panel, values=np.where(marked, np.nan, panel.values))
        scaler, _ = scaled_for_filling(Scaler.from_state(problem.state["scaler"]), shown)
        channels = listed(np.array(panel.columns)[marked.any(0)])
        return replace(
            problem,
            test=MarkedScorer(problem.test.samples, panel, marked, scaler, unit, _floor_in(problem.state)),
            setting={"window": problem.spec.lookback},
            tested_series=len(np.unique(panel.series_of_row[marked.any(1)])),
            notes=[f"The test is the {marked.sum():,} cells that task.mask marks in {channels}; see marked.csv."],
        )

    def _state(self, panel: Panel, training: np.ndarray) -> State:
        _, scaler = fit_where_sure(Standard(), panel, training)
        if self.floor == "auto":
            floor = [None if negative else 0.0 for negative in (panel.values[training] < 0).any(0)]
        else:
            floor = [self.floor] * len(panel.columns)
        return series.state_of(panel, scaler) | {"floor": floor, "floor_is_guess": self.floor == "auto"}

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

    def _windows(
        self, panel: Panel, state: State, spec: Spec, origins: list[np.ndarray], rows_so_far: list[np.ndarray]
    ) -> list[MaskedWindows]:
        """For each part. The first is training, whose masks are drawn afresh each time."""
        trained, block = Scaler.from_state(state["scaler"]), self.block if self.pattern == "blocks" else 1
        shared, windows = Rows(panel, trained.filled(), spec), []
        for seed, (ends, so_far) in enumerate(zip(origins, rows_so_far, strict=True)):
            scaler, spared = scaled_by_first_values(trained, panel, so_far, max(2, spec.lookback // 2))
            rows = Rows(panel, scaler, spec) if spared.any() else shared
            windows.append(MaskedWindows(rows, spec, ends, self.mask_rate, block, seed, seed > 0, spared))
        return windows

    def answer(self, evaluate: Evaluator, posed: Posed, question: Question) -> Answer:
        table = question.file.table()
        panel = question.file.panel(table, posed.state["layout"])
        terms.require_same_step(panel, posed.state)
        scaler, unknown = scaled_for_filling(Scaler.from_state(posed.state["scaler"]), panel)
        filled = fill_gaps(evaluate, panel, scaler, _floor_in(posed.state))
        filled[unknown[panel.series_of_row]] = np.nan
        return Answer(terms.completed(table, panel, filled), gap_charts(panel, filled, posed.spec.lookback))


def _floor_in(state: State) -> Floor:
    """Runs of format 1 have none."""
    return Floor(state.get("floor", [None]), state.get("floor_is_guess", False))
