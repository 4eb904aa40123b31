"""CSV that a spreadsheet opens as data."""

import re
from typing import Any

import pandas as pd

FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


def _as_text(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell


def to_csv(table: pd.DataFrame, target: Any) -> None:
    safe = table.copy()
    for name in table.select_dtypes(["object", "str", "category"]):
        safe[name] = table[name].map(_as_text)
    safe.rename(columns=_as_text).to_csv(target, index=False, lineterminator="\n")
