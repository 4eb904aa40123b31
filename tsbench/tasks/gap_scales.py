"""How imputation scales what training has not seen: a late series, or a channel that a series never has."""

import logging
from dataclasses import replace

import numpy as np

from tsbench.data.extremes import lone_extremes
from tsbench.data.kinds import Panel
from tsbench.data.rows import per_row
from tsbench.data.scaling import Scaler, Standard
from tsbench.errors import listed

log = logging.getLogger(__name__)
ALIKE = 2  # series share a level in a channel if their means lie within this many deviations of the middle one


def scaled_by_first_values(scaler: Scaler, panel: Panel, rows: np.ndarray, count: int) -> tuple[Scaler, np.ndarray]:
    """What the scaler lacks comes from the first `count` values in these rows. Also returns those cells, which must
    not be scored, as the scale gives them away."""
    seen = rows[:, None] & ~np.isnan(panel.values) & per_row(np.isnan(scaler.mean), panel)
    if not seen.any():
        return scaler.filled(), seen
    before = seen.cumsum(0) - seen
    first = seen & (before - per_row(before[panel.bounds[:-1].clip(max=len(seen) - 1)], panel) < count)
    own = Standard().fit(replace(panel, values=np.where(first, panel.values, np.nan)), rows)
    return scaler.otherwise(own).filled(), first


def scaled_for_filling(trained: Scaler, panel: Panel) -> tuple[Scaler, np.ndarray]:
    """The scaler for a file, and [series, channels] true where nothing tells the level, so that no fill is given."""
    everything = np.ones(len(panel.values), bool)
    usual = replace(panel, values=np.where(lone_extremes(panel, everything), np.nan, panel.values))
    scaler = trained.for_series(panel.ids).otherwise(Standard().fit(usual, everything))
    never = np.isnan(scaler.mean)
    if not never.any():
        return scaler.filled(), never
    # The training series, the file's own, and last a series without values, which gets their medians.
    nothing = np.full((1, len(panel.columns)), np.nan)
    others = Scaler([], np.r_[trained.mean, scaler.mean, nothing], np.r_[trained.std, scaler.std, nothing])
    level, spread = others.filled().at(np.array([-1]))
    unknown = never & (np.abs(others.mean - level) > ALIKE * spread).any(0)
    if (never & ~unknown).any():
        log.warning("No value at all, so estimated from the other series: %s.", _names(panel, never & ~unknown))
    if unknown.any():
        log.warning(
            "Left empty, having no value at all while the other series differ in level: %s.", _names(panel, unknown)
        )
    return scaler.otherwise(Scaler(panel.ids, level, spread)).filled(), unknown


def _names(panel: Panel, cells: np.ndarray) -> str:
    return listed(
        f"'{panel.columns[channel]}'" + (f" of '{panel.ids[series]}'" if panel.ids[series] else "")
        for series, channel in np.argwhere(cells)
    )
