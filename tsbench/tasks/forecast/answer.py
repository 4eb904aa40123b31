"""Forecasts past the end of a user's file."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from tsbench.chart import Chart
from tsbench.data import terms
from tsbench.data.covariates import Roles, Series, arrange
from tsbench.data.endings import extended, history_ends
from tsbench.data.extremes import without_extremes
from tsbench.data.kinds import Panel
from tsbench.data.rows import between, count_rows, ranges
from tsbench.data.scaling import Scaler
from tsbench.errors import UserError, listed
from tsbench.samples.forecast_windows import ForecastRows, HeldOutWindows
from tsbench.scoring.base import EXAMPLES
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.forecast_tables import forecast_chart, forecast_columns, forecast_keys
from tsbench.scoring.forecasts import forecasts
from tsbench.spec import Spec
from tsbench.tasks.base import Answer, Posed, Question
from tsbench.tasks.forecast.familiar import warn_of_new_categories, warn_of_strange_input
from tsbench.tasks.forecast.presets import Preset

log = logging.getLogger(__name__)


def forecast_file(preset: Preset, evaluate: Evaluator, posed: Posed, question: Question) -> Answer:
    spec, state, roles = posed.spec, posed.state, Roles(**posed.state["roles"])
    panel = replace(question.file.collection(state["layout"], question.future), season=spec.season)
    terms.require_same_step(panel, state)
    ends, live = _live_series(panel, roles, spec)
    onward = extended(panel, ends, np.where(live, spec.horizon, 0), state["step"])
    origins = onward.bounds[1:][live] - spec.horizon
    keys = forecast_keys(panel, ends[live], spec.horizon, state["step"])
    _require_known(onward, origins, keys, roles, spec.horizon)

    series = arrange(onward, roles)
    # An extreme last value may be the start of a new level, so it stays.
    before_last = between(onward.bounds[:-1][live], origins - 1, len(onward.values))
    series = replace(series, panel=without_extremes(series.panel, before_last))
    warn_of_new_categories(panel, roles)
    warn_of_strange_input(series, origins, spec, state)
    rows = saved_rows(preset, series, posed)
    levels, targets, parts = list(preset.options.levels), panel.with_columns(roles.targets), []
    charts: list[Chart] = []
    for forecast in forecasts(evaluate, HeldOutWindows(rows, spec, origins, onward.bounds[1:]), posed.calibration):
        parts.append(forecast_columns(forecast, roles.targets, levels))
        for window, channel in np.ndindex(len(forecast.point), spec.outputs):
            if len(charts) == EXAMPLES:
                break
            origin = ends[live][forecast.batch.rows[window]]
            charts.append(forecast_chart(targets, origin, forecast, window, channel - spec.outputs, levels))
    columns = _without_stale(pd.concat(parts, ignore_index=True), targets, ends, live, spec)
    return Answer(pd.concat([keys.reset_index(drop=True), columns], axis=1), charts)


def saved_rows(preset: Preset, series: Series, posed: Posed) -> ForecastRows:
    """Scaled as a fitted model expects them."""
    scaler = Scaler.from_state(posed.state["scaler"]).for_series(series.panel.ids)
    return ForecastRows(series, posed.spec, preset.scaling, scaler, scaler, preset.shows_padding)


def _live_series(panel: Panel, roles: Roles, spec: Spec) -> tuple[np.ndarray, np.ndarray]:
    """Where each series' history ends, and which series are to be forecast."""
    ends, silence = history_ends(panel, roles.targets)
    live = silence <= max(spec.horizon, min(spec.season, 7), 3)
    if not live.any():
        raise UserError(f"Column '{roles.targets[0]}' has no value, so there is nothing to forecast from.")
    if not live.all():
        stopped = [panel.ids[index] for index in np.flatnonzero(~live)]
        log.warning("Left out %d series that have stopped: %s.", len(stopped), listed(stopped))
    return ends, live


def _require_known(onward: Panel, origins: np.ndarray, keys: pd.DataFrame, roles: Roles, horizon: int) -> None:
    ahead, is_given = ranges(origins, origins + horizon), np.asarray(onward.origins) >= 0
    for name in roles.known:
        empty = np.isnan(onward.values[:, onward.columns.index(name)])
        missing = empty[ahead]
        # An empty cell of text is a value of its own, such as "no event", if the row is there at all.
        if name in roles.categories:
            missing &= ~is_given[ahead]
        if not missing.any():
            continue
        places = listed(keys[missing].astype(str).agg(" ".join, axis=1).tolist())
        is_gappy = np.delete(empty & is_given, ahead).any()
        if not (is_gappy and is_given[ahead].all()) or missing.reshape(-1, horizon).all(1).any():
            raise UserError(
                f"'{name}' is known in advance, but has no value for {places}. Add rows with those values "
                "and an empty target, or give them with --future; or train with dataset.known=[]."
            )
        log.warning("'%s' has gaps, in the past and for %s. Those steps are forecast without it.", name, places)


def _without_stale(
    columns: pd.DataFrame, targets: Panel, ends: np.ndarray, live: np.ndarray, spec: Spec
) -> pd.DataFrame:
    """Empties the forecasts of a target that has long had no value, in a series whose other targets go on."""
    reach = max(spec.lookback, spec.horizon, spec.season, 7)
    recent = between(np.maximum(ends - reach, targets.bounds[:-1]), ends, len(targets.values))
    stale = count_rows(recent[:, None] & ~np.isnan(targets.values), targets.bounds)[live] == 0
    if not stale.any():
        return columns
    names = [name for name, gone in zip(targets.columns, stale.any(0), strict=True) if gone]
    log.warning("Left empty where it has no value in the last %d rows: %s.", reach, listed(names))
    return columns.mask(stale.repeat(spec.horizon, 0).repeat(columns.shape[1] // spec.outputs, 1))
