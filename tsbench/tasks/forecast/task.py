"""Poses the problem of forecasting, whichever the preset."""

import logging
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from tsbench.data.column_roles import assign_roles, candidate_targets
from tsbench.data.covariates import Roles, Series, arrange
from tsbench.data.endings import history_ends, latest_times, rows_until
from tsbench.data.extremes import without_extremes
from tsbench.data.kinds import Panel
from tsbench.data.reading.file import File
from tsbench.data.rows import between
from tsbench.data.scaling import Scaler, fit_where_sure
from tsbench.data.source import Kind, Source
from tsbench.data.splits import Fold
from tsbench.errors import UserError
from tsbench.learning.lesson import Lesson
from tsbench.samples.forecast_windows import ForecastRows
from tsbench.scoring.evaluator import Evaluator
from tsbench.spec import Spec
from tsbench.tasks import series as shared
from tsbench.tasks.base import Answer, Posed, Problem, Question, Refit, State, Task
from tsbench.tasks.forecast import judging
from tsbench.tasks.forecast.answer import forecast_file
from tsbench.tasks.forecast.familiar import seen_ranges
from tsbench.tasks.forecast.presets import Options, Preset, cycles_of, preset_for

log = logging.getLogger(__name__)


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
        panel, whole_fold, roles, horizon = self._split(data, like)
        fold = whole_fold.with_share(self.train_fraction, at_least=2)
        series = arrange(panel, roles)
        spec = like.spec if like else self._spec(series.panel, fold, roles, horizon)
        rows, state = self._fit_rows(series, spec, fold, like)
        if not like:
            state |= {"layout": _layout(panel, roles), "roles": asdict(roles)}
            _tell_roles(roles)
        val, test, notes = judging.scorers(self._preset, rows, spec, whole_fold)
        tested = len(np.unique(test.samples.series))
        finishing = judging.finishing(self, rows.panel, fold, spec)
        criterion = self._preset.shown[0]
        train = self._preset.training_windows(rows, spec, fold)
        return Problem(
            Lesson(spec, train, val, criterion, criterion, rows.history_until(fold.start, fold.val)),
            state,
            test,
            judging.shown(self._preset),
            judging.baselines(self._preset, spec),
            {"horizon": horizon} | ({"target": roles.targets[0]} if spec.outputs == 1 < len(data.columns) else {}),
            partial(judging.calibrate, self.calibrate, finishing, [val.samples]),
            offers={
                "past": roles.past,
                "known": [*roles.known, *filter(None, [roles.holidays])],
                "static": roles.static,
            },
            tested_series=tested,
            notes=shared.tell_split(panel, fold, tested) + notes,
        )

    def pose_whole(self, data: Panel, tested: Problem) -> Refit:
        panel, fold, roles, _ = self._split(data, Posed(tested.spec, tested.state))
        fold = fold.whole().with_share(self.train_fraction, at_least=2)
        rows, state = self._fit_rows(arrange(panel, roles), tested.spec, fold, None)
        train = self._preset.training_windows(rows, tested.spec, fold)
        lesson = replace(tested.lesson, train=train, history=rows.history_until(fold.start, fold.val))
        state |= {key: tested.state[key] for key in ("layout", "roles")}
        backtests = (tested.lesson.val, tested.test)
        finishing = judging.finishing(self, rows.panel, fold, tested.spec)

        def calibrate(tested_model: Evaluator, refitted: Evaluator) -> State:
            return judging.calibrate(self.calibrate, finishing, [part.samples for part in backtests], tested_model)

        return Refit(lesson, state, backtests, calibrate)

    def answer(self, evaluate: Evaluator, posed: Posed, question: Question) -> Answer:
        return forecast_file(self._preset, evaluate, posed, question)

    def _split(self, data: Panel, like: Posed | None) -> tuple[Panel, Fold, Roles, int]:
        """The rows up to the targets' last values, their fold, the columns' roles, and the horizon."""
        horizon = like.spec.horizon if like else self.horizon or data.horizon
        targets = like.state["roles"]["targets"] if like else candidate_targets(data, self.features, horizon or 3)
        ends, _ = history_ends(data, targets)
        horizon = horizon or self._preset.horizon(data, int((data.bounds[1:] - ends).max()))
        past = between(data.bounds[:-1], ends, len(data.values))
        future = data.with_rows(~past)
        if data.horizon and horizon < data.horizon:  # test on the start of the official test values, never later
            past = between(data.bounds[:-1], ends - data.horizon + horizon, len(data.values))
        if not past.any():
            raise UserError(f"Column '{targets[0]}' has no value; name another with dataset.target.")
        panel = data if past.all() else data.with_rows(past)
        if like and "tested_after" in like.state:
            return (
                panel,
                _fold_of_update(panel, like.state["tested_after"], horizon),
                Roles(**like.state["roles"]),
                horizon,
            )
        fold = self._preset.split(panel, horizon)
        if like:
            return panel, fold, Roles(**like.state["roles"]), horizon
        roles = assign_roles(panel.with_rows(fold.rows("training", panel)), future, targets, self.features, horizon)
        return panel, fold, replace(roles, calendar=self._preset.calendar(panel)), horizon

    def _spec(self, panel: Panel, fold: Fold, roles: Roles, horizon: int) -> Spec:
        preset, outputs = self._preset, len(roles.targets)
        loss = preset.loss(panel, fold.rows("training", panel), outputs)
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

    def _fit_rows(self, series: Series, spec: Spec, fold: Fold, like: Posed | None) -> tuple[ForecastRows, State]:
        """The scaled rows, and the state that was fitted on the fold's training rows, unless `like` has one."""
        preset, training = self._preset, fold.rows("training", series.panel)
        shared.require_observed(series.panel, training, "training")
        panel = without_extremes(series.panel, training)
        if like:
            state = like.state
            scaler = trusted = Scaler.from_state(state["scaler"]).for_series(panel.ids)
        else:
            scaler, trusted = fit_where_sure(preset.scaling, panel, training)
            state = shared.state_of(panel, trusted)
            state |= {"seen": seen_ranges(series, training), "until": latest_times(panel, fold.val)}
        return ForecastRows(
            replace(series, panel=panel), spec, preset.scaling, scaler, trusted, preset.shows_padding
        ), state


def _fold_of_update(panel: Panel, learned_until: State, horizon: int) -> Fold:
    """The rows that a model has not seen are its test."""
    starts, ends = panel.bounds[:-1], panel.bounds[1:]
    seen = rows_until(panel, learned_until)
    if (seen == ends).all():
        raise UserError(
            "The file has no rows after those that the run has learned from, so there is nothing to update."
        )
    if (seen - starts).max() < 2:
        raise UserError("The file has none of the rows that the run has learned from; append the new rows to them.")
    return Fold(starts, seen - np.minimum(4 * horizon, (seen - starts + 1) // 3), seen, ends)


def _layout(panel: Panel, roles: Roles) -> State:
    return panel.layout | {"columns": roles.columns, "categorical": list(roles.categories)}


def _tell_roles(roles: Roles) -> None:
    named = {"past": roles.past, "known in advance": roles.known, "static": roles.static}
    if covariates := [f"{role}: {shared.listed(names)}" for role, names in named.items() if names]:
        log.info("Forecasting %s. Covariates %s.", shared.listed(roles.targets), "; ".join(covariates))
