"""Puts values on the grid: what repeated rows, absent rows and planned rows come to."""

import logging

import numpy as np
import pandas as pd

from tsbench.data.reading.cells import Table
from tsbench.data.reading.grid import Grid
from tsbench.data.reading.ids import FEW
from tsbench.errors import UserError

log = logging.getLogger(__name__)


def amounts_among(values: pd.DataFrame, series: np.ndarray, targets: list[str] | None, others: list[str]) -> list[str]:
    """The columns that add up over repeated rows and are 0 without a row, unlike a price or a store's size."""
    if named := targets or [name for name in values if name in ("y", "target")]:
        return named
    free = [name for name in values if name not in others]
    return [name for name in free if values[name].groupby(series).nunique().max() > 1] or free


def merge_repeats(
    table: Table, grid: Grid, values: pd.DataFrame, time: list[str], how: str, amounts: list[str], texts: list[str]
) -> pd.DataFrame:
    """One row of values for each row of the grid that has any, indexed by it."""
    rows = grid.rows[: len(values)]
    values = values.set_axis(rows)
    if np.bincount(rows).max() == 1:
        return values
    repeats = values.index.duplicated()
    if how == "error":
        _require_exact_repeats(table, grid, rows, time)
        return values[~values.index.duplicated("last")]
    log.info("%s: took the %s where rows share a time (%d repeats).", table.name, how, repeats.sum())
    groups = values.groupby(level=0)
    merged = groups.last() if how == "last" else groups.mean()
    if how == "sum":
        merged[amounts] = groups[amounts].sum(min_count=1)
    merged[texts] = groups[texts].last()
    return merged


def _require_exact_repeats(table: Table, grid: Grid, rows: np.ndarray, time: list[str]) -> None:
    shared = np.flatnonzero(np.bincount(rows)[rows] > 1)
    cells = table.cells.iloc[shared].drop(columns=time).set_axis(shared).assign(**{" row": rows[shared]})
    differs = (~cells.duplicated() & cells[" row"].duplicated()).to_numpy()
    if grid.snapped is not None and differs.sum() <= FEW * len(rows) and grid.snapped[shared[differs]].all():
        log.info(
            "%s: %d rows fall on the step of a later row, which is kept.", table.name, cells[" row"].duplicated().sum()
        )
    elif differs.any():
        second = shared[differs.argmax()]
        first = table.cells.index[(rows == rows[second]).argmax()]
        raise UserError(
            f"{table.place(second, time[0])} repeats the time of line {first} with other values ({differs.sum():,} "
            "such rows). Set dataset.duplicates to sum, mean or last; or dataset.id if the rows belong to different "
            "series, or dataset.timezone if the clocks went back."
        )
    else:
        log.info("%s: dropped %d rows that repeat another exactly.", table.name, cells.duplicated().sum())


def place(grid: Grid, merged: pd.DataFrame, planned: pd.DataFrame, zeros: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The grid's values, and the table's row behind each. In the `zeros` columns, absent rows up to the last observed
    time are 0. The `planned` rows are the table's last, and fill only the cells that they have."""
    own_rows, planned_rows = np.split(grid.rows, [len(grid.rows) - len(planned)])
    values, origins = np.full((grid.bounds[-1], merged.shape[1]), np.nan), np.full(grid.bounds[-1], -1)
    values[merged.index] = merged
    origins[own_rows] = np.arange(len(own_rows))
    if zeros and len(seen := merged.index[merged[zeros].notna().any(axis=1)]):
        absent = (origins < 0) & (grid.clock <= grid.clock[seen].max())
        values[np.ix_(absent, merged.columns.isin(zeros))] = 0
    values[planned_rows] = np.where(planned.isna(), values[planned_rows], planned)
    return values, origins
