"""A table's values: which columns hold them, and which cells are gaps or extremes."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tsbench.data.reading.cells import Table
from tsbench.data.reading.layout import numbers_rows
from tsbench.errors import UserError, listed

MAX_CATEGORIES = 1000
# -999, 9999.9, -200, the ends of the integer types, and the like.
GAP_CODE = re.compile(r"-?(\d)\1\1+(?:\.\1+)?|-?99\.9+|-9+(?:\.9+)?|-\d00+|-1|-127|-?3276[78]|65535|-?214748364[78]")
EARLY_SHARE = 0.6  # no task tests on rows before this
EXTREME = 10  # a lone value this many times the others' range away from them is named


@dataclass
class Channels:
    values: dict[str, np.ndarray] = field(default_factory=dict)  # for each row of the table
    categories: dict[str, list[str]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason

    def add_text(self, table: Table, name: str) -> None:
        codes, names = table.codes(table.column(name))
        self.categories[name] = sorted(set(names) - {""})
        places = pd.Index(self.categories[name]).get_indexer(names)
        self.values[name] = np.where(places < 0, np.nan, places)[codes]


def choose_channels(table: Table, columns: list[str], numeric: list[str], wanted: list[str], texts: bool) -> Channels:
    """Columns that are `wanted` are kept whatever they hold. With `texts`, so are columns of a few names."""
    channels = Channels()
    measured = [column for column in columns if not table.is_text(column) and not table.holds_codes(column)]
    for column in columns:
        is_code = bool(measured) and table.holds_codes(column) and column not in numeric
        values = (
            None if is_code and (texts or column not in wanted) else table.numbers_if_any(column, column in numeric)
        )
        if values is None and texts and (column in wanted or _has_few_names(table, column)):
            channels.add_text(table, column)
        elif values is None:
            channels.left_out[column] = "codes" if is_code else "text"
        elif column not in wanted and np.isnan(values).all():
            channels.left_out[column] = "empty"
        elif column not in wanted and numbers_rows(table, column):
            channels.left_out[column] = "row numbers"
        else:
            channels.values[column] = values
    if len(channels.values) == len(channels.categories):
        reasons = dict.fromkeys(channels.categories, "text") | channels.left_out
        held = listed(f"'{name}' is {reason}" for name, reason in reasons.items()) or "it holds only times and ids"
        raise UserError(f"{table.name} has no column of numbers to use ({held}).")
    return channels


def _has_few_names(table: Table, column: str) -> bool:
    return len(table.codes(column)[1]) <= min(MAX_CATEGORIES, max(2, len(table.cells) / 2))


def find_gap_codes(values: np.ndarray, order: np.ndarray | None) -> list[float]:
    """Early rows are also judged alone, so that no later value can take a code's meaning away from them."""
    if np.isnan(values).all() or not (np.nanmin(values) < 0 or np.nanmax(values) >= 99):
        return []
    early = (
        values[: int(EARLY_SHARE * len(values))] if order is None else values[order <= np.quantile(order, EARLY_SHARE)]
    )
    return sorted({*_gap_codes(values), *_gap_codes(early)})


def _gap_codes(values: np.ndarray) -> list[float]:
    """Values that look like a code, repeat, and lie far outside all others."""
    suspects: list[float] = []
    rest = values[~np.isnan(values)]
    while len(rest) and len(suspects) < 4:
        if not (ends := [end for end in {rest.min(), rest.max()} if GAP_CODE.fullmatch(f"{end:.7g}")]):
            break
        suspects += ends
        rest = rest[~np.isin(rest, ends)]
    if not suspects or len(pd.unique(rest)) < 5:
        return []
    low, high = rest.min(), rest.max()

    def is_far(code: float) -> bool:
        if code == -1:
            return low > 1 and low + 1 > high - low
        return (code <= -99 and low >= 0) or max(low - code, code - high) > high - low

    return [float(code) for code in suspects if is_far(code) and (values == code).sum() > 1]


def lone_extreme(values: np.ndarray) -> int | None:
    """The row of a single value that dwarfs the spread of all others."""
    if np.count_nonzero(~np.isnan(values)) < 10:
        return None
    low, high = np.nanmin(values), np.nanmax(values)
    for end, near in ((low, values < high - (high - low) / EXTREME), (high, values > low + (high - low) / EXTREME)):
        if np.count_nonzero(near) == 1 and np.nanstd(values[values != end]) > 0:
            return int(near.argmax())
    return None
