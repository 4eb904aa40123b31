"""The UEA and UCR classification archives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints

from tsbench.data.kinds import CaseSplits
from tsbench.data.reading.archives import read_ts
from tsbench.data.source import Source
from tsbench.data.sources.download import fetch


@dataclass(frozen=True)
class Uea(Source):
    """A set of the UEA archive (Bagnall et al. 2018) with its official split."""

    root: Path
    url: str
    name: Annotated[str, StringConstraints(pattern=r"^\w[\w./-]*$")] = "JapaneseVowels"

    @property
    def variant(self) -> str:
        return self.name

    def files(self) -> list[Path]:
        paths = [f"{self.name}/{Path(self.name).name}_{part}.ts" for part in ("TRAIN", "TEST")]
        return [fetch(self.root / path, f"{self.url}/{path}", check=read_ts) for path in paths]

    def cases(self) -> CaseSplits:
        return CaseSplits(*map(read_ts, self.files()))
