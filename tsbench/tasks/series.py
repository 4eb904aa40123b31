"""What the tasks on series share: the split in time, the saved state, and the user's terms."""

import logging
from typing import Any

import numpy as np

from tsbench.data import calendar
from tsbench.data.kinds import Panel
from tsbench.data.scaling import Scaler
from tsbench.data.steps import Step
from tsbench.errors import UserError

log = logging.getLogger(__name__)
PARTS = {"train": "training", "val": "validation", "test": "test"}


def split_in_time(panel: Panel, at_least: int) -> np.ndarray:
    """[3, series] ends of the training, validation and test rows: the benchmark's, or 70 / 10 / 20.

    Dated series are all cut at the same two times, so none is trained on a day on which another is tested.
    """
    starts, ends = panel.bounds[:-1], panel.bounds[1:]
    if panel.borders:
        return np.array(panel.borders)[:, None]

    def cuts(rows: Any) -> tuple[Any, Any]:
        test = rows - np.maximum((rows * 0.2).astype(int), at_least)
        return np.maximum(np.minimum((rows * 0.7).astype(int), test - at_least), 0), np.maximum(test, 0)

    clock = panel.counter if panel.times is None else panel.times.to_numpy()
    if clock is None or len(panel.ids) == 1:
        return np.array([*(starts + cut for cut in cuts(panel.lengths)), ends])
    distinct = np.unique(clock)
    moments = (distinct[cut] for cut in cuts(np.array(len(distinct))))
    return np.array([*(starts + np.add.reduceat(clock < moment, starts, dtype=int) for moment in moments), ends])


def tell_split(panel: Panel, starts: np.ndarray, borders: np.ndarray) -> None:
    sizes = " / ".join(f"{size:,}" for size in np.diff([starts, *borders], axis=0).sum(1))
    tested = borders[1][borders[1] < borders[2]]
    since = f", testing from {panel.times[tested].min()}" if panel.times is not None and len(tested) else ""
    log.info("Split in time into %s training / validation / test rows%s.", sizes, since)


def calendar_of(panel: Panel) -> tuple[str, ...]:
    return () if panel.times is None else calendar.features_for(Step.parse(str(panel.step)))


def require_observed(panel: Panel, rows: np.ndarray, part: str, columns: slice = slice(None)) -> None:
    """Training needs every channel; scoring needs some value."""
    seen = (~np.isnan(panel.values[:, columns]))[rows].any(0)
    if not (seen.all() if part == "training" else seen.any()):
        raise UserError(
            f"Column '{panel.columns[columns][seen.argmin()]}' has no value in the {part} rows. "
            "Choose the columns with dataset.columns, or cut the file to where it has data."
        )


def state_of(panel: Panel, scaler: Scaler) -> dict[str, Any]:
    return {
        "layout": panel.layout | {"columns": panel.columns},
        "step": panel.step,
        "scaler": scaler.to_state(),
    }


def require_rows(panel: Panel, needed: int) -> None:
    if (shortest := int(panel.lengths.min())) < needed:
        name = panel.ids[panel.lengths.argmin()]
        subject = f"Series '{name}'" if name else "The file"
        raise UserError(f"{subject} has {shortest} rows, and this run needs a history of {needed}.")
