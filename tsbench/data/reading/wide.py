"""Tables with a row for each series or case, and the times across the header."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from tsbench.data.limits import check_shape
from tsbench.data.reading.cells import Table
from tsbench.data.reading.dates import DATE, Timeline
from tsbench.data.reading.header import PERIOD_NUMBER
from tsbench.data.reading.ids import ID_NAMES, could_name
from tsbench.data.reading.layout import COUNTER_NAMES, dated_columns, is_even, name_rank
from tsbench.errors import UserError

VALUE = "value"
STEP_NAMES = ("", "d", "w", "m", "v", *COUNTER_NAMES)  # what precedes the number in t0, d_1 or week 7
MIN_STEPS = 8  # fewer numbered columns are channels
Header = dict[str, tuple[str, str | int]]  # by column: its channel, and its date as written or its step


def header_times(table: Table, reserved: list[str], any_names: bool) -> Header:
    """With `any_names`, columns are steps even if their names do not say so."""
    free = [column for column in table.columns if column not in reserved]
    pattern = rf"(?:X|FY|YR)?({PERIOD_NUMBER})(?:\.0| \[YR\d+\])?|X?({DATE})"
    dates = {name: match[1] or match[2] for name in free if (match := re.fullmatch(pattern, name, re.IGNORECASE))}
    if len(dates) >= 3 and not table.find(["1", "X1"]):
        return {name: (VALUE, date) for name, date in dates.items()}
    years = {name: match for name in free if (match := re.fullmatch(r"(\D+?)[\W_]*((?:19|20)\d\d)", name))}
    if len(years) >= MIN_STEPS:  # Y1990, or sales_1990 beside staff_1990
        alone = len({match[1] for match in years.values()}) == 1
        return {name: (VALUE if alone else match[1], match[2]) for name, match in years.items()}
    numbered: dict[str, dict[str, int]] = {}
    for name in (name for name in free if not table.is_text(name)):
        if (match := re.fullmatch(r"(.*?)[\W_]*(\d{1,9})", name)) and (any_names or match[1].lower() in STEP_NAMES):
            numbered.setdefault(match[1], {})[name] = int(match[2])
    numbered = {stem: steps for stem, steps in numbered.items() if len(steps) >= MIN_STEPS}
    if any_names and not numbered:
        figures = [name for name in free if not could_name(table, name)]
        numbered = {VALUE: {name: step for step, name in enumerate(figures)}} if len(figures) >= MIN_STEPS else {}
    return {
        name: (stem if len(numbered) > 1 else VALUE, step)
        for stem, steps in numbered.items()
        for name, step in steps.items()
    }


def is_wide(table: Table, header: Header, cases: bool, parse: Callable[[list[str]], Timeline]) -> bool:
    """Whether the header holds the only regular times, and each row is a series of its own."""
    if not header:
        return False
    counted = any(isinstance(time, int) for _, time in header.values())
    others = [column for column in table.columns if column not in header]
    for columns in dated_columns(table, others) or [[column] for column in others if name_rank(column) > 2]:
        try:
            instants = parse(columns).instants
        except UserError:
            continue
        if len(pd.unique(instants)) > 2 and (counted or is_even(instants, 0.5)):
            return False
    if not counted:
        return True
    if named := table.find(ID_NAMES):
        return table.cells[named].is_unique and (cases or table.is_text(named))
    return cases or any(table.is_text(column) and table.cells[column].is_unique for column in others)


def stack(table: Table, header: Header, label: str | None, ids: list[str] | None, cases: bool) -> str:
    """Rewrite the table with a row for each series and time, and give the name of its time column."""
    channels, times = (pd.Index(parts) for parts in zip(*header.values(), strict=True))
    if (repeated := pd.MultiIndex.from_arrays([channels, times]).duplicated()).any():
        raise UserError(f"{table.name}: column '{list(header)[repeated.argmax()]}' repeats the time of another.")
    time = "step"
    if times.dtype == "str":
        time = "year" if times.str.fullmatch(r"\d{4}").all() else "date"
    others = table.cells.drop(columns=list(header))
    others = others.rename(columns={name: f"{name}_" for name in (time, *channels)})
    naming = [column for column in table.columns if column in others and column != label and could_name(table, column)]
    number = "case" if cases else "series"
    unnamed = not naming or (cases and others.duplicated(naming).any())
    if not table.find([number]) and (unnamed if ids is None else ids == [number]):
        others[number] = np.arange(len(others))
    places, moments = pd.factorize(times, sort=time == "step")
    check_shape(table.name, len(others) * len(moments), others.shape[1] + channels.nunique())
    values = {channel: np.full((len(others), len(moments)), np.nan) for channel in channels.unique()}
    for column, channel, place in zip(header, channels, places, strict=True):
        values[channel][:, place] = table.numbers(column)
    cells = others.iloc[np.repeat(np.arange(len(others)), len(moments))]
    cells = cells.assign(
        **{time: np.tile(moments, len(others))}, **{name: part.ravel() for name, part in values.items()}
    )
    if time == "step":  # a shorter series leaves the end of its row empty
        filled = np.any([~np.isnan(part) for part in values.values()], axis=0)
        filled[:, 0] = True
        cells = cells[np.logical_or.accumulate(filled[:, ::-1], axis=1)[:, ::-1].ravel()]
    table.set_cells(cells)
    table.spread = len(header)
    return time
