"""A report's content in the order in which it is read, and that content as HTML, as Markdown and in the terminal."""

import html
import re
import textwrap
from base64 import b64encode
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import resources

import jinja2
import rich.box
import rich.table
from rich.text import Text

from tsbench.reporting.closing import show
from tsbench.reporting.table import Cell, Table, fitted

PAGE_CHARACTERS = 160  # what report.html has room for
TERMINAL_CHARACTERS = 130
PRINTED_ROWS = 40


@dataclass(frozen=True)
class Picture:
    file_name: str
    description: str
    png: bytes


@dataclass
class Part:
    """Tables and then pictures. With a summary, they are folded away behind it."""

    tables: list[Table] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    summary: str = ""
    is_aside: bool = False  # its tables belong to the heading above it


def as_html(title: str, parts: list[Part]) -> str:
    source = (resources.files(__package__) / "report.html").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True).render(
        title=title,
        parts=parts,
        pieces=lambda table: fitted(table, PAGE_CHARACTERS, partial(_characters, padding=1.5, small_print=0.75)),
        base64=lambda png: b64encode(png).decode(),
    )


def _characters(table: Table, padding: float = 3, small_print: float = 1) -> float:
    """The width in characters, where headings wrap at spaces and long text at any place."""

    def longest_word(heading: str) -> int:
        return min(max(map(len, heading.split()), default=0), 30)

    def length(cell: Cell) -> float:
        return min(len(cell.text), 30) + small_print * (len(str(cell)) - len(cell.text))

    widths = []
    for index, column in enumerate(table.columns):
        widest = max((length(row[index]) for row in table.rows), default=0)
        widths.append(max(widest, longest_word(column.name)) + padding)
    return sum(max(longest_word(group) + padding, sum(widths[i] for i in indices)) for group, indices in table.spans())


def as_markdown(parts: list[Part]) -> str:
    blocks = []
    for part in parts:
        level = "###" if part.summary or part.is_aside else "##"
        content = []
        for table in part.tables:
            content += [f"{level} {_escape(table.title)}", _grid(table), *map(_escape, table.notes)]
        content += [f"![{_escape(picture.description)}]({picture.file_name})" for picture in part.pictures]
        if part.summary:
            summary = html.escape(" ".join(part.summary.split()))
            content = [f"<details><summary>{summary}</summary>", *content, "</details>"]
        blocks += content
    return "\n\n".join(blocks)


def _escape(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&$~]|\b_|_\b)", r"\\\1", " ".join(text.split()))


def _grid(table: Table) -> str:
    lines = [[_escape(f"{column.group} {column.name}") for column in table.columns]]
    lines.append([":--" if column.is_text else "--:" for column in table.columns])
    for row in table.rows:
        lines.append([f"**{_escape(str(cell))}**" if cell.bold else _escape(str(cell)) for cell in row])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def print_in_terminal(table: Table) -> None:
    shortened = replace(table, rows=table.rows[:PRINTED_ROWS])
    for index, piece in enumerate(fitted(shortened, TERMINAL_CHARACTERS, _characters)):
        show(f"{table.title} (continued)" if index else table.title, _rich_table(piece))
    if len(table.rows) > PRINTED_ROWS:
        print(f"... and {len(table.rows) - PRINTED_ROWS} more rows")
    for note in table.notes:
        print(note)


def _rich_table(table: Table) -> rich.table.Table:
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False)
    for group, indices in table.spans():
        for index in indices:
            column = table.columns[index]
            above = textwrap.wrap(group, 12, break_long_words=False) if index == indices[0] else []
            grid.add_column(Text("\n".join([*above, column.name])), justify="left" if column.is_text else "right")
    for row in table.rows:
        grid.add_row(*(Text(str(cell), style="bold" if cell.bold else "") for cell in row))
    return grid
