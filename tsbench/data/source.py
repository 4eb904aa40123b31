"""What the `dataset` group instantiates: something that can give one or more kinds of data."""

import hashlib
from pathlib import Path
from typing import Any, Literal

from tsbench.errors import UserError

# series, collection: Panel; monitoring: Monitoring; cases: CaseSplits; scenes: Scenes
Kind = Literal["series", "collection", "monitoring", "cases", "scenes"]
CONTENTS = {
    "series": "long series",
    "collection": "collection of short series",
    "monitoring": "normal and monitored rows",
    "cases": "labelled cases",
    "scenes": "trajectories",
}
_parsed: dict[tuple[str, str, str], Any] = {}


def hash_files(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


class Source:
    """A dataclass of options, with a method named after each kind that it can give."""

    synthetic = False

    @property
    def variant(self) -> str:
        """What tells this data from other data of the same `dataset` option."""
        return ""

    def files(self) -> list[Path]:
        """The files that will be read, fetched first where they can be."""
        return []

    def fingerprint(self) -> str:
        """A hash of the files, or of the data itself where there are none."""
        if files := self.files():
            return hash_files(files)
        import joblib

        return joblib.hash([getattr(self, kind)() for kind in CONTENTS if hasattr(self, kind)], "sha1")

    def require(self, kind: Kind) -> None:
        if not hasattr(self, kind):
            held = " or ".join(text for name, text in CONTENTS.items() if hasattr(self, name))
            raise UserError(f"This task needs {CONTENTS[kind]}, but this dataset holds {held}; see 'tsbench list'.")

    def read(self, kind: Kind, fingerprint: str) -> Any:
        """The last data read is kept, so that a sweep parses it once."""
        key = (repr(self), kind, fingerprint)
        if key not in _parsed:
            _parsed.clear()
            _parsed[key] = getattr(self, kind)()
        return _parsed[key]
