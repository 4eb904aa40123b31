"""Finds the names among a table's first rows: below titles, above units, in several rows, or not at all."""

import re
from itertools import accumulate

import numpy as np

from tsbench.data.reading.dates import DATE
from tsbench.data.reading.numbers import MISSING

NUMBER_OR_DATE = re.compile(r"\W{0,3}\d[\d\W]*([eE][-+]?\d+|T[\d\W]+Z?|\s?[AaPp][Mm])?\W*")
PERIOD_NUMBER = r"(?:1[7-9]|2[01])\d\d(?:[0-5]\d(?:[0-3]\d)?)?"  # 2023, 202301, 20230131


def find_header(rows: list[list[str]], width: int, header_line: int | None) -> tuple[list[str], int]:
    """The names of the columns, if they have any, and the position of the first row of data."""
    rows = [[cell.strip() for cell in row] for row in rows]
    filled = [row for row in rows if len(row) == width and any(row)]
    body = filled[len(filled) // 2 :]
    numeric = [i for i in range(width) if _mostly_figures([row[i] for row in body])]
    header, start = _locate(rows, width, numeric)
    if header_line is not None and header_line - 1 != header:
        return (rows[header_line - 1] if 0 < header_line <= len(rows) else []), header_line
    if header is None:
        return [], start
    names = rows[header]
    if len(_names(names)) < len(list(filter(None, names))):
        nearby = rows[max(0, header - 1) : start]
        names = joined([row for row in nearby if len(row) == len(names) and any(row[1:]) and not _is_note(row, [])])
    last = rows[start - 1]
    if start - 1 > header and last[:1] != [""] and 0 in numeric and len(last) == width and not any(last[1:]):
        names = [last[0], *names[1:]]  # pandas names the index in a row of its own
    return names or rows[header], start


def joined(levels: list[list[str]]) -> list[str]:
    """One name a column from several rows of names. A merged cell names the columns to its right too."""
    upper = [list(accumulate(level, _filled_from_left)) for level in levels[:-1]]
    telling = [level for level in upper + levels[-1:] if len(_names(level[1:])) > 1] or levels[:1]
    return [" ".join(filter(None, cells)) for cells in zip(*telling, strict=True)]


def _filled_from_left(left: str, cell: str) -> str:
    return cell or left


def _names(row: list[str]) -> set[str]:
    return {cell for cell in row if cell.lower() not in MISSING}


def _mostly_figures(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    return sum(bool(NUMBER_OR_DATE.fullmatch(cell)) for cell in filled) > len(filled) / 2


def _locate(rows: list[list[str]], width: int, numeric: list[int]) -> tuple[int | None, int]:
    header, most_names, most_filled = None, 0, 0
    for position, row in enumerate(rows):
        if most_filled < width - 1 and abs(len(row) - width) <= 1 and _lists_times(row, rows[-1]):
            return position, position + 1
        cells = [row[i] for i in numeric if i < len(row) and row[i].lower() not in MISSING]
        figures = [cell for cell in cells if NUMBER_OR_DATE.fullmatch(cell)]
        # Channels may be named 0, 1, 2 or 08:00, but data has no words among whole numbers.
        named = len(figures) < len(cells) and all(re.fullmatch(r"\d+|\d\d?:\d\d", figure) for figure in figures)
        if figures and not named and (len(row) == width or header is None) and not _is_note(row, numeric):
            return header, position
        if most_filled == width and not cells and any(cell for i, cell in enumerate(row) if i not in numeric):
            return header, position
        if abs(len(row) - width) <= 1 and _names(row) and not row[0].startswith("# "):
            # Of two rows with as many names, the one right below the other gives units.
            if len(_names(row)) > most_names or (len(_names(row)) == most_names and header != position - 1):
                header, most_names = position, len(_names(row))
            most_filled = max(most_filled, sum(map(bool, row)))
    return header, len(rows) if header is None else header + 1


def _lists_times(row: list[str], data: list[str]) -> bool:
    """Whether the row's figures are dates, periods or a count, and so name columns."""
    dates = [sum(bool(re.fullmatch(DATE, cell, re.IGNORECASE)) for cell in cells) for cells in (row, data)]
    figures = [cell for cell in row if NUMBER_OR_DATE.fullmatch(cell)]
    if dates[0] >= max(3, len(figures), 2 * dates[1] + 1):
        return True
    if len(figures) < 3 or not all(figure.isdecimal() and len(figure) <= 8 for figure in figures):
        return False
    gaps = np.diff([int(figure) for figure in figures])
    if all(re.fullmatch(PERIOD_NUMBER, figure) for figure in figures):
        return bool((gaps > 0).all() or (gaps < 0).all()) and np.median(np.abs(gaps)) in (1, 3, 5, 7, 10)
    return bool((gaps == 1).all()) and (figures[0] == "0" or (figures[0] == "1" and len(figures) < len(row)))


def _is_note(row: list[str], numeric: list[int]) -> bool:
    """A line such as `Exported:,2024-01-31` above the header."""
    worded = bool(row[0]) and not NUMBER_OR_DATE.fullmatch(row[0]) and row[0].lower() not in MISSING
    return row[0].endswith(":") or row[0].startswith("#") or (worded and 0 in numeric and sum(map(bool, row)) <= 2)
