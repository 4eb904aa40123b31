"""A table as plain data, the digits of its numbers, and how one that is too wide is cut."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np


@dataclass(frozen=True)
class Cell:
    text: str = ""
    deviation: str = ""
    bold: bool = False

    def __str__(self) -> str:
        return f"{self.text} ± {self.deviation}".strip() if self.deviation else self.text


@dataclass(frozen=True)
class Column:
    name: str
    group: str = ""  # a heading that neighbouring columns share
    is_text: bool = False  # and so set flush left


@dataclass
class Table:
    title: str
    columns: list[Column]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    rules: set[int] = field(default_factory=set)  # the rows that have a line above them
    may_be_cut: bool = True  # or else its text wraps

    @property
    def labels(self) -> int:
        """How many columns at the left say what a row is."""
        return next((index for index, column in enumerate(self.columns) if not column.is_text), len(self.columns))

    def spans(self) -> list[tuple[str, list[int]]]:
        """Each shared heading with the columns under it. Any other column stands alone under an empty one."""
        spans: list[tuple[str, list[int]]] = []
        for group, indices in groupby(range(len(self.columns)), lambda index: self.columns[index].group):
            if group:
                spans.append((group, list(indices)))
            else:
                spans += [("", [index]) for index in indices]
        return spans

    def only(self, indices: list[int]) -> "Table":
        rows = [[row[index] for index in indices] for row in self.rows]
        return replace(self, columns=[self.columns[index] for index in indices], rows=rows)

    def stacked(self) -> "Table":
        """With deviations on a line below their means, which halves the width."""
        rows: list[list[Cell]] = []
        rules = set()
        for index, row in enumerate(self.rows):
            if index in self.rules:
                rules.add(len(rows))
            rows.append([replace(cell, deviation="") for cell in row])
            if any(cell.deviation for cell in row):
                rows.append([Cell(deviation=cell.deviation) for cell in row])
        return replace(self, rows=rows, rules=rules)


def fitted(table: Table, room: float, width: Callable[[Table], float]) -> list[Table]:
    """The table in pieces that are no wider than the room, each with the labels of the rows."""
    if not table.may_be_cut or width(table) <= room:
        return [table]
    labels = list(range(table.labels))
    spans = [indices for _, indices in table.spans()[table.labels :]]
    widths = [width(table.only(indices).stacked()) for indices in spans]
    room -= width(table.only(labels))
    pieces = _packed(spans, widths, room)
    while room > 0 and len(tighter := _packed(spans, widths, room - 1)) == len(pieces):  # evens the pieces out
        pieces, room = tighter, room - 1
    return [table.only(labels + indices).stacked() for indices in pieces]


def _packed(spans: list[list[int]], widths: list[float], room: float) -> list[list[int]]:
    pieces: list[list[int]] = [[]]
    used = 0.0
    for indices, width in zip(spans, widths, strict=True):
        if pieces[-1] and used + width > room:
            pieces.append([])
            used = 0
        pieces[-1] += indices
        used += width
    return pieces


def score_cell(values: np.ndarray) -> Cell:
    """The mean and standard deviation of some scores, to the first digit that the deviation puts in doubt."""
    mean = float(values.mean())
    if not math.isfinite(mean):
        return Cell()
    deviation = float(values.std(ddof=1)) if np.ptp(values) else 0.0
    power = _power_of_ten(max(abs(mean), deviation))
    last = power - 3 if power >= 0 else power - 2  # the place of the last digit, as in 12.35, 1.235 and 0.123
    if deviation:
        doubted = _power_of_ten(deviation)
        if deviation < 1.95 * 10**doubted:  # one digit would be too rough: 0.1 stands for up to 0.149
            doubted -= 1
        last = max(doubted, last)
        if last > power - 3 and not round(deviation, -last):
            last -= 1
    exponent = 0 if -4 <= power < 7 else power

    def written(value: float) -> str:
        digits = f"{round(value, -last) / 10.0**exponent:z,.{max(exponent - last, 0)}f}"
        return f"{digits}e{exponent}" if exponent else digits

    return Cell(written(mean), written(deviation) if deviation else "")


def _power_of_ten(value: float) -> int:
    return math.floor(math.log10(value)) if value else 0
