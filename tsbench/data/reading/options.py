"""What the user may say about a file. Whatever is None is worked out from the file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import NonNegativeInt, PositiveInt

Layout = dict[str, Any]  # how a file was read; a run keeps it, and reads later files alike


@dataclass(frozen=True)
class Options:
    path: Path | None = None
    test_path: Path | None = None
    target: str | list[str] | None = None
    known: str | list[str] | None = None
    static: str | list[str] | None = None
    holidays: str | None = None
    absent: Literal["gap", "zero"] = "gap"
    duplicates: Literal["error", "sum", "mean", "last"] = "error"
    label: str | None = None
    events: Path | None = None
    time: str | list[str] | None = None
    id: str | list[str] | None = None
    columns: list[str] | None = None
    step: str | None = None
    season: PositiveInt | None = None
    timezone: str | None = None
    day_first: bool | None = None
    date_format: str | None = None
    separator: str | None = None
    decimal: Literal["point", "comma"] | None = None
    missing: float | str | list[float | str] | None = None
    header_line: NonNegativeInt | None = None
    sheet: str | None = None


def as_list(value: Any) -> list[Any] | None:
    return value if value is None or isinstance(value, list) else [value]
