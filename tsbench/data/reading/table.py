"""Files and frames of each format, as tables."""

import logging
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from tsbench.data.frames import as_pandas
from tsbench.data.limits import check_file, check_shape
from tsbench.data.reading.cells import Table
from tsbench.data.reading.delimited import SAMPLE_LINES, read_delimited
from tsbench.data.reading.header import NUMBER_OR_DATE, find_header, joined
from tsbench.errors import UserError, suggest

log = logging.getLogger(__name__)
TOTALS = ("total", "totals", "grand total", "sum")  # the first cell of a last row that is not data
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")


def files_at(path: Path) -> list[Path]:
    """The file, or the tables in the folder."""
    if not path.is_dir():
        check_file(path)
        return [path]
    found = sorted(file for file in path.rglob("[!._]*") if file.suffix.lower() in (".txt", ".csv", ".tsv", ".parquet"))
    if not (found := [file for file in found if file.is_file()]):
        raise UserError(f"The folder {path} holds no .txt, .csv, .tsv or .parquet file.")
    return found


def read_table(
    path: Path, separator: str | None = None, header_line: int | None = None, sheet: str | None = None
) -> Table:
    files = files_at(path)
    suffix = files[0].suffix.lower()
    if path.is_dir() and any(file.suffix.lower() != ".parquet" for file in files):
        raise UserError(f"{path} is a folder, and not one of Parquet files alone; name one of its files.")
    if suffix not in (".parquet", ".npy", *SPREADSHEETS):
        return _tidy(path.name, *read_delimited(path, separator, header_line))
    from python_calamine import CalamineError

    try:
        if suffix in SPREADSHEETS:
            return _read_sheet(path, header_line, sheet)
        if suffix == ".parquet":
            import pyarrow.parquet

            stated = [pyarrow.parquet.read_metadata(file) for file in files]
            check_shape(path.name, sum(part.num_rows for part in stated), stated[0].num_columns)
            return from_frame(as_pandas(pd.read_parquet(path)), path.name)
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        check_shape(path.name, len(array), array[:1].size)
        cells = pd.DataFrame(np.array(array, dtype=float), index=pd.RangeIndex(1, len(array) + 1))
        return Table(path.name, cells.rename(columns=lambda index: f"column_{index + 1}"), has_header=False)
    except (ValueError, TypeError, OSError, EOFError, BadZipFile, CalamineError) as error:
        raise UserError(f"{path.name} cannot be read as a {suffix} table: {error}") from error


def _read_sheet(path: Path, header_line: int | None, sheet: str | None) -> Table:
    from python_calamine import SheetVisibleEnum

    with pd.ExcelFile(path, engine="calamine") as book:
        if sheet and sheet not in book.sheet_names:
            raise UserError(f"{path.name} has no sheet '{sheet}'. {suggest(sheet, book.sheet_names)}")
        shown = [about.name for about in book.book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
        cells = pd.DataFrame()
        for name in [sheet] if sheet else shown:
            cells = pd.read_excel(book, name, header=None, dtype="str", na_filter=False)
            if sum(any(map(NUMBER_OR_DATE.fullmatch, row)) for row in cells.head(SAMPLE_LINES).to_numpy()) > 2:
                break  # no sheet of notes
        if not sheet and len(shown) > 1:
            log.info("%s: read the sheet '%s'; dataset.sheet names another.", path.name, name)
    cells.index += 1
    names, start = find_header(cells.head(SAMPLE_LINES).to_numpy().tolist(), cells.shape[1], header_line)
    return _tidy(path.name, cells.iloc[start:], names, None)


def from_frame(frame: pd.DataFrame, name: str = "the DataFrame") -> Table:
    levels = [[str(cell) for cell in frame.columns.get_level_values(i)] for i in range(frame.columns.nlevels)]
    names, index = joined(levels), frame.index
    cells = frame.set_axis(range(len(names)), axis=1).reset_index(drop=True)
    meaningful = any(index.names) or index.nlevels > 1 or index.inferred_type != "integer"
    if meaningful and not set(index.names) & set(names):
        keys = index.to_frame(index=False)
        unnamed = ["id" if keys[key].dtype == "str" and keys[key].str.match(r"\D").all() else "date" for key in keys]
        names = [str(given or other) for given, other in zip(index.names, unnamed, strict=True)] + names
        cells = pd.concat([keys, cells], axis=1, ignore_index=True)
    for position in cells.select_dtypes("timedelta"):
        cells[position] = cells[position].dt.total_seconds()
    return _tidy(name, cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), names, None, trim=False)


def _tidy(name: str, cells: pd.DataFrame, header: list[str], separator: str | None, trim: bool = True) -> Table:
    """Take out empty rows, unnamed empty columns and totals. With `trim`, empty rows at the ends are no gaps."""
    check_shape(name, *cells.shape)
    names = [" ".join(cell.split()) for cell in header]
    if names and len(names) == cells.shape[1] - 1 and (cells.iloc[:, -1] != "").any():
        names = ["", *names]  # R leaves the column of row names out of the header
    names = (names + [""] * cells.shape[1])[: cells.shape[1]]
    kept = [i for i, label in enumerate(names) if label or not _blank(cells.iloc[:, i]).all()]
    labels = pd.Index([names[i] or f"column_{position}" for position, i in enumerate(kept, 1)])
    if labels.has_duplicates:
        raise UserError(f"{name} has two columns named '{labels[labels.duplicated()][0]}'; rename one.")
    cells, blank = cells.iloc[:, kept].set_axis(labels, axis=1), np.ones(len(cells), bool)
    for label in labels:
        if blank.any():
            blank &= _blank(cells[label])
    rows = np.flatnonzero(~blank)
    if not len(rows):
        raise UserError(f"{name} has no rows of data.")
    last = cells.iloc[rows[-1], 0]
    if len(rows) > 1 and str(last).strip(" :").lower() in TOTALS and cells.iloc[:, 0].eq(last).sum() == 1:
        rows, trim = rows[:-1], True
    if trim:
        cells, blank = cells.iloc[rows[0] : rows[-1] + 1], blank[rows[0] : rows[-1] + 1]
    return Table(name, cells[~blank] if blank.any() else cells, bool(header), separator, list(cells.index[blank]))


def _blank(cells: pd.Series) -> np.ndarray:
    return (cells.isna() | cells.isin(["", " "]) if cells.dtype == "str" else cells.isna()).to_numpy()
