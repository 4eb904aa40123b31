"""Finds the columns that name the series, by whether they make keys unique and series unbroken."""

import logging
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from tsbench.data.reading.cells import Table
from tsbench.errors import listed

log = logging.getLogger(__name__)
ID_NAMES = ("unique_id", "series_id", "case_id", "item_id", "sample_id", "series", "case", "id")
THINGS = (
    "id|series|case|store|shop|branch|item|sku|product|market|country|region|city|location|customer|ticker|symbol|"
    "station|site|sensor|device|machine|meter"
)
ID_LIKE = rf"(?i:.*[\W_](?:id|nr|nbr|no)|(?:{THINGS})(?:[\W_]?(?:name|code))?)|.*[a-z]I[dD]"
PHASES = r"(?i)year|season|quarter|month|week|day|period|phase|stage|split|set|type|status"
FEW = 0.1  # a share of faulty rows that does not speak against a reading


class Faults(NamedTuple):
    repeats: int  # rows with the series and time of another
    breaks: int  # times at which a series starts, or starts again
    churn: int  # rows that a series has more than at the time before


def combine(table: Table, columns: list[str]) -> np.ndarray:
    """A number for each distinct combination of these columns' cells, in order of appearance."""
    if len(columns) == 1:
        return table.codes(columns[0])[0]
    series = np.zeros(len(table.cells), np.int64)
    for codes, names in map(table.codes, columns):
        series = pd.factorize(series * len(names) + codes)[0]
    return series


def survey(series: np.ndarray, moments: np.ndarray) -> Faults:
    """`moments` numbers the table's distinct times in order."""
    keys, counts = np.unique(series * (moments.max() + 2) + moments, return_counts=True)
    before = np.r_[0, counts[:-1] * (np.diff(keys) == 1)]
    return Faults(len(series) - len(keys), int((before == 0).sum()), int((counts - before).clip(0).sum()))


def distances(times: np.ndarray) -> np.ndarray:
    """From each distinct time to the next. Sorting is far quicker than np.unique's hashing here."""
    gaps = np.diff(np.sort(times))
    return gaps[gaps > 0]


def evenness(gaps: np.ndarray, tolerance: float = 0.3) -> float:
    """The share of these distances that are the usual one."""
    if not len(gaps) or (usual := np.median(gaps)) <= 0:
        return 0.0
    return float((np.abs(gaps / usual - 1) <= tolerance).mean())


def find_ids(table: Table, instants: np.ndarray | None, free: list[str], classes: str | None) -> list[str]:
    def groups_rows(column: str) -> bool:
        return len(table.codes(column)[1]) <= max(2, len(table.cells) / 2)

    named = [column for column in [table.find(ID_NAMES)] if column in free and column and groups_rows(column)]
    likely = [column for column in free if column not in named and could_name(table, column) and groups_rows(column)]
    moments = None if instants is None else pd.factorize(instants, sort=True)[0]
    all_differ = moments is None or moments.max() + 1 == len(moments)
    if all_differ and classes and not named:
        whole = [column for column in free if table.mostly(column, r"\d+") and groups_rows(column)]
        return [column for column in likely + whole if _names_cases(table, column, classes)][:1]
    if instants is None or moments is None:
        return named or [column for column in likely if re.fullmatch(ID_LIKE, column) and table.is_text(column)]
    by_name = sorted(likely, key=lambda column: not re.fullmatch(ID_LIKE, column))
    if not named and moments.max() + 1 > len(moments) / 2:  # few times repeat, so the keys prove little
        named = [column for column in by_name if _run_side_by_side(table, column, instants)][:1]
    if not named:
        named = [column for column in by_name if _follow_one_another(table, column, instants)][:1]
    if all_differ:
        return named
    likely = [column for column in likely if column not in named]
    ids = _fewest(table, moments, named, likely)
    if survey(combine(table, ids), moments).repeats:
        # A measured quantity is never an id: a column of numbers counts only if its values stay from time to time.
        figures = [column for column in free if column not in named + likely and not table.is_text(column)]
        steady = [column for column in figures if groups_rows(column) and _is_steady(table, column, moments)]
        more = _fewest(table, moments, named, likely + steady) if steady else ids
        measured = [column for column in table.columns if column not in more and not table.is_text(column)]
        if len(measured) > 1 and survey(combine(table, more), moments).repeats <= FEW * len(moments):
            ids = more
    kept = named + [column for column in ids if column not in named and _beats_chance(table, column, ids, moments)]
    return [column for column in free if column in kept]


def _run_side_by_side(table: Table, column: str, instants: np.ndarray) -> bool:
    """Whether each value's rows are evenly spaced, on a clock of its own, while all rows together are not."""
    codes, names = table.codes(column)
    is_named = bool(re.fullmatch(ID_LIKE, column))
    if len(names) < 2 or not (is_named or evenness(np.diff(np.sort(instants))) < 0.5):
        return False
    order = np.lexsort((instants, codes))
    return evenness(np.diff(instants[order])[np.diff(codes[order]) == 0]) > 0.8


def _follow_one_another(table: Table, column: str, instants: np.ndarray) -> bool:
    """Whether the values are series that cover different years, say, and not the phases of one series."""
    spans = pd.Series(instants).groupby(table.codes(column)[0]).agg(["min", "max"]).sort_values("min").to_numpy()
    pauses = spans[1:, 0] - spans[:-1, 1]
    if not len(pauses) or pauses.min() <= 0:
        return False
    gaps = np.sort(distances(instants))
    if len(gaps) > len(pauses) and pauses.min() > 2 * gaps[-len(pauses) - 1]:
        return True
    leads = column == table.columns[0] and not re.search(PHASES, column)
    if not (is_id := leads or bool(re.fullmatch(ID_LIKE, column))):
        log.info("%s: '%s' is taken for phases of a series. If it names series, set dataset.id.", table.name, column)
    return is_id


def could_name(table: Table, column: str) -> bool:
    if table.is_text(column) or table.holds_codes(column):
        return True
    return bool(re.fullmatch(ID_LIKE, column)) and table.mostly(column, r"\d+(?:\.0)?")


def _names_cases(table: Table, column: str, classes: str) -> bool:
    """Each value has one block of rows and one class, and there are more values than classes."""
    codes, names = table.codes(column)
    in_blocks = np.count_nonzero(np.diff(codes)) == len(names) - 1
    return in_blocks and combine(table, [column, classes]).max() + 1 == len(names) > len(table.codes(classes)[1])


def _is_steady(table: Table, column: str, moments: np.ndarray) -> bool:
    codes, names = table.codes(column)
    faults = survey(codes, moments)
    return faults.breaks - len(names) <= 0.25 * (len(codes) - faults.repeats - len(names))


def _beats_chance(table: Table, column: str, ids: list[str], moments: np.ndarray) -> bool:
    """A remark or a random category also tells some rows apart, but no better than it would if shuffled."""
    if re.fullmatch(ID_LIKE, column):
        return True
    codes, names = table.codes(column)
    if (np.bincount(codes) > 1).sum() < 2:  # a remark on the odd row
        return False
    if _is_steady(table, column, moments):
        return True
    others = combine(table, [other for other in ids if other != column]) * len(names)
    shuffled = np.random.default_rng(0).permutation(codes)
    return 4 * survey(others + codes, moments).repeats <= survey(others + shuffled, moments).repeats


def _fewest(table: Table, moments: np.ndarray, named: list[str], candidates: list[str]) -> list[str]:
    """Drop each candidate without which the table is no less of a grid, the most restless first."""

    def disorder(columns: list[str]) -> int:
        faults = survey(combine(table, named + columns), moments)
        return faults.breaks + 4 * faults.repeats

    def merit(column: str) -> tuple[int, bool, bool]:
        churn = survey(table.codes(column)[0], moments).churn
        return -churn, bool(re.fullmatch(ID_LIKE, column)), table.is_text(column)

    kept, least = candidates, disorder(candidates) if candidates else 0
    for column in sorted(candidates, key=merit, reverse=True)[::-1]:  # of two alike, the first stays
        without = [other for other in kept if other != column]
        if (found := disorder(without)) <= least:
            kept, least = without, found
    return named + kept


def one_spelling(table: Table, column: str) -> tuple[np.ndarray, pd.Index]:
    """Codes under which words that differ in spacing or capitals alone take their commonest spelling."""
    codes, names = table.codes(column)
    tidy = names.str.normalize("NFKC").str.replace(r"\s+", " ", regex=True)
    # In codes such as aB3x, and in symbols such as Aa, the capitals count.
    is_word = tidy.str.match(r"\pL{3}") & ~tidy.str.contains(r"\p{Ll}\p{Lu}|\d\pL")
    folded = tidy.where(~is_word, tidy.str.lower())
    if folded.is_unique:
        return codes, names
    commonest = pd.Series(np.bincount(codes)).groupby(folded.to_numpy()).transform("idxmax").to_numpy()
    return commonest[codes], names


def name_series(table: Table, ids: list[str], instants: np.ndarray | None) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's series, and each series' cells by its name. Sorted by name, so that the rows' order is no matter."""
    if not ids:
        return np.zeros(len(table.cells), np.int64), pd.DataFrame(index=[""])
    if len(ids) == 1 and "" in table.codes(ids[0])[1] and not table.spread:
        table.text(ids[0])
    series = combine(table, ids)
    rows = pd.Series(series).drop_duplicates().index.to_numpy()
    if instants is not None:
        spelled = pd.DataFrame({column: one_spelling(table, column)[0][rows] for column in ids})
        if spelled.duplicated().any():
            by_size = pd.Series(np.bincount(series)).groupby([spelled[column] for column in ids])
            merged = by_size.transform("idxmax").to_numpy()[series]
            before, after = (pd.MultiIndex.from_arrays([codes, instants]).nunique() for codes in (series, merged))
            if after == before:  # two spellings at the same time are two series
                slips = table.cells[ids].iloc[np.delete(rows, np.unique(merged))].astype("str").agg(" / ".join, axis=1)
                log.info("%s: took these for other spellings of a series' name: %s.", table.name, listed(slips))
                series, kept = pd.factorize(merged)
                rows = rows[kept]
    first, *others = (names[codes[rows]] for codes, names in map(table.codes, ids))
    names = first.str.cat(others, sep=" / ") if others else first
    if names.has_duplicates:  # a / b and c, beside a and b / c
        names = pd.Index([str(parts) for parts in zip(first, *others, strict=True)])
    cells = table.cells[ids].iloc[rows].set_axis(names)
    if table.separator:
        cells = cells.apply(lambda column: column.str.strip() if column.dtype == "str" else column)
    order = np.arange(len(names)) if table.spread else names.argsort()
    return np.argsort(order)[series], cells.iloc[order]
