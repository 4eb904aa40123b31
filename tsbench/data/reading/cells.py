"""A table from any supported file, whose cells are converted a column at a time."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from tsbench.data.reading import numbers
from tsbench.errors import UserError, suggest

log = logging.getLogger(__name__)
SAMPLED = 60


@dataclass
class Table:
    name: str
    cells: pd.DataFrame  # indexed by line number
    has_header: bool = True
    separator: str | None = None
    empty_lines: list[int] = field(default_factory=list)  # those between the rows
    decimal: str | None = None
    sentinels: list[float | str] = field(default_factory=list)
    spread: int = 0  # how many columns of times were stacked to make these rows
    _samples: dict[str, list[str]] = field(default_factory=dict, init=False)
    _codes: dict[str, tuple[np.ndarray, pd.Index]] = field(default_factory=dict, init=False)

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def set_cells(self, cells: pd.DataFrame) -> None:
        self.cells, self._samples, self._codes = cells, {}, {}

    def find(self, names: Iterable[str]) -> str | None:
        """The column with the first of these names, whatever its case, spaces and underscores."""
        for name in names:
            if name in self.cells:
                return name
            if alike := [column for column in self.columns if simplify(column) == simplify(name)]:
                return alike[-1]
        return None

    def column(self, name: str) -> str:
        if (found := self.find([name])) is None:
            raise UserError(f"{self.name} has no column '{name}'. {suggest(name, self.columns)}")
        return found

    def place(self, row: int, column: str) -> str:
        cell = str(self.cells[column].iloc[row])[:40]
        return f"{self.name}, line {self.cells.index[row]}, column '{column}': '{cell}'"

    def require(self, fine: np.ndarray | pd.Series, column: str, complaint: str) -> None:
        if not fine.all():
            raise UserError(f"{self.place(int(np.argmin(fine)), column)} {complaint}")

    def drop_footer(self, column: str) -> None:
        """Totals and notes under the data: last rows with no figure in the time column."""
        tail = self.cells[column].tail(10).astype("str")
        dated = tail.str.contains(r"^(?:\W*\d|\w+\.?,?[ -]\w*[ -]?\d|Q\d)", na=False).to_numpy()
        if dated.any() and not dated[-1]:
            self.set_cells(self.cells.iloc[: -int(dated[::-1].argmax())])
            self.empty_lines = [line for line in self.empty_lines if line < self.cells.index[-1]]
            log.info("%s: left out the rows below line %d, which have no time.", self.name, self.cells.index[-1])

    def sample(self, column: str) -> list[str]:
        """Some filled cells from all over the column."""
        if column not in self._samples:
            cells = self.cells[column]
            # Evenly spaced rows would see only some values of a column that cycles.
            rows = np.random.default_rng(0).choice(len(cells), min(len(cells), SAMPLED), replace=False)
            picked = (str(cell).strip() for cell in cells.iloc[rows].tolist())
            self._samples[column] = [cell for cell in picked if cell.lower() not in numbers.MISSING]
        return self._samples[column]

    def mostly(self, column: str, pattern: str) -> bool:
        sample, fits = self.sample(column), re.compile(pattern, re.IGNORECASE).fullmatch
        return sum(bool(fits(cell)) for cell in sample) > len(sample) / 2

    def is_text(self, column: str) -> bool:
        """A quick judgement, from a sample."""
        return bool(self.sample(column)) and not self.mostly(column, numbers.FIGURE)

    def holds_truths(self, column: str) -> bool:
        return bool(self.sample(column)) and all(cell.lower() in numbers.TRUTHS for cell in self.sample(column))

    def holds_codes(self, column: str) -> bool:
        """Digits that would not survive as a number: postcodes with leading zeros, or very long order numbers."""
        sample = self.sample(column)
        padded = len(set(map(len, sample))) == 1 and any(len(cell) > 2 and cell[0] == "0" for cell in sample)
        return all(map(str.isdigit, sample)) and (padded or any(len(cell) > 15 for cell in sample))

    def codes(self, column: str) -> tuple[np.ndarray, pd.Index]:
        """A number for each row, and the trimmed text that each number stands for."""
        if column not in self._codes:
            raw, distinct = pd.factorize(self.cells[column], use_na_sentinel=False)
            text = distinct.astype("str").fillna("").str.strip()
            if pd.api.types.is_float_dtype(distinct):  # a gap turns a column of whole numbers into floats
                text = text.str.removesuffix(".0")
            codes, names = pd.factorize(text)
            self._codes[column] = codes[raw], names
        return self._codes[column]

    def text(self, column: str) -> pd.Series:
        """Names of series, cases or classes: none may be empty."""
        codes, names = self.codes(column)
        self.require((names != "")[codes], column, "is empty; every row needs a value here.")
        return pd.Series(names[codes], dtype="str")

    def numbers(self, column: str) -> np.ndarray:
        values = self.numbers_if_any(column, required=True)
        assert values is not None
        return values

    def numbers_if_any(self, column: str, required: bool = False) -> np.ndarray | None:
        """None for a column of text. A few words among numbers are a mistake, and are named."""
        cells = self.cells[column]
        if pd.api.types.is_numeric_dtype(cells):
            values = cells.to_numpy(float, na_value=np.nan)
        else:
            cells = cells.astype("str")
            if words := [sentinel for sentinel in self.sentinels if isinstance(sentinel, str)]:
                cells = cells.mask(cells.str.strip().isin(words))
            values = numbers.plain_numbers(cells) if self._plain_is_safe else None
            if values is None and (values := self._written_numbers(cells, column, required)) is None:
                return None
        self.require(~(np.abs(values) > 1e30), column, "is too large; empty the cell if it is missing.")
        declared = [sentinel for sentinel in self.sentinels if not isinstance(sentinel, str)]
        return np.where(np.isin(values, declared), np.nan, values) if declared else values

    @cached_property
    def _plain_is_safe(self) -> bool:
        """Whether 1.234 may be taken at face value."""
        if self.decimal or self.separator is None:
            return self.decimal != ","
        if self.separator != ";" and not any(self._all_over.str.contains(",")):
            return True
        return self._marks == {"."}

    @cached_property
    def _all_over(self) -> pd.Series:
        return pd.Series(self.cells.iloc[:: 1 + self.cells.size // 20_000].to_numpy().ravel(), dtype="str")

    @cached_property
    def _marks(self) -> set[str]:
        return numbers.proven_marks(numbers.undecorate(self._all_over))

    def _written_numbers(self, cells: pd.Series, column: str, required: bool) -> np.ndarray | None:
        """Each distinct cell is read once."""
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        bare = numbers.undecorate(pd.Series(distinct))

        def of_rows(values: pd.Series, missing: float) -> np.ndarray:
            return values.reindex(range(len(distinct)), fill_value=missing).to_numpy()[codes]

        if len(bare) and bare.str.lower().isin(numbers.TRUTHS).all():
            return of_rows(bare.str.lower().map(numbers.TRUTHS), np.nan)
        fits = {mark: numbers.readable(bare, mark) for mark in self.decimal or ".,"}
        decimal = max(fits, key=lambda mark: fits[mark].sum())
        if not fits[decimal].all():
            if not required and (fits[decimal].mean() <= 0.5 or self.is_text(column)):
                return None
            complaint = "is not a number like the others. Mend it, or list it in dataset.missing if it marks a gap."
            self.require(of_rows(fits[decimal], True), column, complaint)
        if len(fits) == 2 and all(fit.all() for fit in fits.values()) and (marked := bare.str.contains("[.,]")).any():
            if len(self._marks) == 1:
                (decimal,) = self._marks
            elif self.separator == ";" or (self.separator != "," and bare.str.contains(",").any()):
                complaint = "may hold decimals or thousands; set dataset.decimal to point or comma."
                self.require(of_rows(~marked, True), column, complaint)
        return of_rows(numbers.convert(bare, decimal), np.nan)


def simplify(name: str) -> str:
    return "".join(name.lower().replace("_", " ").split())
