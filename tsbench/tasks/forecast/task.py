"""Poses the problem of forecasting, whichever the preset."""

from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from tsbench.data.covariates import Roles, Series, arrange
from tsbench.data.endings import latest_times
from tsbench.data.extremes import without_extremes
from tsbench.data.kinds import Panel
from tsbench.data.reading.file import File
from tsbench.data.scaling import fit_where_sure
from tsbench.data.source import Kind, Source
from tsbench.data.splits import Fold
from tsbench.learning.lesson import Lesson
from tsbench.models.base import Reading
from tsbench.samples.forecast_windows import ForecastRows
from tsbench.scoring.evaluator import Evaluator
from tsbench.spec import Spec
from tsbench.tasks import series as shared
from tsbench.tasks.base import Answer, Posed, Problem, Question, Refit, State, Task
from tsbench.tasks.forecast import judging
from tsbench.tasks.forecast.answer import forecast_file, saved_rows
from tsbench.tasks.forecast.cut import Cut, cut_like, first_cut, forgotten_rows
from tsbench.tasks.forecast.familiar import seen_ranges
from tsbench.tasks.forecast.presets import Options, Preset, cycles_of, preset_for


@dataclass(frozen=True)
class Forecast(Options, Task):
    target = "future"

    @property
    def _preset(self) -> Preset:
        return preset_for(self)

    def kind_in(self, source: Source) -> Kind:
        if isinstance(source, File):
            return "collection"
        return next((kind for kind in self._preset.kinds if hasattr(source, kind)), self._preset.kinds[0])

    def pose(self, data: Panel, like: Posed | None = None) -> Problem:
        if like and "tested_after" in like.state and not self.backtests:
            return replace(self, backtests=1).pose(data, like)  # the new rows may be too few for overlapping windows
        preset = self._preset
        cut = cut_like(data, preset, like) if like else first_cut(data, preset)
        fold = cut.fold.with_share(self.train_fraction, at_least=2)
        series = _series(cut, fold)
        spec = like.spec if like else self._spec(cut, series.panel, fold)
        if like:
            rows, state = saved_rows(preset, series, like), like.state
        else:
            rows, state = self._fitted_rows(cut, series, spec, fold)
        val, test, notes = judging.scorers(preset, rows, spec, cut.fold)
        tested_series = len(np.unique(test.samples.series))
        train, criterion = preset.training_windows(rows, spec, fold), preset.criterion(spec)
        notes += preset.notes(series.panel, fold.rows("training", series.panel), spec) + forgotten_rows(cut, state)
        return Problem(
            Lesson(spec, train, val, criterion, criterion, rows.history_until(fold.start, fold.val)),
            state,
            test,
            judging.shown(preset),
            judging.baselines(preset, spec),
            _setting(cut),
            partial(judging.calibrate, self.calibrate, judging.finishing(self, rows.panel, fold, spec), [val.samples]),
            offers=_offers(cut.roles),
            tested_series=tested_series,
            notes=shared.tell_split(cut.panel, fold, tested_series) + notes,
        )

    def pose_whole(self, data: Panel, tested: Problem) -> Refit:
        cut = cut_like(data, self._preset, Posed(tested.spec, tested.state))
        fold = cut.fold.whole().with_share(self.train_fraction, at_least=2)
        rows, state = self._fitted_rows(cut, _series(cut, fold), tested.spec, fold)
        train = self._preset.training_windows(rows, tested.spec, fold)
        lesson = replace(tested.lesson, train=train, history=rows.history_until(fold.start, fold.val))
        backtests = (tested.lesson.val, tested.test)
        finishing = judging.finishing(self, rows.panel, fold, tested.spec)

        def calibrate(tested_model: Evaluator, refitted: Evaluator) -> State:
            return judging.calibrate(self.calibrate, finishing, [part.samples for part in backtests], tested_model)

        return Refit(lesson, state, backtests, calibrate)

    def answer(self, evaluate: Evaluator, posed: Posed, question: Question) -> Answer:
        return forecast_file(self._preset, evaluate, posed, question)

    def _spec(self, cut: Cut, panel: Panel, fold: Fold) -> Spec:
        preset, roles, horizon, outputs = self._preset, cut.roles, cut.horizon, len(cut.roles.targets)
        loss = preset.loss(panel, fold.rows("training", panel), roles)
        return Spec(
            "future",
            preset.lookback(panel, horizon, int((fold.val - fold.start).max())),
            horizon,
            len(panel.columns),
            outputs,
            calendar=shared.calendar_of(panel) if preset.time_features else (),
            season=panel.season,
            cycles=cycles_of(panel),
            known=roles.known_covariates(),
            static=roles.static_covariates(),
            loss=loss,
            marks_zero=self.preset != "long" or "mape" in loss,
        )

    def _fitted_rows(self, cut: Cut, series: Series, spec: Spec, fold: Fold) -> tuple[ForecastRows, State]:
        """The scaled rows, and the state that was fitted on the fold's training rows."""
        preset, panel, training = self._preset, series.panel, fold.rows("training", series.panel)
        scaler, trusted = fit_where_sure(preset.scaling, panel, training)
        state = shared.state_of(panel, trusted) | {
            "layout": panel.layout | {"columns": cut.roles.columns, "categorical": list(cut.roles.categories)},
            "roles": asdict(cut.roles),
            "seen": seen_ranges(series, training),
            "until": latest_times(panel, fold.val),
        }
        return ForecastRows(series, spec, preset.scaling, scaler, trusted, preset.shows_padding), state


def _series(cut: Cut, fold: Fold) -> Series:
    series, training = arrange(cut.panel, cut.roles), fold.rows("training", cut.panel)
    shared.require_any(series.panel, training, "training", len(cut.roles.targets))
    return replace(series, panel=without_extremes(series.panel, training))


def _setting(cut: Cut) -> State:
    if len(cut.roles.targets) == 1 and len(cut.panel.columns) > 1:
        return {"horizon": cut.horizon, "target": cut.roles.targets[0]}
    return {"horizon": cut.horizon}


def _offers(roles: Roles) -> dict[Reading, list[str]]:
    known = [*roles.known, "holidays"] if roles.holidays else roles.known
    return {"past": roles.past, "known": known, "static": roles.static}
