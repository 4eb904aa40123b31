"""What a run prints as it goes."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO, cast


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr if record.levelno > logging.INFO else sys.stdout)


class _OutlivesReader:
    """A stream that goes quiet when its reader leaves, as `head` does, instead of ending the run."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except BrokenPipeError:
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def console() -> Iterator[None]:
    """Prints tsbench's log for the length of the block, and leaves the process's logging as it was."""
    logger = logging.getLogger("tsbench")
    if any(isinstance(handler, _Printer) for handler in logger.handlers):
        yield
        return
    printer = _Printer(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    level, propagate = logger.level, logger.propagate
    logger.addHandler(printer)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    stdout, stderr = (cast(TextIO, _OutlivesReader(stream)) for stream in (sys.stdout, sys.stderr))
    try:
        with redirect_stdout(stdout), redirect_stderr(stderr):
            yield
    finally:
        logger.removeHandler(printer)
        logger.setLevel(level)
        logger.propagate = propagate


def short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
