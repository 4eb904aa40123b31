"""Tables in LaTeX. They need booktabs alone, and fit the text of a standard article at 10, 11 or 12 pt.

Nothing is scaled down: widths are reckoned here, long names are wrapped, and a table is cut where it must be.
"""

import re
import textwrap
from dataclasses import dataclass, replace

from tsbench.reporting.table import Cell, Table, fitted


@dataclass(frozen=True)
class Size:
    command: str
    width: int  # of the text, in digits of this size, like all widths here
    lines: int  # on a page, besides a caption


USUAL = Size(r"\footnotesize", width=76, lines=36)
SMALLER = Size(r"\scriptsize", width=83, lines=46)  # for a table that would otherwise be cut
COLUMN_GAP = 1.3
LABELS_WIDTH = 36  # of all the columns at the left together
HEADING_WIDTH = 14
FLOATS_IN_WAITING = 15  # LaTeX gives up at 52, or at 18 before 2015

PREAMBLE = r"""% Needs \usepackage{booktabs}."""
UNICODE_PREAMBLE = r"""% pdflatex prints ? for text that its fonts lack, unless you define \unicodetext first.
\providecommand{\unicodetext}[1]{\ifdefined\Umathchar#1\else?\fi}"""
ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''"}
ESCAPES |= {character: f"{{{character}}}" for character in "[]*"}  # or they would be arguments of the \\ before them
ESCAPES |= {character: f"\\{character}" for character in "&%$#_{}"}
BEYOND_PDFLATEX = re.compile(r"([^ -~±À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿĆćČčĚěĞğİıŁłŃńŐőŒœŘřŚśŞşŠšŰűŹźŻżŽž]+)")


def latex(tables: list[Table]) -> str:
    floats = [piece for table in tables for piece in _floats(table)]
    for index in range(FLOATS_IN_WAITING, len(floats), FLOATS_IN_WAITING):
        floats[index] = "\\clearpage\n" + floats[index]
    body = "\n\n".join(floats)
    if r"\unicodetext" in body:
        return f"{PREAMBLE}\n{UNICODE_PREAMBLE}\n\n{body}"
    return f"{PREAMBLE}\n\n{body}"


def _floats(table: Table) -> list[str]:
    """Each fits a page. The first has the notes, and the others say that they continue it."""
    for size in (USUAL, SMALLER):
        first, *rest = (page for piece in fitted(table, size.width, _table_width) for page in _pages(piece, size))
        if not rest:
            break
    continued = [replace(piece, title=f"{piece.title} (continued)", notes=[]) for piece in rest]
    return [_float(piece, size) for piece in (first, *continued)]


def _pages(table: Table, size: Size) -> list[Table]:
    heading_lines = max(len(_wrap(column.group, HEADING_WIDTH)) for column in table.columns)
    room = size.lines - heading_lines - _height(table, [Cell(column.name) for column in table.columns])
    pages: list[Table] = []
    lines, subject = room, Cell()
    for index, row in enumerate(table.rows):
        subject = row[0] if row[0].text else subject
        height = _height(table, row)
        holds_only_deviations = not any(cell.text for cell in row)
        if lines + height > room and not holds_only_deviations:
            row = [subject, *row[1:]]  # a data set is named in its first row, and again on a new page
            pages.append(replace(table, rows=[], rules=set()))
            lines, height = 0, _height(table, row)
        elif index in table.rules:
            pages[-1].rules.add(len(pages[-1].rows))
        pages[-1].rows.append(row)
        lines += height
    return pages


def _height(table: Table, row: list[Cell]) -> int:
    return max((len(_label_lines(table, cell.text)) for cell in row[: table.labels]), default=1)


def _width(text: str) -> float:
    """No less than that of Computer Modern."""
    total = 0.0
    for character in text:
        if character in " ,.:;ijl'!":
            total += 0.67
        elif character in "_()frst-ceIz":
            total += 0.9
        elif character.isdigit() or character in "ago":
            total += 1
        elif character.islower() and character.isascii() and character not in "mw":
            total += 1.12
        else:
            total += 2.1 if character in "MW" or not character.isascii() else 1.7
    return total


def _wrap(text: str, room: float) -> list[str]:
    """Breaks at spaces where it can, and within a word where it must."""
    text = " ".join(text.split())
    if _width(text) <= room:
        return [text]
    for characters in range(int(1.5 * room), 1, -1):
        lines = textwrap.wrap(text, characters)
        if max(map(_width, lines)) <= room:
            return lines
    return list(text)


def _label_lines(table: Table, text: str) -> list[str]:
    return _wrap(text, LABELS_WIDTH / max(table.labels, 1))


def _cell_width(cell: Cell) -> float:
    width = _width(cell.text) * (1.16 if cell.bold else 1)
    if cell.deviation:
        width += _width(f"+{cell.deviation}")
    return width


def _table_width(table: Table) -> float:
    widths = []
    for index, column in enumerate(table.columns):
        if column.is_text:
            texts = [column.name, *(row[index].text for row in table.rows)]
            widest = max(_width(line) for text in texts for line in _label_lines(table, text))
        else:
            heading = max(map(_width, _wrap(column.name, HEADING_WIDTH)))
            widest = max(heading, *(_cell_width(row[index]) for row in table.rows))
        widths.append(widest + COLUMN_GAP)
    total = 0.0
    for group, indices in table.spans():
        heading = max(map(_width, _wrap(group, HEADING_WIDTH))) + COLUMN_GAP
        total += max(heading, sum(widths[index] for index in indices))
    return total


def _escape(text: str) -> str:
    parts = BEYOND_PDFLATEX.split(" ".join(text.split()))  # every second part is beyond it
    plain = ["".join(ESCAPES.get(character, character) for character in part) for part in parts]
    return "".join(rf"\unicodetext{{{part}}}" if index % 2 else part for index, part in enumerate(plain))


def _box(lines: list[str], anchor: str, align: str) -> str:
    if len(lines) == 1:
        return _escape(lines[0])
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{align}@{{}}}}" + r"\\".join(map(_escape, lines)) + r"\end{tabular}"


def _number(cell: Cell) -> str:
    text = _escape(cell.text)
    if cell.bold:
        text = rf"\textbf{{{text}}}"
    if cell.deviation:
        text += rf"{{\scriptsize$\pm${cell.deviation}}}"
    return text


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _header(table: Table) -> list[str]:
    names = [
        _box(_label_lines(table, column.name), "b", "l")
        if column.is_text
        else _box(_wrap(column.name, HEADING_WIDTH), "b", "r")
        for column in table.columns
    ]
    headings, underlines = [], []
    for group, indices in table.spans():
        if group:
            headings.append(rf"\multicolumn{{{len(indices)}}}{{c}}{{{_box(_wrap(group, HEADING_WIDTH), 'b', 'c')}}}")
            underlines.append(rf"\cmidrule(lr){{{indices[0] + 1}-{indices[-1] + 1}}}")
        else:
            headings.append("")
    if not underlines:
        return [_line(names)]
    return [_line(headings), " ".join(underlines), _line(names)]


def _caption(table: Table) -> str:
    """With places to break within a long name, so that no line runs over."""
    words = " ".join([f"{table.title}.", *table.notes]).split()
    broken = [r"\allowbreak{}".join(map(_escape, _wrap(word, 30))) for word in words]
    return rf"\caption{{{' '.join(broken)}}}"


def _float(table: Table, size: Size) -> str:
    lines = [r"\begin{table}[htbp]", r"\centering\sloppy", _caption(table)]
    lines.append(rf"\smallskip{size.command}\setlength{{\tabcolsep}}{{0.32em}}")
    alignment = "".join("l" if column.is_text else "r" for column in table.columns)
    lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", *_header(table), r"\midrule"]
    for index, row in enumerate(table.rows):
        if index in table.rules:
            lines.append(r"\midrule")
        cells = [
            _box(_label_lines(table, cell.text), "t", "l") if column.is_text else _number(cell)
            for column, cell in zip(table.columns, row, strict=True)
        ]
        lines.append(_line(cells))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}"])
