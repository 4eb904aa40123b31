"""The user's own file, for every task."""

import hashlib
import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt

from tsbench.data.kinds import Cases, CaseSplits, Monitoring, Panel, Recording, Scenes
from tsbench.data.limits import check_file
from tsbench.data.reading import roles
from tsbench.data.reading.archives import read_ts, read_tsf
from tsbench.data.reading.dates import find_time_columns, read_timeline
from tsbench.data.reading.grid import localise, make_grid
from tsbench.data.reading.table import Table, from_frame, read_table
from tsbench.data.reading.tracks import split_in_time, to_recording
from tsbench.data.source import Source
from tsbench.data.steps import Step
from tsbench.errors import UserError

log = logging.getLogger(__name__)
Layout = dict[str, Any]
MONITORED_SHARE = 0.4


@dataclass(frozen=True)
class File(Source):
    path: Path | None = None
    test_path: Path | None = None
    target: str | list[str] | None = None
    known: str | list[str] | None = None
    static: str | list[str] | None = None
    holidays: str | None = None
    absent: Literal["gap", "zero"] = "gap"
    duplicates: Literal["error", "sum", "mean", "last"] = "error"
    label: str | None = None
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
    frame: Any = field(default=None, init=False, repr=False, compare=False)

    def of(self, data: pd.DataFrame | Path) -> Self:
        """The same options for other data."""
        other = replace(self, path=data if isinstance(data, Path) else None)
        object.__setattr__(other, "frame", None if isinstance(data, Path) else data)
        return other

    @property
    def variant(self) -> str:
        return self.path.name if self.path else "DataFrame"

    def _paths(self, path: Path) -> list[Path]:
        if not path.is_dir():
            check_file(path)
            return [path]
        found = sorted(
            file for file in path.rglob("[!.]*") if file.suffix.lower() in (".txt", ".csv", ".tsv", ".parquet")
        )
        if not found:
            raise UserError(f"The folder {path} holds no .txt, .csv, .tsv or .parquet file.")
        return found

    def files(self) -> list[Path]:
        if self.path is None and self.frame is None:
            raise UserError("dataset=file needs dataset.path=FILE.")
        return [file for path in (self.path, self.test_path) if path for file in self._paths(path)]

    def fingerprint(self) -> str:
        if self.frame is None:
            return super().fingerprint()
        rows = pd.util.hash_pandas_object(self.frame).to_numpy().tobytes()
        return hashlib.sha256(rows + f"{list(self.frame.columns)}{super().fingerprint()}".encode()).hexdigest()

    def table(self, path: Path | None = None) -> Table:
        path = path or self.path
        separator = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";"}.get(
            self.separator or "", self.separator
        )
        if separator and len(separator) > 1:
            raise UserError("dataset.separator must be one character, or tab, space, comma or semicolon.")
        table = from_frame(self.frame) if path is None else read_table(path, separator, self.header_line, self.sheet)
        table.decimal = self.decimal and {"point": ".", "comma": ","}[self.decimal]
        table.sentinels = _as_list(self.missing) or []
        return table

    def _is(self, suffix: str) -> bool:
        return self.path is not None and self.path.suffix.lower() == suffix

    def panel(self, table: Table, like: Layout | None = None, labelled: bool = False, texts: bool = False) -> Panel:
        """Guess the table's layout, or read it like an earlier one. `labelled` keeps a label column apart."""
        label = table.column(self.label) if self.label and not like else None
        if labelled and not label:
            label = table.find([self.label] if self.label else roles.LABEL_NAMES)
        taken = [label] if label else []
        time = _named(table, like["time"] if like else self.time)
        time = find_time_columns(table) if time is None else time
        table.drop_footer(time)
        habit = like.get("day_first") if like else None
        timeline = read_timeline(table, time, self.day_first, self.date_format, habit) if time else None
        ids = _named(table, like["id"] if like else self.id)
        ids = roles.find_id_columns(table, timeline, taken + time) if ids is None else ids
        series, names = roles.series_of_rows(table, ids, timeline)
        if timeline and timeline.wall is not None and self.timezone:
            localise(timeline, series, self.timezone)
        told = {role: None if like else _named(table, getattr(self, role)) for role in ("target", "known", "static")}
        targets, covariates = told["target"] or [], [*(told["known"] or []), *(told["static"] or [])]
        categories: dict[str, list[str]] = {}

        def coded(name: str) -> np.ndarray:
            words = table.cells[table.column(name)].astype("str").str.strip()
            codes, distinct = pd.factorize(words.mask(words == ""), sort=True)
            categories[name] = list(distinct)
            return np.where(codes < 0, np.nan, codes)

        left_out: dict[str, str] = {}
        if wanted := like["columns"] if like else self.columns:
            channels = {}
            for name in wanted if like else [*map(table.column, wanted), *targets, *covariates]:
                worded = name in like.get("categorical", []) if like else table.numbers_if_any(name) is None
                channels[name] = coded(name) if texts and worded else table.numbers(table.column(name))
        else:
            channels, left_out = roles.choose_channels(table, taken + time + ids, targets)
            for name in [name for name, reason in left_out.items() if texts and reason == "text"]:
                if name in covariates or table.cells[name].nunique() <= 1000:
                    channels[name] = coded(name)
                    del left_out[name]
        values = np.stack(list(channels.values())).T
        grid = make_grid(table, timeline, series, values, self.step)
        if not np.array_equal(grid.origins, np.arange(len(values))):
            values = np.where(grid.origins[:, None] >= 0, values[grid.origins], np.nan)
        layout = {
            "time": time,
            "id": ids,
            "label": label,
            "columns": list(channels),
            **told,
            "holidays": self.holidays,
            "day_first": timeline and timeline.day_first,
            "zone": grid.zone,
        }
        panel = Panel(
            values,
            list(channels),
            grid.bounds,
            names,
            grid.times,
            None if grid.step is None else str(grid.step),
            self.season or (grid.step.season if isinstance(grid.step, Step) else 1),
            targets[0] if targets else None,
            categories=categories,
            layout=layout,
            offsets=grid.offsets,
            counter=grid.counter,
            origins=grid.origins,
        )
        _tell(table, panel, left_out, quietly=like is not None)
        return panel

    def series(self, like: Layout | None = None) -> Panel:
        if self.test_path and not like:
            raise UserError(
                "This task tests on the end of the series: append the test rows and drop dataset.test_path."
            )
        if self.path and self._is(".tsf"):
            panel = read_tsf(self.path)
            return replace(panel, season=self.season or panel.season)
        return self.panel(self.table(), like)

    def collection(self, like: Layout | None = None, future: Any = None) -> Panel:
        """For forecasting: text columns are kept as codes, and `future` extends or fills the series."""
        if self._is(".tsf") or (self.test_path and not like):
            return self.series(like)
        table = self.table()
        if future is not None and like:
            both = pd.concat([table.cells.astype("str"), self.of(future).table().cells.astype("str")])
            table.cells = both.mask(both == "").groupby(like["id"] + like["time"], as_index=False).last()
        return self.panel(table, like, texts=True)

    def _with_anomaly_labels(self, table: Table, like: Layout | None = None) -> Panel:
        panel = self.panel(table, like, labelled=True)
        if not panel.layout["label"] or panel.origins is None:
            return panel
        return replace(
            panel,
            labels=roles.anomaly_labels(table, panel.layout["label"])[panel.origins] & (panel.origins >= 0),
        )

    def monitoring(self) -> Monitoring:
        if self.test_path:
            table = self.table()
            unlabelled = self.label and not table.find([self.label])  # normal data often has no label column
            train = (replace(self, label=None) if unlabelled else self)._with_anomaly_labels(table)
            table = self.table(self.test_path)
            if self.label:
                table.column(self.label)
            return Monitoring(train, self._with_anomaly_labels(table, train.layout))
        panel = self._with_anomaly_labels(self.table())
        series = panel.series_of_row
        monitored = panel.bounds[1:][series] - np.arange(len(series)) <= MONITORED_SHARE * panel.lengths[series]
        return Monitoring(panel.with_rows(~monitored), panel.with_rows(monitored))

    def labelled_cases(self, path: Path | None = None, like: Layout | None = None) -> Cases:
        """With `like` and no path this reads the file to be classified, whose labels are not looked at."""
        unlabelled, path = like is not None and path is None, path or self.path
        if path and path.suffix.lower() == ".ts":
            return read_ts(path)
        table = self.table(path)
        panel = self.panel(table, like, labelled=True)
        label, origins = panel.layout["label"], panel.origins
        if not like and not (label and panel.layout["id"]):
            raise UserError(
                f"{table.name} needs a column that names each row's case and one with its class. "
                f"Set dataset.id and dataset.label to two of: {', '.join(table.columns)}."
            )
        if not label or origins is None or unlabelled:
            return Cases(panel, [])
        classes = roles.one_spelling(table.text(label)).to_numpy()[origins]
        first = classes[panel.bounds[:-1]]
        if (mixed := (classes != first[panel.series_of_row]) & (origins >= 0)).any():
            line = table.cells.index[origins[mixed.argmax()]]
            raise table.error(line, label, "differs from the class on its case's first row; a case has one class.")
        return Cases(panel, list(first))

    def cases(self) -> CaseSplits:
        train = self.labelled_cases()
        return CaseSplits(train, self.labelled_cases(self.test_path, train.panel.layout) if self.test_path else None)

    def recording(self, path: Path | None = None) -> Recording:
        return to_recording(self.table(path), self.columns)

    def scenes(self) -> Scenes:
        recordings = [self.recording(path) for path in (self._paths(self.path) if self.path else [None])]
        people = sum(len(recording.ids) for recording in recordings)
        log.info(
            "Read %d pedestrians in %d files, in steps of %g frames.",
            people,
            len(recordings),
            recordings[0].step,
        )
        if not self.test_path:
            return split_in_time(recordings, (0.7, 0.8))
        tested = [self.recording(path) for path in self._paths(self.test_path)]
        return replace(split_in_time(recordings, (0.8, 1.0)), test=tested)


def _as_list(value: Any) -> list[Any] | None:
    return value if value is None or isinstance(value, list) else [value]


def _named(table: Table, names: str | list[str] | None) -> list[str] | None:
    """None leaves it to a guess, and "none" says that there is no such column."""
    if (listed := _as_list(names)) is None:
        return None
    return [] if listed == ["none"] else [table.column(name) for name in listed]


def _tell(table: Table, panel: Panel, left_out: dict[str, str], quietly: bool) -> None:
    layout, added = panel.layout, int((np.asarray(panel.origins) < 0).sum())
    span = "" if panel.times is None else f", {panel.times.min()} to {panel.times.max()}"
    facts = {
        "time": f"{' + '.join(layout['time'])}, step {panel.step}{span}" if layout["time"] else "none; rows in order",
        "series": f"{len(panel.ids):,}" + f", named by {' + '.join(layout['id'])}" * bool(layout["id"]),
        "channels": f"{len(panel.columns):,}: {', '.join(panel.columns[:12])}{', ...' * (len(panel.columns) > 12)}",
        "label": layout["label"],
        "gaps": f"{added:,} absent rows; {np.isnan(panel.values).sum():,} missing cells in all",
        "left out": ", ".join(f"{name} ({reason})" for name, reason in left_out.items()),
    }
    lines = "".join(f"\n  {name:<9}{text}" for name, text in facts.items() if text)
    log.log(
        logging.DEBUG if quietly else logging.INFO,
        "Read %s rows of %s.%s",
        f"{len(table.cells):,}",
        table.name,
        lines,
    )
