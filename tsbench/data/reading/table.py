"""A table from any supported file, whose cells are converted a column at a time."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from tsbench.data.limits import check_file, check_shape
from tsbench.data.reading import numbers
from tsbench.data.reading.delimited import SAMPLE_LINES, find_header, read_delimited
from tsbench.errors import UserError, suggest

log = logging.getLogger(__name__)
TOTALS = ("total", "totals", "grand total", "sum")  # the first cell of a last row that is not data
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")


@dataclass
class Table:
    name: str
    cells: pd.DataFrame  # indexed by line number
    has_header: bool = True
    separator: str | None = None
    decimal: str | None = None
    sentinels: list[float | str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def find(self, names: Iterable[str]) -> str | None:
        """The column with the first of these names, whatever its case, spaces and underscores."""
        known = {simplify(column): column for column in self.columns}
        for name in names:
            if name in self.cells or simplify(name) in known:
                return name if name in self.cells else known[simplify(name)]
        return None

    def column(self, name: str) -> str:
        if (found := self.find([name])) is None:
            raise UserError(f"{self.name} has no column '{name}'. {suggest(name, self.columns)}")
        return found

    def error(self, line: int, column: str, complaint: str) -> UserError:
        cell = str(self.cells.at[line, column])[:40]
        return UserError(f"{self.name}, line {line}, column '{column}': '{cell}' {complaint}")

    def drop_footer(self, time: list[str]) -> None:
        """Totals and notes under the data: last rows with no figure in the time column."""
        tail = self.cells[time[0]].tail(10).astype("str") if time else pd.Series(dtype="str")
        dated = tail.str.contains(r"^(?:\W*\d|\w+\.?,?[ -]\w*[ -]?\d|Q\d)", na=False).to_numpy()
        if dated.any() and not dated[-1]:
            self.cells = self.cells.iloc[: -int(dated[::-1].argmax())]
            log.info("%s: left out the rows below line %d, which have no time.", self.name, self.cells.index[-1])

    def text(self, column: str) -> pd.Series:
        """Names of series, cases or classes: none may be empty."""
        codes, distinct = pd.factorize(self.cells[column].astype("str"), use_na_sentinel=False)
        text = pd.Series(distinct.str.normalize("NFKC").str.split().str.join(" ")[codes], self.cells.index, "str")
        if (empty := text.isna() | (text == "")).any():
            raise self.error(empty.idxmax(), column, "is empty; every row needs a value here.")
        return text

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
        if (huge := np.abs(values) > 1e30).any():
            raise self.error(cells.index[huge.argmax()], column, "is too large; empty the cell if it is missing.")
        declared = [sentinel for sentinel in self.sentinels if not isinstance(sentinel, str)]
        return np.where(np.isin(values, declared), np.nan, values) if declared else values

    @cached_property
    def _plain_is_safe(self) -> bool:
        """Whether 1.234 may be taken at face value."""
        if self.decimal or self.separator is None:
            return self.decimal != ","
        if self.separator != ";" and not any(self._sample.str.contains(",")):
            return True
        return self._marks == {"."}

    @cached_property
    def _sample(self) -> pd.Series:
        spread = self.cells.iloc[:: 1 + self.cells.size // 20_000]
        return pd.Series(spread.to_numpy().ravel(), dtype="str")

    @cached_property
    def _marks(self) -> set[str]:
        return numbers.proven_marks(numbers.undecorate(self._sample))

    def _written_numbers(self, cells: pd.Series, column: str, required: bool) -> np.ndarray | None:
        words = cells[~numbers.is_missing(cells)].str.strip().str.lower()
        if len(words) and words.isin(numbers.TRUTHS).all():
            return words.map(numbers.TRUTHS).reindex(cells.index).to_numpy(float)
        bare = numbers.undecorate(cells)
        fits = {mark: numbers.readable(bare, mark) for mark in self.decimal or ".,"}
        decimal = max(fits, key=lambda mark: fits[mark].sum())
        if not fits[decimal].all():
            if not required and fits[decimal].mean() <= 0.5:
                return None
            raise self.error(
                fits[decimal].idxmin(),
                column,
                "is not a number like the others. Mend it, or list it in dataset.missing if it marks a gap.",
            )
        if len(fits) == 2 and all(fit.all() for fit in fits.values()) and (marked := bare.str.contains("[.,]")).any():
            if len(self._marks) == 1:
                (decimal,) = self._marks
            elif self.separator == ";" or (self.separator != "," and bare.str.contains(",").any()):
                raise self.error(
                    marked.idxmax(),
                    column,
                    "may hold decimals or thousands; set dataset.decimal to point or comma.",
                )
        return numbers.convert(bare, decimal).reindex(cells.index).to_numpy()


def simplify(name: str) -> str:
    return "".join(name.lower().replace("_", " ").split())


def read_table(
    path: Path, separator: str | None = None, header_line: int | None = None, sheet: str | None = None
) -> Table:
    check_file(path)
    suffix = path.suffix.lower()
    if suffix not in (".parquet", ".npy", *SPREADSHEETS):
        cells, names, separator = read_delimited(path, separator, header_line)
        return _tidy(path.name, cells, names, separator)
    from python_calamine import CalamineError

    try:
        if suffix in SPREADSHEETS:
            return _read_sheet(path, header_line, sheet)
        if suffix == ".parquet":
            import pyarrow.parquet

            stated = pyarrow.parquet.read_metadata(path)
            check_shape(path.name, stated.num_rows, stated.num_columns)
            return from_frame(pd.read_parquet(path), path.name)
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        check_shape(path.name, len(array), array[:1].size)
        cells = pd.DataFrame(np.array(array, dtype=float), index=pd.RangeIndex(1, len(array) + 1))
        return _tidy(path.name, cells, [], None)
    except (ValueError, TypeError, OSError, EOFError, BadZipFile, CalamineError) as error:
        raise UserError(f"{path.name} cannot be read as a {suffix} table: {error}") from error


def _read_sheet(path: Path, header_line: int | None, sheet: str | None) -> Table:
    cells = pd.read_excel(path, sheet or 0, header=None, dtype="str", na_filter=False, engine="calamine")
    cells.index += 1
    rows = cells.head(SAMPLE_LINES).to_numpy().tolist()
    header, start = find_header(rows, cells.shape[1]) if header_line is None else (header_line - 1, header_line)
    names = rows[header] if header is not None and 0 <= header < len(rows) else []
    return _tidy(path.name, cells.iloc[start:], names, None)


def from_frame(frame: pd.DataFrame, name: str = "the DataFrame") -> Table:
    meaningful = any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex)
    if meaningful and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index(names=[name or "date" for name in frame.index.names])
    cells = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
    return _tidy(name, cells, [str(column) for column in frame.columns], None)


def _tidy(name: str, cells: pd.DataFrame, header: list[str], separator: str | None) -> Table:
    """Trim the names, and drop empty rows and unnamed empty columns."""
    check_shape(name, *cells.shape)
    names = [" ".join(cell.split()) for cell in header]
    if names and len(names) == cells.shape[1] - 1 and (cells.iloc[:, -1] != "").any():
        names = ["", *names]  # R leaves the column of row names out of the header
    names = (names + [""] * cells.shape[1])[: cells.shape[1]]
    empty = np.column_stack([_blank(cells.iloc[:, i]) for i in range(cells.shape[1])] or [np.ones(len(cells), bool)])
    kept = [i for i, label in enumerate(names) if label or not empty[:, i].all()]
    labels = pd.Index([names[i] or f"column_{position}" for position, i in enumerate(kept, 1)])
    if labels.has_duplicates:
        raise UserError(f"{name} has two columns named '{labels[labels.duplicated()][0]}'; rename one.")
    blank: np.ndarray = np.asarray(empty.all(1))
    if len(kept) == 1 or (separator is None and all(map(pd.api.types.is_numeric_dtype, cells.dtypes))):
        # With no time column to tell, an empty row between values is a step with nothing observed.
        blank = np.logical_and.accumulate(blank) | np.logical_and.accumulate(blank[::-1])[::-1]
    cells = cells.iloc[:, kept].set_axis(labels, axis=1)
    rows = np.flatnonzero(~blank)
    if (
        len(rows)
        and str(cells.iloc[rows[-1], 0]).strip(" :").lower() in TOTALS
        and cells.iloc[:, 0].eq(cells.iloc[rows[-1], 0]).sum() == 1
    ):
        rows = rows[:-1]
    if not len(rows):
        raise UserError(f"{name} has no rows of data.")
    contiguous = rows[-1] - rows[0] + 1 == len(rows)
    return Table(name, cells.iloc[rows[0] : rows[-1] + 1] if contiguous else cells.iloc[rows], bool(header), separator)


def _blank(cells: pd.Series) -> np.ndarray:
    return (cells.isna() | cells.isin(["", " "]) if cells.dtype == "str" else cells.isna()).to_numpy()
