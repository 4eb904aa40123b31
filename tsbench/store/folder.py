"""The run folder. docs/run-folder.md describes its files."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from tsbench.errors import UserError
from tsbench.files import atomically, read_json, write_json
from tsbench.store import migrations

log = logging.getLogger(__name__)
FORMAT = 2
# The result goes first, so that a half-cleared folder never looks finished.
PRODUCTS = ("result.json", "config.yaml", "task.json", "history.json", "charts.json", "checkpoints", "plots")
ARRAYS = ("pred.npy", "true.npy", "metrics.npy", "scores.npy", "evaluation")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def has(self, name: str) -> bool:
        return (self.path / f"{name}.json").is_file()

    def read(self, name: str) -> Any:
        try:
            return read_json(self.path / f"{name}.json")
        except (OSError, ValueError) as error:
            raise UserError(f"{self.path} is not a whole run folder: {name}.json is missing or damaged.") from error

    def write(self, name: str, value: Any) -> None:
        write_json(self.path / f"{name}.json", value, indent=None if name in ("task", "charts") else 1)

    def format(self) -> int:
        found = self.read("identity").get("format")
        if found not in range(1, FORMAT + 1):
            raise UserError(f"{self.path} has format {found} and this tsbench reads up to {FORMAT}; upgrade tsbench.")
        return found

    def settings(self) -> dict[str, Any]:
        """As plain YAML: nothing in it is interpolated or run."""
        try:
            loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
            settings = yaml.load((self.path / "config.yaml").read_bytes(), loader)
        except (OSError, yaml.YAMLError):
            settings = None
        if not isinstance(settings, dict):
            raise UserError(f"{self.path} is not a run folder: config.yaml is missing or damaged.")
        return migrations.settings(settings, self.format())

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            with FileLock(self.path / ".lock", timeout=0):
                yield
        except Timeout:
            raise UserError(f"Another process is running in {self.path}; wait, or choose another folder.") from None

    def claim(self, settings: dict[str, Any], identity: dict[str, str], replace_stale: bool) -> None:
        """Make the folder this run's. What is in it afterwards may be resumed or reused."""
        if not self.has("identity"):
            if taken := [name for name in PRODUCTS + ARRAYS if (self.path / name).exists()]:
                raise UserError(f"{self.path} already holds {taken[0]}; choose another hydra.run.dir.")
        elif changed := [part for part, value in identity.items() if self.read("identity").get(part) != value]:
            if not replace_stale and (self.path / "checkpoints").exists():
                raise UserError(
                    f"{self.path} holds a run with different {' and '.join(changed)}. "
                    "Choose another hydra.run.dir, or delete that folder."
                )
            log.info("Starting afresh, as the %s changed.", " and ".join(changed))
            self._clear()
        self.write("identity", {"format": FORMAT} | identity)
        with atomically(self.path / "config.yaml") as partial:
            partial.write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")

    def _clear(self) -> None:
        for path in (self.path / name for name in PRODUCTS + ARRAYS):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)

    @contextmanager
    def logging(self) -> Iterator[None]:
        handler = logging.FileHandler(self.path / "run.log", encoding="utf-8", delay=True)
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        logger = logging.getLogger("tsbench")
        logger.setLevel(logging.DEBUG)
        logger.addHandler(handler)
        try:
            yield
        finally:
            logger.removeHandler(handler)
            handler.close()
