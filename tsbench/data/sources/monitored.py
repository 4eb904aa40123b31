"""The anomaly-detection benchmarks."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tsbench.data.kinds import Monitoring, Panel
from tsbench.data.reading.table import Table, read_table
from tsbench.data.source import Source
from tsbench.data.sources.download import DownloadError, download, fetch
from tsbench.errors import UserError
from tsbench.progress import with_progress

log = logging.getLogger(__name__)
PARTS = ("train", "test", "test_label")
SMD_GROUPS = {1: 8, 2: 9, 3: 11}  # machines in each
SMD_MACHINES = [f"machine-{group}-{number}" for group, size in SMD_GROUPS.items() for number in range(1, size + 1)]


def _matrix(table: Table, columns: list[str] | None = None) -> np.ndarray:
    return np.column_stack([table.numbers(column) for column in columns or table.columns])


def _monitoring(parts: dict[str, tuple[np.ndarray, ...]], columns: list[str] | None = None) -> Monitoring:
    """From each series' training rows, test rows and test labels."""
    for name, (train, test, labels) in parts.items():
        if len(labels) != len(test) or train.shape[1] != test.shape[1]:
            raise UserError(
                f"The files of {name} do not match: training rows {train.shape}, test rows {test.shape}, "
                f"{len(labels)} labels. Is one cut short?"
            )
    columns = columns or [f"column_{index + 1}" for index in range(train.shape[1])]
    layout = {"time": [], "id": [], "columns": columns}
    normal, tested = (Panel.of({name: part[i] for name, part in parts.items()}, columns, layout=layout) for i in (0, 1))
    return Monitoring(normal, replace(tested, labels=np.concatenate([part[2].ravel() > 0 for part in parts.values()])))


def _read_parts(files: list[Path]) -> Monitoring:
    """From headerless files in threes, one for each of PARTS. A series is named after its first file."""
    parts = {}
    for first in range(0, len(files), len(PARTS)):
        own = files[first : first + len(PARTS)]
        parts[own[0].stem.removesuffix("_train")] = tuple(_matrix(read_table(file, header_line=0)) for file in own)
    return _monitoring(parts)


@dataclass(frozen=True)
class Arrays(Source):
    """NAME/NAME_train.npy, _test.npy and _test_label.npy."""

    root: Path
    url: str
    name: str

    def files(self) -> list[Path]:
        paths = [f"{self.name}/{self.name}_{part}.npy" for part in PARTS]
        return [fetch(self.root / path, f"{self.url}/{path}", check=read_table) for path in paths]

    def monitoring(self) -> Monitoring:
        return _read_parts(self.files())


@dataclass(frozen=True)
class Smd(Source):
    """The Server Machine Dataset (Su et al. 2019): the machines in the publisher's folder, fetched if there are none.

    Time-Series-Library's arrays, which join all machines into one series, are read only where they alone are present.
    """

    root: Path
    url: str

    @property
    def variant(self) -> str:
        return "joined" if self._is_joined() else ""

    @property
    def _folder(self) -> Path:
        return self.root / "ServerMachineDataset"

    def _present(self) -> list[str]:
        return sorted(file.name for file in self._folder.glob("train/*.txt"))

    def _is_joined(self) -> bool:
        return not self._present() and (self.root / "SMD/SMD_train.npy").is_file()

    def _download(self) -> None:
        """The training files are put in place last, together, so that a broken download is not taken for a subset."""
        log.info("Downloading %d machines from %s", len(SMD_MACHINES), self.url)
        waiting = self._folder / "train.partial"
        wanted = [(part, f"{machine}.txt") for machine in SMD_MACHINES for part in PARTS]
        for part, name in with_progress(wanted, len(wanted), "Downloading SMD"):
            folder = waiting if part == "train" else self._folder / part
            try:
                download(folder / name, f"{self.url}/{part}/{name}", check=read_table)
            except DownloadError as error:
                raise UserError(
                    f"SMD is not in {self.root} and its download failed at {part}/{name} ({error}). Run again to "
                    f"continue, or save the folders {', '.join(PARTS)} of {self.url} in {self._folder}."
                ) from error
        waiting.replace(self._folder / "train")

    def files(self) -> list[Path]:
        if self._is_joined():
            return [fetch(self.root / f"SMD/SMD_{part}.npy", None) for part in PARTS]
        if not self._present():
            self._download()
        paths = [f"{part}/{name}" for name in self._present() for part in PARTS]
        return [fetch(self._folder / path, f"{self.url}/{path}", check=read_table) for path in paths]

    def monitoring(self) -> Monitoring:
        data = _read_parts(self.files())
        if self._is_joined():
            log.warning(
                "%s joins all machines into one series, which is another problem than one series a machine. "
                "Move that folder away to have the machines downloaded.",
                self.root / "SMD",
            )
        elif len(data.train.ids) < len(SMD_MACHINES):
            log.info("%s holds %d of the %d machines.", self._folder, len(data.train.ids), len(SMD_MACHINES))
        return data


@dataclass(frozen=True)
class Psm(Source):
    """eBay's server metrics (Abdulaal et al. 2021). Gaps stay missing."""

    root: Path
    url: str

    def files(self) -> list[Path]:
        names = ("train.csv", "test.csv", "test_label.csv")
        return [fetch(self.root / "PSM" / name, f"{self.url}/{name}", check=read_table) for name in names]

    def monitoring(self) -> Monitoring:
        tables = [read_table(file) for file in self.files()]
        return _monitoring({"PSM": tuple(_matrix(table, table.columns[1:]) for table in tables)}, tables[0].columns[1:])


@dataclass(frozen=True)
class Swat(Source):
    """iTrust's water-treatment testbed. It is given out on request only, so it is never downloaded."""

    root: Path

    def files(self) -> list[Path]:
        return [fetch(self.root / "SWaT" / name, None) for name in ("swat_train2.csv", "swat2.csv")]

    def monitoring(self) -> Monitoring:
        tables = [read_table(file) for file in self.files()]
        train, test = map(_matrix, tables)
        return _monitoring({"SWaT": (train[:, :-1], test[:, :-1], test[:, -1])}, tables[0].columns[:-1])


@dataclass(frozen=True)
class Skab(Source):
    """Skoltech's pump testbed (Katser and Kozitsin 2020). The start of each file is its training part."""

    root: Path
    url: str
    training_rows: int = 400

    def files(self) -> list[Path]:
        runs = {"valve1": range(16), "valve2": range(4), "other": range(1, 15)}
        paths = [f"{folder}/{number}.csv" for folder, numbers in runs.items() for number in numbers]
        return [fetch(self.root / "SKAB" / path, f"{self.url}/{path}", check=read_table) for path in paths]

    def monitoring(self) -> Monitoring:
        parts: dict[str, tuple[np.ndarray, ...]] = {}
        for file in self.files():
            table = read_table(file)
            columns = [name for name in table.columns if name not in ("datetime", "anomaly", "changepoint")]
            train, test = np.split(_matrix(table, columns), [self.training_rows])
            parts[f"{file.parent.name}/{file.stem}"] = (
                train,
                test,
                table.numbers(table.column("anomaly"))[len(train) :],
            )
        return _monitoring(parts, columns)
