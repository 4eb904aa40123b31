"""What the tasks on series share: the saved state, and what is said of the split."""

import logging

import numpy as np

from tsbench.data import calendar
from tsbench.data.kinds import Panel
from tsbench.data.scaling import Scaler, Scaling, score_units
from tsbench.data.splits import Fold, Part
from tsbench.data.steps import Step
from tsbench.errors import UserError, listed
from tsbench.tasks.base import State

log = logging.getLogger(__name__)
PARTS: tuple[Part, ...] = ("training", "validation", "test")
CUT_APART = "Most series end before the test period of the whole file, so each was cut at its own end."


def tell_split(panel: Panel, fold: Fold, tested: int) -> list[str]:
    """Returns what the result must say too."""
    sizes = " / ".join(f"{(end - start).sum():,}" for start, end in map(fold.span, PARTS))
    since, firsts = "", fold.test[fold.test < fold.end]
    if panel.times is not None and len(firsts) and not fold.apart:
        since = f", from {panel.times[firsts].min()}"
    count = f"{tested:,} of {len(panel.ids):,} series"
    log.info("Split in time into %s training / validation / test rows. Testing %s%s.", sizes, count, since)
    if not fold.apart:
        return []
    log.info(CUT_APART)
    return [CUT_APART]


def units_of_scores(scaling: Scaling, panel: Panel, fold: Fold, outputs: int) -> tuple[Scaler, Scaler, list[str]]:
    """For validation and for the test, and a note on the targets that have none."""
    val, test = score_units(scaling, panel, fold)
    lacking = np.isnan(test.std[:, -outputs:]) & ~np.isnan(test.mean[:, -outputs:]) & (fold.val > fold.start)[:, None]
    if np.isnan(val.std[fold.val < fold.test, -outputs:]).all():  # there is nothing that they could swamp
        return val.filled(), test.filled(), []
    if not lacking.any():
        return val, test, []
    names = [
        f"{panel.ids[series]} {panel.columns[channel - outputs]}".strip() for series, channel in np.argwhere(lacking)
    ]
    return val, test, [f"Constant in the training rows, and so in no scaled score (mse, mae): {listed(names)}."]


def calendar_of(panel: Panel) -> tuple[str, ...]:
    return () if panel.times is None else calendar.features_for(Step.parse(str(panel.step)))


def require_observed(panel: Panel, rows: np.ndarray, part: Part) -> None:
    """Training needs every channel; scoring needs some value."""
    if part != "training":
        require_any(panel, rows, part, len(panel.columns))
    elif (empty := np.isnan(panel.values)[rows].all(0)).any():
        raise _no_value(panel.columns[empty.argmax()], part)


def require_any(panel: Panel, rows: np.ndarray, part: Part, outputs: int) -> None:
    """Of the last `outputs` channels."""
    if np.isnan(panel.values[:, -outputs:])[rows].all():
        raise _no_value(panel.columns[-outputs], part)


def _no_value(column: str, part: Part) -> UserError:
    return UserError(
        f"Column '{column}' has no value in the {part} rows. "
        "Choose the columns with dataset.columns, or cut the file to where it has data."
    )


def state_of(panel: Panel, scaler: Scaler) -> State:
    return {"layout": panel.layout | {"columns": panel.columns}, "step": panel.step, "scaler": scaler.to_state()}


def require_rows(panel: Panel, needed: int) -> None:
    if (shortest := int(panel.lengths.min())) < needed:
        name = panel.ids[panel.lengths.argmin()]
        subject = f"Series '{name}'" if name else "The file"
        raise UserError(f"{subject} has {shortest} rows, and this run needs a history of {needed}.")
