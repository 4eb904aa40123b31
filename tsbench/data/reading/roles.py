"""Guesses which columns of a table name the series, hold the label, or are channels."""

import re

import numpy as np
import pandas as pd

from tsbench.data.reading.dates import Timeline
from tsbench.data.reading.numbers import is_missing
from tsbench.data.reading.table import Table, simplify
from tsbench.errors import UserError

ID_NAMES = ("unique_id", "series_id", "case_id", "item_id", "sample_id", "series", "case", "id")
LABEL_NAMES = ("label", "class", "anomaly", "is_anomaly", "outlier", "is_outlier", "attack", "normal/attack")
NORMAL, ANOMALOUS = (
    ("0", "0.0", "false", "no", "normal", "ok"),
    ("1", "1.0", "true", "yes", "anomaly", "attack"),
)


def find_id_columns(table: Table, timeline: Timeline | None, taken: list[str]) -> list[str]:
    """The column, or columns, that together with the time tell the rows apart."""
    cells = table.cells
    named = table.find(ID_NAMES)
    if named and (named in taken or cells[named].nunique() > len(cells) / 2):
        named = None
    if timeline is None:
        return [named] if named else []
    times = pd.Series(timeline.times, cells.index)
    if times.is_monotonic_increasing and times.is_unique and not named:
        return []

    def repeats(columns: list[str]) -> float:
        return cells[columns].assign(**{" time": times}).duplicated().mean()

    if repeats([named] if named else []) < 0.1:
        return [named] if named else []
    few = [name for name in table.columns if name not in taken and cells[name].nunique() <= len(cells) / 4]
    words = [name for name in few if not _is_numeric(table, name)]
    codes = [name for name in few if name not in words and (table.numbers(name) % 1 == 0).all()]
    keys = [
        *words,
        *(name for name in codes if name == named or re.search(r"(\b|_)id$|store|item|sku", name.lower())),
    ]
    candidates = [[name] for name in keys] + [keys] + [[name] for name in codes]
    return next((columns for columns in candidates if columns and repeats(columns) < 0.01), [])


def _is_numeric(table: Table, column: str) -> bool:
    try:
        return table.numbers_if_any(column) is not None
    except UserError:  # names such as 17, 18, 18b
        return False


def one_spelling(names: pd.Series) -> pd.Series:
    """Words that differ in letter case alone take their commonest spelling. Single letters stay apart."""
    counts = names.value_counts()
    folded = counts.index.where(counts.index.str.len() == 1, counts.index.str.casefold())
    return names if folded.is_unique else names.map(counts.index.to_series().groupby(folded).transform("first"))


def series_of_rows(table: Table, columns: list[str], timeline: Timeline | None) -> tuple[np.ndarray, list[str]]:
    """Numbered in order of name, so that the order of the rows does not matter."""
    if not columns:
        return np.zeros(len(table.cells), np.int64), [""]
    first, *others = (table.text(column) for column in columns)
    written = first.str.cat(others, sep=" / ") if others else first
    merged = one_spelling(written) if timeline else written
    if timeline and merged is not written and pd.MultiIndex.from_arrays([merged, timeline.times]).has_duplicates:
        merged = written  # two spellings at the same time are two series
    codes, names = pd.factorize(merged, sort=True)
    return codes, list(names)


def choose_channels(table: Table, taken: list[str], targets: list[str]) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """The numeric columns, and why each other column is left out."""
    channels, left_out = {}, {}
    for column in (column for column in table.columns if column not in taken):
        values = table.numbers_if_any(column, required=column in targets)
        if values is None:
            left_out[column] = "text"
        elif np.isnan(values).all():
            left_out[column] = "empty"
        elif column not in targets and _numbers_rows(table, column, values):
            left_out[column] = "row numbers"
        else:
            channels[column] = values
    if not channels or not set(targets) <= set(channels):
        reasons = "; ".join(f"'{name}' is {reason}" for name, reason in left_out.items())
        raise UserError(f"{table.name} has no column of numbers to use ({reasons or 'it holds only times'}).")
    return channels, left_out


def _numbers_rows(table: Table, column: str, values: np.ndarray) -> bool:
    names = ("unnamed:0", "index", "id", "row", "no", "#", *(["column1"] if table.has_header else []))
    return simplify(column) in names and bool((values % 1 == 0).all()) and len(np.unique(values)) == len(values)


def anomaly_labels(table: Table, column: str) -> np.ndarray:
    words = table.cells[column].astype("str").str.strip().str.lower().str.replace(",", ".")
    if (unknown := ~(words.isin(NORMAL + ANOMALOUS) | is_missing(words))).any():
        raise table.error(unknown.idxmax(), column, "is not an anomaly label; use 0 and 1, or false and true.")
    return words.isin(ANOMALOUS).to_numpy()
