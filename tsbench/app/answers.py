"""Writes what `tsbench predict` produces."""

import sys
from pathlib import Path

from tsbench.app.saved import Run
from tsbench.errors import UserError
from tsbench.files import atomically
from tsbench.reporting.spreadsheet import to_csv


def write_answer(run: Run, source: Path, output: Path | None, plot: str | bool | None, samples: int) -> None:
    if output and output.suffix.lower() not in (".csv", ".parquet"):
        raise UserError(f"The output must end in .csv or .parquet, and {output.name} does not.")
    picture = (
        Path(plot) if isinstance(plot, str) else (output or Path("prediction")).with_suffix(".png") if plot else None
    )
    answer = run.answer(source, samples)
    tables = {output: answer.table} if output else {}
    tables |= {output.with_stem(f"{output.stem}_{name}"): table for name, table in answer.extras.items() if output}
    for path in filter(None, [*tables, picture]):
        if path.exists() and path.samefile(source):
            raise UserError(f"{path} is the input file; choose another output.")
    if not output:
        to_csv(answer.table, sys.stdout)
    for path, table in tables.items():
        with atomically(path) as partial:
            if path.suffix.lower() == ".csv":
                to_csv(table, partial)
            else:
                table.to_parquet(partial, index=False)
        print(f"Wrote {len(table):,} rows to {path}")
    if picture and answer.charts:
        from tsbench.reporting.drawing import draw

        with atomically(picture) as partial:
            draw(answer.charts, partial, source.name)
        print(f"Drew {picture}", file=sys.stdout if output else sys.stderr)
