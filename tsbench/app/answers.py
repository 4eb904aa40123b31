"""Writes what `tsbench predict` produces."""

import sys
from pathlib import Path

from tsbench.app.saved import Run
from tsbench.errors import UserError
from tsbench.files import atomically
from tsbench.reporting.spreadsheet import to_csv


def write_answer(
    run: Run, source: Path, future: Path | None, output: Path | None, plot: str | bool | None, samples: int
) -> None:
    if output and output.suffix.lower() not in (".csv", ".parquet"):
        raise UserError(f"The output must end in .csv or .parquet, and {output.name} does not.")
    picture = None
    if plot:
        picture = Path(plot) if isinstance(plot, str) else (output or Path("prediction")).with_suffix(".png")
    answer = run.answer(source, samples, future)
    tables = {}
    if output:
        tables[output] = answer.table
        tables |= {output.with_stem(f"{output.stem}_{name}"): table for name, table in answer.extras.items()}
    _require_distinct([*tables, *filter(None, [picture])], [source, *filter(None, [future])])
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


def _require_distinct(outputs: list[Path], inputs: list[Path]) -> None:
    for index, path in enumerate(outputs):
        if any(_same(path, other) for other in inputs):
            raise UserError(f"{path} is the input file; choose another output.")
        if any(_same(path, other) for other in outputs[:index]):
            raise UserError(f"The picture would overwrite the answer in {path}; give --plot another name.")


def _same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
