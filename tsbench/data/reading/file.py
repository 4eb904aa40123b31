"""The user's own file, for every task."""

import hashlib
import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from tsbench.data.frames import as_pandas
from tsbench.data.kinds import Cases, CaseSplits, Monitoring, Panel, Recording, Scenes
from tsbench.data.reading import labels
from tsbench.data.reading.archives import read_ts, read_tsf
from tsbench.data.reading.cells import Table
from tsbench.data.reading.dates import read_timeline
from tsbench.data.reading.options import Layout, Options, as_list
from tsbench.data.reading.reader import Reader
from tsbench.data.reading.table import files_at, from_frame, read_table
from tsbench.data.reading.tracks import split_in_time, to_recording
from tsbench.data.source import Source, hash_files
from tsbench.errors import UserError, listed

log = logging.getLogger(__name__)
MONITORED_SHARE = 0.4
SEPARATOR_NAMES = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class File(Options, Source):
    frame: Any = field(default=None, init=False, repr=False, compare=False)

    def of(self, data: Any) -> Self:
        """The same options for other data: a path, or a frame or series of any kind."""
        if isinstance(data, str | Path):
            return replace(self, path=Path(data))
        other = replace(self, path=None)
        object.__setattr__(other, "frame", as_pandas(data))
        return other

    def as_first_released(self, layout: Layout, step: str | None) -> Self:
        """Options that repeat how a run of format 1 read its file, whatever would be guessed of it today."""
        if self.path is None or self.path.suffix.lower() in (".ts", ".tsf"):
            return self
        time, ids, missing = layout["time"] or "none", layout["id"] or "none", self.missing or []
        return replace(self, time=time, id=ids, columns=layout["columns"], step=self.step or step, missing=missing)

    @property
    def variant(self) -> str:
        return self.path.name if self.path else "DataFrame"

    def files(self) -> list[Path]:
        if self.path is None and self.frame is None:
            raise UserError("dataset=file needs dataset.path=FILE.")
        return [file for path in (self.path, self.test_path, self.events) if path for file in files_at(path)]

    def fingerprint(self) -> str:
        if self.frame is None:
            return hash_files(self.files())
        rows = pd.util.hash_pandas_object(self.frame).to_numpy().tobytes()
        return hashlib.sha256(rows + f"{list(self.frame.columns)}{hash_files(self.files())}".encode()).hexdigest()

    def table(self, path: Path | None = None) -> Table:
        path = path or self.path
        separator = SEPARATOR_NAMES.get(self.separator or "", self.separator)
        if separator and len(separator) > 1:
            raise UserError("dataset.separator must be one character, or tab, space, comma or semicolon.")
        table = from_frame(self.frame) if path is None else read_table(path, separator, self.header_line, self.sheet)
        table.decimal = self.decimal and {"point": ".", "comma": ","}[self.decimal]
        table.sentinels = as_list(self.missing) or []
        return table

    def panel(self, table: Table, like: Layout | None = None) -> Panel:
        """Work out the table's layout, or read it like an earlier one. The table is left as the panel saw it."""
        return Reader(self, table, "series", like).panel()

    def series(self, like: Layout | None = None) -> Panel:
        return self._archive(like) or self.panel(self.table(), like)

    def collection(self, like: Layout | None = None, future: Any = None) -> Panel:
        """For forecasting: text columns are kept as codes, and `future` extends or fills the series."""
        plan = None if future is None else replace(self, header_line=None, sheet=None).of(future).table()
        return self._archive(like) or Reader(self, self.table(), "collection", like).panel(plan)

    def _archive(self, like: Layout | None) -> Panel | None:
        if self.test_path and not like:
            raise UserError(
                "This task tests on the end of the series: append the test rows and drop dataset.test_path."
            )
        if self.path is None or self.path.suffix.lower() != ".tsf":
            return None
        panel = read_tsf(self.path)
        return replace(panel, season=self.season or panel.season)

    def _with_anomalies(self, table: Table, like: Layout | None = None) -> Panel:
        panel = Reader(self, table, "monitoring", like).panel()
        marks = [labels.marked_rows(table, panel, panel.layout["label"])] if panel.layout["label"] else []
        if self.events:
            events = read_table(self.events)
            columns = labels.event_columns(events, panel.layout["id"])
            start, end = (read_timeline(events, [name], self.day_first, None, panel.layout) for name in columns)
            marks.append(labels.rows_in_events(panel, events, start, end))
        return replace(panel, labels=np.any(marks, axis=0)) if marks else panel

    def monitoring(self) -> Monitoring:
        if self.test_path:
            table, tested = self.table(), self.table(self.test_path)
            normal = self
            if self.label:
                tested.column(self.label)
                if not table.find([self.label]):  # normal data often has no label column
                    normal = replace(self, label=None)
            train = normal._with_anomalies(table)
            if train.times is None and train.counter is None and self.events:  # they count the test file's rows
                train = replace(normal, events=None)._with_anomalies(table)
            return Monitoring(train, self._with_anomalies(tested, train.layout))
        panel = self._with_anomalies(self.table())
        series = panel.series_of_row
        monitored = panel.bounds[1:][series] - np.arange(len(series)) <= MONITORED_SHARE * panel.lengths[series]
        return Monitoring(panel.with_rows(~monitored), panel.with_rows(monitored))

    def labelled_cases(self, path: Path | None = None, like: Layout | None = None) -> Cases:
        """With `like` and no path this reads the file to be classified, whose labels are not looked at."""
        unlabelled, path = like is not None and path is None, path or self.path
        if path and path.suffix.lower() == ".ts":
            return read_ts(path)
        table = self.table(path)
        panel = Reader(self, table, "cases", like).panel()
        label = panel.layout["label"]
        if not like and not (label and panel.layout["id"]):
            raise UserError(
                f"{table.name} needs a column with the class, and either one row a case or a column that names each "
                f"row's case. Set dataset.label and dataset.id; the columns are {listed(table.columns)}."
            )
        return Cases(panel, labels.classes_of(table, panel, label) if label and not unlabelled else [])

    def cases(self) -> CaseSplits:
        train = self.labelled_cases()
        return CaseSplits(train, self.labelled_cases(self.test_path, train.panel.layout) if self.test_path else None)

    def recording(self, path: Path | None = None) -> Recording:
        return to_recording(self.table(path), self.columns)

    def scenes(self) -> Scenes:
        recordings = [self.recording(path) for path in (files_at(self.path) if self.path else [None])]
        people = sum(len(recording.ids) for recording in recordings)
        log.info("Read %d pedestrians in %d files, in steps of %g frames.", people, len(recordings), recordings[0].step)
        if not self.test_path:
            return split_in_time(recordings, (0.7, 0.8))
        tested = [self.recording(path) for path in files_at(self.test_path)]
        return replace(split_in_time(recordings, (0.8, 1.0)), test=tested)
