"""`tsbench report`: Markdown, CSV, LaTeX and one self-contained HTML page."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from tsbench.errors import UserError
from tsbench.files import atomically
from tsbench.reporting.canvas import Palette
from tsbench.reporting.closing import data_name
from tsbench.reporting.comparison import Contest, Section, compare
from tsbench.reporting.details import blend_table, code_warnings, full_table, records
from tsbench.reporting.document import Part, Picture, as_html, as_markdown, print_in_terminal
from tsbench.reporting.entries import collect, searches
from tsbench.reporting.figures import cases_picture, scores_picture
from tsbench.reporting.gaps import Gap, defeats, gap_table, gaps_in
from tsbench.reporting.latex import latex
from tsbench.reporting.m4 import m4_table
from tsbench.reporting.overview import main_table, overviews
from tsbench.reporting.search import Search, all_trials, best_trials, search_picture
from tsbench.reporting.spreadsheet import to_csv
from tsbench.reporting.table import Cell, Column, Table

DRAWN_SECTIONS = 12


def write_report(folders: list[Path]) -> None:
    entries, failed = collect(folders)
    searched = searches(folders)
    if not entries and not failed and not searched:
        raise UserError(f"There is no run in {', '.join(map(str, folders))}.")
    sections = compare(entries)
    gaps = gaps_in(sections)
    score_parts = _score_parts(sections, gaps)
    parts = _search_parts(searched) + score_parts + _failure_parts(failed)

    target = folders[0] / "report"
    main_tables = [table for part in score_parts if not part.summary and not part.is_aside for table in part.tables]
    files = {picture.file_name: picture.png for part in parts for picture in part.pictures}
    files["report.md"] = f"{as_markdown(parts)}\n".encode()
    files["report.tex"] = f"{latex(main_tables)}\n".encode()
    files["report.html"] = f"{as_html(folders[0].resolve().name, parts)}\n".encode()
    for name, content in files.items():
        with atomically(target / name) as partial:
            partial.write_bytes(content)
    with atomically(target / "report.csv") as partial:
        to_csv(pd.DataFrame(records(sections, gaps)), partial)

    for part in parts:
        if not part.summary:
            for table in part.tables:
                print_in_terminal(replace(table, notes=[]) if part.is_aside else table)  # legends are for the page
    print(f"\nReport of {len(entries)} {'run' if len(entries) == 1 else 'runs'}: {target / 'report.html'}")


def _search_parts(searched: dict[Path, Search]) -> list[Part]:
    parts = []
    for number, (path, search) in enumerate(searched.items(), 1):
        opening = Part([best_trials(search, path.resolve().name)])
        if png := search_picture(search):
            opening.pictures.append(Picture(f"search_{number}.png", "The search's history and parameters", png))
        parts += [opening, Part([all_trials(search)], summary="Every trial")]
    return parts


def _failure_parts(failed: dict[Path, str]) -> list[Part]:
    if not failed:
        return []
    columns = [Column("job", is_text=True), Column("cause", is_text=True)]
    rows = [[Cell(path.name), Cell(cause)] for path, cause in failed.items()]
    return [Part([Table("Failed or unfinished", columns, rows)])]


def _score_parts(sections: list[Section], gaps: dict[Contest, Gap]) -> list[Part]:
    """For each task its main table and its gaps, and then each data set's pictures and full table."""
    parts, palette, number = [], Palette(), 0
    for overview in overviews(sections):
        table = main_table(overview)
        table.notes += defeats(overview) + code_warnings(overview.sections)
        parts.append(Part([table]))
        if verdicts := gap_table(overview, gaps):
            parts.append(Part([verdicts], is_aside=True))
        for section in overview.sections:
            number += 1
            parts += _section_parts(section, number, palette)
    if summary := m4_table(sections):
        parts.append(Part([summary]))
    return parts


def _section_parts(section: Section, number: int, palette: Palette) -> list[Part]:
    name = data_name(section.result)
    folded = Part([full_table(section)], summary=f"All scores on {name}")
    if blend := blend_table(section):
        folded.tables.append(blend)
    if number > DRAWN_SECTIONS:
        return [folded]
    scores = Picture(f"scores_{number}.png", f"Scores on {name}", scores_picture(section, palette))
    if png := cases_picture(section, palette):
        folded.pictures.append(Picture(f"cases_{number}.png", f"Test cases of {name}", png))
        folded.summary += ", and some test cases"
    return [Part(pictures=[scores]), folded]
