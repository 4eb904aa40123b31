"""Writing a file so that a reader, or a crash, sees either the old content or the new."""

import errno
import json
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tsbench.errors import UserError

NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yields a temporary path whose content becomes that of `path` when the block succeeds.

    As with writing in place, a symbolic link is followed and an existing file keeps its mode.
    """
    if path.exists() and not path.is_file():  # such as a named pipe, which must stay what it is
        yield path
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{os.getpid()}.{path.name}")
    try:
        if target.exists():
            partial.touch(mode=0o600)
        yield partial
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def explain(error: BaseException) -> str:
    """What went wrong, as one sentence for the user."""
    if isinstance(error, UserError):
        return str(error)
    if not isinstance(error, OSError):
        return f"{type(error).__name__}: {error}"
    cut_short = error.errno is None and str(error).endswith(" written")  # how numpy tells of a full disk
    if error.errno in NO_SPACE or cut_short:
        return f"There is no space left to write {error.filename or 'the results'}. Free some, and repeat the command."
    if error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    with atomically(path) as partial:
        partial.write_text(json.dumps(_finite(value), indent=indent) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
