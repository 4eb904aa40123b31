"""Columns in which the user marks the cells to hide and score."""

import re

import numpy as np

from tsbench.data.kinds import Panel
from tsbench.errors import UserError, suggest


def marked_cells(panel: Panel, masks: list[str]) -> tuple[Panel, np.ndarray]:
    """The panel without the mask columns, and [rows, channels] true where they mark a value."""
    for mask in masks:
        if mask not in panel.columns:
            raise UserError(
                f"task.mask must name a column of 0 and 1, and '{mask}' is not among the columns of numbers that were "
                f"read. {suggest(mask, panel.columns)}"
            )
    channels = [name for name in panel.columns if name not in masks]
    if not channels:
        raise UserError("task.mask names every column of numbers, which leaves none to fill.")
    values, marked = panel.with_columns(channels), np.zeros((len(panel.values), len(channels)), bool)
    for mask in masks:
        marks = np.nan_to_num(panel.values[:, panel.columns.index(mask)])
        if len(wrong := marks[(marks != 0) & (marks != 1)]):
            raise UserError(f"task.mask must name a column of 0 and 1, and '{mask}' holds {wrong[0]:g}.")
        marked[np.ix_(marks == 1, np.isin(channels, _meant_by(mask, channels)))] = True
    marked &= ~np.isnan(values.values)
    if not marked.any():
        raise UserError("task.mask marks no cell that has a value; put 1 in the rows to hide and score.")
    return values, marked


def _meant_by(mask: str, channels: list[str]) -> list[str]:
    """The channel whose name is part of the mask's, as in hide_sales or sales_mask; otherwise every channel."""
    named = [name for name in channels if re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", mask)]
    return [max(named, key=len)] if named else channels
