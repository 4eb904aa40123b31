"""Delimited text as people save it: any separator, a title above the header or no header, notes below."""

import csv
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tsbench.data.limits import check_file, check_shape
from tsbench.data.reading.header import NUMBER_OR_DATE, find_header
from tsbench.errors import UserError

SAMPLE_LINES = 200
SEPARATORS = "\t;|, "  # on a tie the earlier wins, as commas and spaces also occur inside numbers


def read_text(path: Path) -> str:
    from bs4 import UnicodeDammit  # slow to import

    check_file(path)
    return UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""


def _split(lines: list[str], separator: str) -> list[list[str]]:
    """A row for each line. A row with line breaks in quoted cells is followed by as many empty ones."""
    if separator == " ":
        return [line.split() for line in lines]
    rows: list[list[str]] = []
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    for row in reader:
        rows += [row] + [[]] * (reader.line_num - len(rows) - 1)
    return rows


def _usual_width(rows: list[list[str]]) -> tuple[int, float]:
    """The commonest number of fields and its share of the rows, the later rows settling a tie."""
    widths = Counter(len(row) for row in reversed(rows) if "".join(row).strip())
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    return width, count / max(1, widths.total())


def _guess_separator(lines: list[str]) -> str:
    filled = [line for line in lines if line.strip() and not line.startswith("#")]
    if filled and not re.search(r"[\d,]", filled[0]) and all(re.fullmatch(r"-?\d+(,\d+)?", x) for x in filled[1:]):
        return ";"  # one column with decimal commas
    shapes = {separator: _usual_width(_split(filled, separator)[len(filled) // 2 :]) for separator in SEPARATORS}
    fitting = [separator for separator, (width, share) in shapes.items() if width > 1 and share > 0.5]
    return fitting[0] if fitting else ","


def read_delimited(path: Path, separator: str | None, header_line: int | None) -> tuple[pd.DataFrame, list[str], str]:
    """Every cell as text, indexed by line number; the header's cells; and the separator."""
    text = read_text(path)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = [line[0].rstrip("\n") for line in islice(re.finditer(r".*\n|.+", text), SAMPLE_LINES)]
    if not text or text.isspace() or "\0" in lines[0]:
        raise UserError(f"{path.name} is empty or is not text.")
    try:
        separator = separator or _guess_separator(lines)
        rows = _split(lines, separator)
    except csv.Error as error:
        raise UserError(f"{path.name} is not a table: {error}.") from error
    width, _ = _usual_width(rows)
    check_shape(path.name, 1, width)
    names, start = find_header(rows, width, header_line)
    while 0 < start < len(rows) and not rows[start]:  # the further lines of a header with line breaks
        start += 1
    if separator == " ":
        text = re.sub(r"[ \t]+", " ", re.sub(r"(?m)^[ \t]+|[ \t]+$", "", text))
    return _parse(path.name, text, separator, width, start), names, separator


def _parse(name: str, text: str, separator: str, width: int, start: int) -> pd.DataFrame:
    ragged: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    columns = [str(i) for i in range(width)]
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader((text if text.endswith("\n") else f"{text}\n").encode()),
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
    cells.index = lines[~np.isin(lines, [row.number for row in ragged])] if ragged else lines
    last = max((line for line, row in cells.tail(SAMPLE_LINES).iloc[:, 0].items() if row), default=0) if ragged else 0
    for row in ragged:
        footnote = row.number > last and not NUMBER_OR_DATE.search(row.text.split(separator)[-1][:1] + row.text[:1])
        if row.text.strip(f"{separator} \t") and not row.text.startswith("#") and not footnote:
            raise UserError(
                f"{name}, line {row.number}: {row.actual_columns} fields where other lines have {width}. "
                "Mend the line, or set dataset.separator if the separator was misread."
            )
    return cells
