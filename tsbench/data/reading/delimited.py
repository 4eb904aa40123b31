"""Delimited text as people save it: any separator, a title above the header or no header, notes below."""

import csv
import logging
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from bs4 import UnicodeDammit

from tsbench.data.limits import check_file, check_shape
from tsbench.data.reading.numbers import MISSING
from tsbench.errors import UserError

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it calls an empty file undecodable
SAMPLE_LINES = 200
SEPARATORS = "\t;|, "  # on a tie the earlier wins, as commas and spaces also occur inside numbers
NUMBER_OR_DATE = re.compile(r"\W{0,3}\d[\d\W]*([eE][-+]?\d+|T[\d\W]+Z?|\s?[AaPp][Mm])?\W*")


def read_text(path: Path) -> str:
    check_file(path)
    return UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""


def _split(lines: list[str], separator: str) -> list[list[str]]:
    if separator == " ":
        return [line.split() for line in lines]
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]


def _usual_width(rows: list[list[str]]) -> tuple[int, float]:
    """The commonest number of fields and its share of the rows, the later rows settling a tie."""
    widths = Counter(len(row) for row in reversed(rows) if "".join(row).strip())
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    return width, count / max(1, widths.total())


def _guess_separator(lines: list[str]) -> str:
    filled = [line for line in lines if line.strip() and not line.startswith("#")]
    if filled and not re.search(r"[\d,]", filled[0]) and all(re.fullmatch(r"-?\d+(,\d+)?", x) for x in filled[1:]):
        return ";"  # one column with decimal commas
    body = filled[len(filled) // 2 :]
    shapes = {separator: _usual_width(_split(body, separator)) for separator in SEPARATORS}
    fitting = [separator for separator, (width, share) in shapes.items() if width > 1 and share > 0.5]
    return fitting[0] if fitting else ","


def find_header(rows: list[list[str]], width: int) -> tuple[int | None, int]:
    """The positions of the header, if there is one, and of the first row of data."""
    rows = [[cell.strip() for cell in row] for row in rows]
    filled = [row for row in rows if len(row) == width and any(row)]
    body = filled[len(filled) // 2 :]
    numeric = [i for i in range(width) if sum(bool(NUMBER_OR_DATE.fullmatch(r[i])) for r in body) > len(body) / 2]
    header, most_names = None, 0
    for position, row in enumerate(rows):
        cells = [row[i] for i in numeric if i < len(row) and row[i].lower() not in MISSING]
        figures = [cell for cell in cells if NUMBER_OR_DATE.fullmatch(cell)]
        # Channels may be named 0, 1, 2, ... but data has no words among whole numbers.
        named = len(figures) < len(cells) and all(figure.isdigit() for figure in figures)
        counted = width > 2 and row == [str(i) for i in range(width)] and header is None
        if figures and not (named or counted) and (len(row) == width or header is None) and not _is_note(row, numeric):
            return header, position
        worded = any(cell for i, cell in enumerate(row) if i not in numeric)
        if most_names == width and not cells and worded:
            return header, position
        names = sum(cell.lower() not in MISSING for cell in row)
        if names >= max(1, most_names) and abs(len(row) - width) <= 1 and not row[0].startswith("# "):
            header, most_names = position, names
    return header, len(rows) if header is None else header + 1


def _is_note(row: list[str], numeric: list[int]) -> bool:
    """A line such as `Exported:,2024-01-31` above the header."""
    worded = bool(row[0]) and not NUMBER_OR_DATE.fullmatch(row[0]) and row[0].lower() not in MISSING
    return row[0].endswith(":") or row[0].startswith("#") or (worded and 0 in numeric and sum(map(bool, row)) <= 2)


def read_delimited(path: Path, separator: str | None, header_line: int | None) -> tuple[pd.DataFrame, list[str], str]:
    """Every cell as text, indexed by line number; the header's cells; and the separator."""
    text = read_text(path)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text[: 2**24].split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    if not text.strip() or "\0" in lines[0]:
        raise UserError(f"{path.name} is empty or is not text.")
    try:
        separator = separator or _guess_separator(lines)
        rows = _split(lines, separator)
    except csv.Error as error:
        raise UserError(f"{path.name} is not a table: {error}.") from error
    width, _ = _usual_width(rows)
    check_shape(path.name, 1, width)
    header, start = find_header(rows, width) if header_line is None else (header_line - 1, header_line)
    if separator == " ":
        text = re.sub(r"[ \t]+", " ", re.sub(r"(?m)^[ \t]+|[ \t]+$", "", text))
    names = rows[header] if header is not None and 0 <= header < len(rows) else []
    return _parse(path.name, text, separator, width, start), names, separator


def _parse(name: str, text: str, separator: str, width: int, start: int) -> pd.DataFrame:
    ragged: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    columns = [str(i) for i in range(width)]
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode() + b"\n"),
            pyarrow.csv.ReadOptions(column_names=columns, skip_rows=start, use_threads=False, block_size=2**24),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string())),
        ).to_pandas()
    except pa.ArrowInvalid as error:
        raise UserError(f"{name} has no rows of data, or an unclosed quote ({error}).") from error
    lines = np.arange(start + 1, start + 1 + len(cells) + len(ragged))
    cells.index = lines[~np.isin(lines, [row.number for row in ragged])]
    last = max((line for line, row in cells.tail(SAMPLE_LINES).iloc[:, 0].items() if row), default=0) if ragged else 0
    for row in ragged:
        footnote = row.number > last and not NUMBER_OR_DATE.search(row.text.split(separator)[-1][:1] + row.text[:1])
        if row.text.strip(f"{separator} \t") and not row.text.startswith("#") and not footnote:
            raise UserError(
                f"{name}, line {row.number}: {row.actual_columns} fields where other lines have {width}. "
                "Mend the line, or set dataset.separator if the separator was misread."
            )
    return cells
