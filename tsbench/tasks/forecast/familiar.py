"""Says when the input of a forecast is unlike anything that training saw."""

import logging

import numpy as np

from tsbench.data.covariates import Roles, Series
from tsbench.data.kinds import Panel
from tsbench.data.rows import between, reduce_series
from tsbench.data.scaling import positions_of
from tsbench.errors import listed
from tsbench.spec import Spec
from tsbench.tasks.base import State

log = logging.getLogger(__name__)
FAR = 1  # times the width of the range that was seen, beyond either end of it


def seen_ranges(series: Series, training: np.ndarray) -> State:
    """Of the channels in each series, and of the known covariates in all."""
    panel = series.panel
    known = _extremes(series.known, training, np.array([0, len(training)]))
    return {"channels": _extremes(panel.values, training, panel.bounds).tolist(), "known": known.tolist()}


def warn_of_strange_input(series: Series, origins: np.ndarray, spec: Spec, state: State) -> None:
    if "seen" not in state:
        return
    panel, names, rows = series.panel, Roles(**state["roles"]).known, len(series.known)
    starts = panel.bounds[np.searchsorted(panel.bounds, origins) - 1]
    latest = between(np.maximum(starts, origins - spec.lookback), origins, rows)
    seen = np.array(state["seen"]["channels"], float)
    overall = np.stack([np.fmin.reduce(seen[0]), np.fmax.reduce(seen[1])])[:, None]
    positions = positions_of(panel.ids, state["scaler"]["ids"])
    seen = np.where(positions[:, None] >= 0, seen[:, positions], overall)
    far = _is_far(_extremes(panel.values, latest, panel.bounds), seen)
    strange = [f"{panel.ids[index]} {panel.columns[channel]}".strip() for index, channel in np.argwhere(far)]

    ahead = between(origins, origins + spec.horizon, rows)
    far = _is_far(_extremes(series.known, ahead, np.array([0, rows])), np.array(state["seen"]["known"], float))
    strange += [name for name, is_far in zip(names, far[0], strict=False) if is_far]
    if strange:
        log.warning("Far outside what training saw: %s. Check the units, or run 'tsbench update'.", listed(strange))


def warn_of_new_categories(panel: Panel, roles: Roles) -> None:
    for name, learned in roles.categories.items():
        if new := sorted(set(panel.categories.get(name, [])) - set(learned)):
            log.warning("Training never saw these values of '%s', so they count as missing: %s.", name, listed(new))


def _extremes(values: np.ndarray, rows: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """[2, series, columns] the lowest and the highest."""
    chosen = np.where(rows[:, None], values, np.nan)
    return np.stack([reduce_series(end, chosen, bounds, np.nan) for end in (np.fmin, np.fmax)])


def _is_far(now: np.ndarray, seen: np.ndarray) -> np.ndarray:
    margin = FAR * (seen[1] - seen[0])
    return (now[0] < seen[0] - margin) | (now[1] > seen[1] + margin)
