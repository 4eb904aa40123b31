"""The anomaly-detection benchmarks."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tsbench.data.kinds import Monitoring, Panel
from tsbench.data.reading.table import Table, read_table
from tsbench.data.source import Source
from tsbench.data.sources.download import fetch
from tsbench.errors import UserError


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


@dataclass(frozen=True)
class Arrays(Source):
    """NAME/NAME_train.npy, _test.npy and _test_label.npy; else the publisher's folders, a file a machine."""

    root: Path
    url: str
    name: str
    machines: str | None = None

    def files(self) -> list[Path]:
        paths = [f"{self.name}/{self.name}_{part}.npy" for part in ("train", "test", "test_label")]
        folder = self.root / (self.machines or "")
        if self.machines and not (self.root / paths[0]).exists() and (found := sorted(folder.glob("train/*.txt"))):
            return [
                fetch(folder / part / file.name, None) for file in found for part in ("train", "test", "test_label")
            ]
        return [fetch(self.root / path, f"{self.url}/{path}", check=read_table) for path in paths]

    def monitoring(self) -> Monitoring:
        files = self.files()
        arrays = [_matrix(read_table(file, header_line=0)) for file in files]
        return _monitoring(
            {files[i].stem.removesuffix("_train"): tuple(arrays[i : i + 3]) for i in range(0, len(files), 3)}
        )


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
