"""The M4 competition (Makridakis, Spiliotis and Assimakopoulos 2018), from the publisher's CSV files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from tsbench.data.kinds import Panel
from tsbench.data.reading.archives import parse_values
from tsbench.data.reading.delimited import read_text
from tsbench.data.source import Source
from tsbench.data.sources.download import fetch
from tsbench.errors import UserError

# Horizon, season, and how many horizons back from a series' end the reference draws its training windows.
GROUPS = {
    "yearly": (6, 1, 1.5),
    "quarterly": (8, 4, 1.5),
    "monthly": (18, 12, 1.5),
    "weekly": (13, 1, 10),
    "daily": (14, 1, 10),
    "hourly": (48, 24, 10),
}


def read_rows(path: Path) -> dict[str, np.ndarray]:
    """One series a line after the header: its id, its values, then empty fields."""
    header, *lines = read_text(path).replace('"', "").splitlines() or [""]
    series = {}
    for number, line in enumerate(lines, 2):
        if line.strip():
            place = f"{path.name}, line {number}"
            if line.count(",") != header.count(","):
                raise UserError(f"{place}: {line.count(',') + 1} fields where the header has {header.count(',') + 1}.")
            name, _, values = line.rstrip(", ").partition(",")
            series[name] = parse_values(values, place)
    if not series:
        raise UserError(f"{path.name} holds no series.")
    return series


@dataclass(frozen=True)
class M4(Source):
    root: Path
    url: str
    group: Literal["yearly", "quarterly", "monthly", "weekly", "daily", "hourly"] = "hourly"

    @property
    def variant(self) -> str:
        return self.group

    def files(self) -> list[Path]:
        names = {part.title(): f"{self.group.title()}-{part}.csv" for part in ("train", "test")}
        return [
            fetch(self.root / "m4" / name, f"{self.url}/{part}/{name}", check=read_rows) for part, name in names.items()
        ]

    def collection(self) -> Panel:
        """Each series with its official test values at its end."""
        paths = self.files()
        train, test = map(read_rows, paths)
        horizon, season, reach = GROUPS[self.group]
        for name in train | test:
            if name not in train or len(test.get(name, ())) != horizon:
                raise UserError(
                    f"Series {name} needs a line in {paths[0].name} and {horizon} values in {paths[1].name}."
                )
        series = {name: np.r_[values, test[name]] for name, values in train.items()}
        layout = {"time": [], "id": ["unique_id"], "columns": ["y"]}
        return Panel.of(series, ["y"], season=season, horizon=horizon, reach=reach, layout=layout)
