"""From data as it was read to the rows, parts and columns of a forecast."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from tsbench.data.column_roles import assign_roles, candidate_targets
from tsbench.data.covariates import Roles
from tsbench.data.endings import history_ends, rows_until
from tsbench.data.kinds import Panel
from tsbench.data.rows import between
from tsbench.data.splits import Fold
from tsbench.errors import UserError, listed
from tsbench.tasks.base import Posed, State
from tsbench.tasks.forecast.presets import Preset

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cut:
    panel: Panel  # without the future rows
    fold: Fold
    roles: Roles
    horizon: int


def first_cut(data: Panel, preset: Preset) -> Cut:
    features, horizon = preset.options.features, preset.options.horizon or data.horizon
    targets = candidate_targets(data, features, horizon)
    ends, _ = history_ends(data, targets)
    if (ends == data.bounds[:-1]).all():
        raise UserError(f"Column '{targets[0]}' has no value; name another with dataset.target.")
    future = data.with_rows(between(ends, data.bounds[1:], len(data.values)))
    horizon = horizon or preset.horizon(data, int(future.lengths.max()))
    panel = _history(data, ends, horizon)
    fold = preset.split(panel, horizon)
    roles = assign_roles(panel.with_rows(fold.rows("training", panel)), future, targets, features, horizon)
    _tell_roles(roles)
    return Cut(panel, fold, replace(roles, calendar=preset.calendar(panel)), horizon)


def cut_like(data: Panel, preset: Preset, posed: Posed) -> Cut:
    """With the columns and the horizon of a fitted model."""
    roles, horizon = Roles(**posed.state["roles"]), posed.spec.horizon
    panel = _history(data, history_ends(data, roles.targets)[0], horizon)
    if "tested_after" in posed.state:
        return Cut(panel, _fold_of_update(panel, posed.state["tested_after"], horizon), roles, horizon)
    return Cut(panel, preset.split(panel, horizon), roles, horizon)


def _history(data: Panel, ends: np.ndarray, horizon: int) -> Panel:
    if data.horizon and horizon < data.horizon:  # test on the start of the official test values, never later
        ends = ends - data.horizon + horizon
    if (ends == data.bounds[1:]).all():
        return data
    return data.with_rows(between(data.bounds[:-1], ends, len(data.values)))


def _fold_of_update(panel: Panel, learned_until: State, horizon: int) -> Fold:
    """The rows that a model has not seen are its test. Only the baselines' intervals need the validation rows."""
    starts, ends = panel.bounds[:-1], panel.bounds[1:]
    seen = rows_until(panel, learned_until)
    if (seen == ends).all():
        raise UserError("The file has no rows after those that the run has learned from: there is nothing to update.")
    if (seen - starts).max() < 2:
        raise UserError("The file has none of the rows that the run has learned from; append the new rows to them.")
    return Fold(starts, seen - np.minimum(4 * horizon, (seen - starts + 1) // 3), seen, ends)


def forgotten_rows(cut: Cut, state: State) -> list[str]:
    """A sentence if an update's file lacks rows that the run has learned from."""
    if "tested_after" not in state:
        return []
    earlier, learned = int((cut.fold.test - cut.fold.start).sum()), state["tested_after"]["rows"]
    if earlier >= learned:
        return []
    return [
        f"The run had learned from {learned:,} rows, and this file has only {earlier:,} up to the same time. The "
        "refit knows only this file: to keep the others, append the new rows to the old ones."
    ]


def _tell_roles(roles: Roles) -> None:
    named = {"past": roles.past, "known in advance": roles.known, "static": roles.static}
    if covariates := [f"{role}: {listed(names)}" for role, names in named.items() if names]:
        log.info("Forecasting %s. Covariates %s.", listed(roles.targets), "; ".join(covariates))
