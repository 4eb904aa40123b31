"""The shapes in which data reaches a task. Missing values are NaN."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Panel:
    """One or more regularly spaced series with the same channels, laid end to end."""

    values: np.ndarray  # [rows, channels]
    columns: list[str]
    bounds: np.ndarray  # series i is rows bounds[i]:bounds[i + 1]
    ids: list[str]
    times: pd.DatetimeIndex | None = None
    step: str | None = None  # a Step as text, or the spacing of a counter
    season: int = 1
    target: str | None = None
    labels: np.ndarray | None = None  # [rows], true where anomalous
    categories: dict[str, list[str]] = field(default_factory=dict)  # the names that a text column's codes stand for
    # What a benchmark prescribes.
    borders: tuple[int, int, int] | None = None  # ends of the training, validation and test rows
    lookback: int | None = None
    horizon: int | None = None
    reach: float | None = None  # training windows end within this many horizons of the end of a series
    # How a user's file was read, so that later files are read alike and answered in its terms.
    layout: dict[str, Any] = field(default_factory=dict)
    id_cells: pd.DataFrame | None = None  # by id, the cells that name the series
    own_steps: dict[str, str] = field(default_factory=dict)  # by id, where a series does not go by `step`
    offsets: pd.TimedeltaIndex | None = None  # [rows], of the wall clock from UTC, where known
    counter: np.ndarray | None = None  # [rows], where time is a plain number
    origins: np.ndarray | None = None  # [rows], the table's row, or -1 where the grid was filled

    @classmethod
    def of(cls, series: dict[str, np.ndarray], columns: list[str] | None = None, **facts: Any) -> Self:
        values = np.concatenate([np.reshape(part, (len(part), -1)) for part in series.values()]).astype(float)
        bounds = np.cumsum([0, *map(len, series.values())])
        # Columns that have no name yet (None) are looked for in the file that `predict` is given.
        facts.setdefault("layout", {"time": None if "times" in facts else [], "id": None if len(series) > 1 else []})
        return cls(values, columns or [str(i) for i in range(values.shape[1])], bounds, list(series), **facts)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.bounds)

    @property
    def series_of_row(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.ids)), self.lengths)

    def spans(self) -> Iterator[slice]:
        return (slice(start, end) for start, end in pairwise(self.bounds))

    def with_columns(self, columns: list[str]) -> Self:
        if columns == self.columns:
            return self
        return replace(self, values=self.values[:, [self.columns.index(name) for name in columns]], columns=columns)

    def with_rows(self, keep: np.ndarray) -> Self:
        """Only the rows where `keep` is true."""
        names = ("values", "times", "labels", "offsets", "counter", "origins")
        kept = {name: rows[keep] for name in names if (rows := getattr(self, name)) is not None}
        return replace(self, bounds=np.r_[0, np.cumsum(keep)][self.bounds], **kept)


@dataclass(frozen=True)
class Monitoring:
    """Normal rows to learn from, and rows to search for anomalies."""

    train: Panel
    test: Panel


@dataclass(frozen=True)
class Cases:
    """Short series of any lengths, each with a class."""

    panel: Panel
    labels: list[str]  # empty where unknown


@dataclass(frozen=True)
class CaseSplits:
    train: Cases
    test: Cases | None  # None where the task is to set some aside


@dataclass(frozen=True)
class Recording:
    """Positions, sorted by pedestrian in order of first appearance and then by frame."""

    name: str
    frames: np.ndarray
    people: np.ndarray  # 0, 1, 2, ...
    positions: np.ndarray  # [rows, 2]
    step: float
    ids: list[str]
    columns: tuple[str, ...] = ("frame", "id", "x", "y")

    def with_rows(self, keep: np.ndarray) -> Self:
        return replace(self, frames=self.frames[keep], people=self.people[keep], positions=self.positions[keep])


@dataclass(frozen=True)
class Scenes:
    train: list[Recording]
    val: list[Recording]
    test: list[Recording]
