"""Tables in memory, of pandas, polars or Arrow: turned into DataFrames, and answers turned back."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from tsbench.errors import UserError

UNNAMED = "y"


def as_pandas(data: Any) -> pd.DataFrame:
    """A DataFrame whose cells are plain values."""
    if isinstance(data, pd.Series):
        data = data.to_frame(_name_of(data))
    if not isinstance(data, pd.DataFrame):
        other = nw.from_native(data, allow_series=True, pass_through=True)
        if not isinstance(other, nw.DataFrame | nw.LazyFrame | nw.Series):
            raise UserError(f"The data is a {type(data).__name__}; give a pandas, polars or Arrow table, or a Series.")
        if isinstance(other, nw.LazyFrame):
            other = other.collect()
        return as_pandas(other.to_pandas())
    frame = data.copy(deep=False)
    for position in np.flatnonzero(frame.dtypes == "object"):
        cells = frame.iloc[:, position]
        if isinstance(next(iter(cells.dropna().head(1)), None), bytes | list | dict | np.ndarray):
            frame.isetitem(position, cells.map(_as_text, "ignore"))
    return frame


def _name_of(series: Any) -> str:
    return UNNAMED if series.name in (None, "") else " ".join(str(series.name).split())


def _as_text(cell: Any) -> str:
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)


def same_kind(answer: pd.DataFrame, given: Any) -> Any:
    """A series comes back as a series where the answer holds its values, and as a table of its library otherwise."""
    if isinstance(given, pd.Series):
        return _as_series(answer, given)
    other = nw.from_native(given, allow_series=True, pass_through=True)
    if isinstance(given, pd.DataFrame) or not isinstance(other, nw.DataFrame | nw.LazyFrame | nw.Series):
        return answer
    if isinstance(other, nw.LazyFrame):
        collected = other.head(0).collect()
        return nw.from_native(same_kind(answer, collected.to_native())).lazy().to_native()
    table = nw.from_arrow(nw.from_native(answer.reset_index(drop=True)).to_arrow(), backend=other.implementation)
    if isinstance(other, nw.Series):
        name = _name_of(other)
        return table[name].alias(other.name).to_native() if name in table.columns else table.to_native()
    kept = [name for name, kind in other.schema.items() if name in table.columns and kind in (nw.Date, nw.Datetime)]
    dated = [name for name in kept if table.schema[name] == nw.Datetime]
    return table.with_columns(nw.col(name).cast(other.schema[name]) for name in dated).to_native()


def _as_series(answer: pd.DataFrame, given: pd.Series) -> pd.Series | pd.DataFrame:
    name, index = _name_of(given), given.index
    if name not in answer:
        return answer
    keys = list(answer.columns[: answer.columns.get_loc(name)])
    if keys == ["step"] and index.name is None and index.inferred_type == "integer":
        stride = index[-1] - index[-2] if len(index) > 1 else 1
        index = pd.Index(index[-1] + (answer["step"] - len(index)) * stride)  # steps count the rows from 1
    elif keys:
        index = answer.set_index(list(index.names) if set(index.names) == set(keys) else keys).index
    if isinstance(given.index, pd.PeriodIndex) and isinstance(index, pd.DatetimeIndex):
        index = index.to_period(given.index.freq)
    if index.nlevels == given.index.nlevels:
        index = index.set_names(given.index.names)
    return answer[name].set_axis(index).rename(given.name)
