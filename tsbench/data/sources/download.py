"""Finds a benchmark's file under `data_dir`, fetching it the first time."""

import logging
from collections.abc import Callable
from pathlib import Path

from tsbench.errors import UserError
from tsbench.files import atomically

log = logging.getLogger(__name__)
Check = Callable[[Path], object]  # raises UserError for a file that is not the one wanted


class DownloadError(Exception):
    """Its text is the cause, in a few words."""


def download(path: Path, url: str, sha256: str | None = None, check: Check | None = None) -> None:
    """A file already in place is left as it is. A download is kept only if its hash and `check` pass."""
    if path.is_file():
        return
    import pooch

    try:
        with atomically(path) as partial:
            # Not pooch.retrieve: its temporary file, and so the result, can be read by its owner alone.
            pooch.HTTPDownloader(timeout=30)(url, str(partial), None)
            if sha256 and pooch.file_hash(str(partial)) != sha256.lower():
                raise DownloadError("its SHA-256 hash is not the expected one")
            if check:
                check(partial)
    except OSError as error:
        raise DownloadError(error.strerror or type(error).__name__) from error
    except (ValueError, UserError) as error:
        raise DownloadError(str(error).split(". ")[0].rstrip(".")) from error


def fetch(path: Path, url: str | None, sha256: str | None = None, check: Check | None = None) -> Path:
    if path.is_file():
        return path
    if url is None:
        raise UserError(f"{path} is missing and cannot be downloaded. Put it there, or set data_dir.")
    log.info("Downloading %s", url)
    try:
        download(path, url, sha256, check)
    except DownloadError as error:
        raise UserError(
            f"{path.name} is not in {path.parent} and its download failed ({error}). "
            f"Save {url} as {path}, or set data_dir to the folder that holds your data sets."
        ) from error
    return path
