"""Sizes beyond which input is refused before it can exhaust the machine."""

from pathlib import Path

from tsbench.errors import UserError

MAX_FILE_BYTES = 4 * 2**30
MAX_ROWS = 50_000_000
MAX_CHANNELS = 10_000
MAX_CELLS = 500_000_000
MAX_GROWTH = 10  # rows of the filled time grid for each row of the file
MAX_SPARSE_GROWTH = 1000  # where absent rows are zeros


def check_file(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise UserError(f"{path} holds {size:,} bytes and the limit is {MAX_FILE_BYTES:,}; use a part of it.")


def check_shape(name: str, rows: int, channels: int) -> None:
    sizes = {
        "rows": (rows, MAX_ROWS),
        "channels": (channels, MAX_CHANNELS),
        "cells": (rows * channels, MAX_CELLS),
    }
    for what, (count, limit) in sizes.items():
        if count > limit:
            raise UserError(f"{name} comes to {count:,} {what} and the limit is {limit:,}; use a part of it.")
