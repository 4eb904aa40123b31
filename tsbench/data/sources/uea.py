"""The UEA and UCR classification archives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints

from tsbench.data.kinds import CaseSplits
from tsbench.data.reading.archives import read_ts
from tsbench.data.source import Source
from tsbench.data.sources.download import fetch
from tsbench.errors import UserError, suggest

BUNDLED = (
    "EthanolConcentration",
    "FaceDetection",
    "Handwriting",
    "Heartbeat",
    "JapaneseVowels",
    "PEMS-SF",
    "SelfRegulationSCP1",
    "SelfRegulationSCP2",
    "SpokenArabicDigits",
    "UWaveGestureLibrary",
)
ARCHIVE = "https://www.timeseriesclassification.com/aeon-toolkit"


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
        name = Path(self.name).name
        paths = [f"{self.name}/{name}_{part}.ts" for part in ("TRAIN", "TEST")]
        try:
            return [fetch(self.root / path, f"{self.url}/{path}", check=read_ts) for path in paths]
        except UserError as error:
            if self.name in BUNDLED:
                raise
            raise UserError(
                f"'{self.name}' is not in {self.root}, nor among the ten sets that tsbench can download. "
                f"{suggest(self.name, BUNDLED)} For another set of the archive, unpack {ARCHIVE}/{name}.zip "
                f"into {self.root / self.name}, which needs {name}_TRAIN.ts and {name}_TEST.ts."
            ) from error

    def cases(self) -> CaseSplits:
        return CaseSplits(*map(read_ts, self.files()))
