"""The ETH and UCY pedestrian recordings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tsbench.data.kinds import Recording, Scenes
from tsbench.data.reading.table import read_table
from tsbench.data.reading.tracks import to_recording
from tsbench.data.source import Source
from tsbench.data.sources.download import fetch

RECORDINGS = {
    "eth": ("biwi_eth",),
    "hotel": ("biwi_hotel",),
    "univ": ("students001", "students003"),
    "zara1": ("crowds_zara01",),
    "zara2": ("crowds_zara02",),
    None: ("crowds_zara03", "uni_examples"),
}


@dataclass(frozen=True)
class EthUcy(Source):
    """ETH (Pellegrini et al. 2009) and UCY (Lerner et al. 2007), one scene left out for testing."""

    root: Path
    url: str
    scene: Literal["eth", "hotel", "univ", "zara1", "zara2"] = "zara1"

    @property
    def variant(self) -> str:
        return self.scene

    def _files(self, part: str) -> list[Path]:
        others = sorted(name for scene, names in RECORDINGS.items() if scene != self.scene for name in names)
        names = RECORDINGS[self.scene] if part == "test" else [f"{name}_{part}" for name in others]
        paths = [f"{self.scene}/{part}/{name}.txt" for name in names]
        return [fetch(self.root / "eth_ucy" / path, f"{self.url}/{path}", check=self._read) for path in paths]

    @staticmethod
    def _read(path: Path) -> Recording:
        return to_recording(read_table(path, separator="\t", header_line=0))

    def files(self) -> list[Path]:
        return [path for part in ("train", "val", "test") for path in self._files(part)]

    def scenes(self) -> Scenes:
        return Scenes(*([self._read(path) for path in self._files(part)] for part in ("train", "val", "test")))
