"""`tsbench report`: Markdown, CSV, LaTeX and one self-contained HTML page."""

from base64 import b64encode
from importlib import resources
from pathlib import Path

import jinja2
import pandas as pd

from tsbench.errors import UserError
from tsbench.reporting.closing import print_table
from tsbench.reporting.comparison import collect, compare
from tsbench.reporting.figures import section_figures
from tsbench.reporting.spreadsheet import to_csv
from tsbench.reporting.tables import Table, m4_summary, records, section_table

DRAWN_SECTIONS = 12
PRINTED_ROWS = 40


def write_report(folders: list[Path]) -> None:
    entries, failed = collect(folders)
    if not entries and not failed:
        raise UserError(f"There is no run in {', '.join(map(str, folders))}.")
    sections = compare(entries)
    tables = [section_table(section) for section in sections]
    for number, (section, table) in enumerate(zip(sections[:DRAWN_SECTIONS], tables, strict=False), 1):
        table.figures = [(f"{name}_{number}.png", picture) for name, picture in section_figures(section)]
    tables += m4_summary(sections)
    if failed:
        tables.append(
            Table("Failed or unfinished", ["job", "cause"], [[path.name, why] for path, why in failed.items()])
        )

    target = folders[0] / "report"
    target.mkdir(exist_ok=True)
    for table in tables:
        for name, picture in table.figures:
            (target / name).write_bytes(picture)
    page = jinja2.Template((resources.files(__package__) / "report.html").read_text(encoding="utf-8"), autoescape=True)
    texts = {
        "md": "\n\n".join(table.markdown() for table in tables),
        "tex": "\n\n".join(table.latex() for table in tables),
        "html": page.render(title=folders[0].resolve().name, tables=tables, base64=lambda x: b64encode(x).decode()),
    }
    for suffix, text in texts.items():
        (target / f"report.{suffix}").write_text(text + "\n", encoding="utf-8")
    to_csv(pd.DataFrame(records(sections)), target / "report.csv")

    for table in tables[:DRAWN_SECTIONS]:
        print_table(table.title, table.header, table.rows[:PRINTED_ROWS])
        more = [f"... and {len(table.rows) - PRINTED_ROWS} more rows"] * (len(table.rows) > PRINTED_ROWS)
        print("\n".join(more + table.notes[:PRINTED_ROWS]))
    print(f"Report of {len(entries)} runs: {target / 'report.html'}")
