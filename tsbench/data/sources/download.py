"""Finds a benchmark's file under `data_dir`, fetching it the first time."""

import logging
from collections.abc import Callable
from pathlib import Path

from tsbench.errors import UserError
from tsbench.files import atomically

log = logging.getLogger(__name__)


def fetch(
    path: Path, url: str | None, sha256: str | None = None, check: Callable[[Path], object] | None = None
) -> Path:
    """A file already in place is used as it is. A download is kept only if its hash and `check` pass."""
    if path.is_file():
        return path
    if url is None:
        raise UserError(f"{path} is missing and cannot be downloaded. Put it there, or set data_dir.")
    import pooch

    log.info("Downloading %s", url)
    pooch.get_logger().setLevel("WARNING")
    try:
        with atomically(path) as partial:
            pooch.retrieve(url, sha256, partial.name, partial.parent, downloader=pooch.HTTPDownloader(timeout=30))
            if check:
                check(partial)
    except (OSError, ValueError, UserError) as error:
        cause = type(error).__name__ if isinstance(error, OSError) else str(error).split(". ")[0].rstrip(".")
        raise UserError(
            f"{path.name} is not in {path.parent} and its download failed ({cause}). "
            f"Save {url} as {path}, or set data_dir to the folder that holds your data sets."
        ) from error
    return path
