"""The run folder. docs/run-folder.md describes its files."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from tsbench.errors import UserError
from tsbench.files import read_json, write_json
from tsbench.store import migrations

FORMAT = 2
SUPERSEDED = "superseded"  # holds the runs that a rerun took the place of
REPLACEMENTS = ".replacements"  # holds a rerun until it is whole


class _LogFile(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is reported once, by the run when it fails to save, and not with a traceback for each line."""
        if not isinstance(sys.exception(), OSError):
            super().handleError(record)


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def has(self, name: str) -> bool:
        return (self.path / f"{name}.json").is_file()

    def read(self, name: str) -> Any:
        try:
            content = read_json(self.path / f"{name}.json")
        except (OSError, ValueError) as error:
            raise UserError(f"{self.path} is not a whole run folder: {name}.json is missing or damaged.") from error
        return migrations.result(content) if name == "result" else content

    def write(self, name: str, value: Any) -> None:
        write_json(self.path / f"{name}.json", value, indent=None if name in ("task", "refit", "charts") else 1)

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

    def terms(self) -> dict[str, Any]:
        """task.json: the terms in which the models were fitted."""
        return migrations.terms(self.read("task"), self.format())

    def is_set_aside(self) -> bool:
        """Whether this is an earlier or a coming version of the run whose folder it lies in."""
        shelf = self.path.parent
        return shelf.name in (SUPERSEDED, REPLACEMENTS) and RunFolder(shelf.parent).has("identity")

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            with FileLock(self.path / ".lock", timeout=0):
                yield
        except Timeout:
            raise UserError(f"Another process is running in {self.path}; wait, or choose another folder.") from None

    @contextmanager
    def logging(self) -> Iterator[None]:
        handler = _LogFile(self.path / "run.log", encoding="utf-8", delay=True)
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        logger = logging.getLogger("tsbench")
        level = logger.level
        logger.setLevel(logging.DEBUG)
        logger.addHandler(handler)
        try:
            yield
        finally:
            logger.removeHandler(handler)
            logger.setLevel(level)
            with suppress(OSError):
                handler.close()
