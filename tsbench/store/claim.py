"""Taking a folder for a run. No result is ever deleted, and no file that this run did not write."""

import hashlib
import logging
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from tsbench.errors import UserError
from tsbench.files import atomically
from tsbench.store.folder import FORMAT, REPLACEMENTS, SUPERSEDED, RunFolder

log = logging.getLogger(__name__)
Identity = dict[str, str]

# What a run writes. They leave in this order and arrive in the reverse, so a half-moved run never looks finished.
PRODUCTS = (
    "result.json",
    "task.json",
    "refit.json",
    "history.json",
    "charts.json",
    "pred.npy",
    "true.npy",
    "metrics.npy",
    "scores.npy",
    "losses.npy",
    "backtest.csv",
    "scores_by_series.csv",
    "scores_by_step.csv",
    "checkpoints",
    "plots",
    "evaluation",
    "config.yaml",
    "identity.json",
)
MODELS = ("checkpoints/best.pt", "checkpoints/refit.pt")


@contextmanager
def claimed(home: RunFolder, settings: dict[str, Any], identity: Identity, replace_stale: bool) -> Iterator[RunFolder]:
    """Yields the folder to work in. What it holds is this very run's: a whole result, or a start to resume.

    If `home` holds an outdated or damaged run, the work is done elsewhere and moves in when the block succeeds.
    """
    with home.locked():
        reason = _reason_to_replace(home, identity, replace_stale)
        if reason is None:
            with _started(home, settings, identity):
                yield home
            return
        log.info("Running again, as %s. The earlier run will be kept in %s/.", reason, SUPERSEDED)
        key = hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
        replacement = RunFolder(home.path / REPLACEMENTS / key)
        try:
            with _started(replacement, settings, identity):
                yield replacement
            _swap(home.path, replacement.path)
        finally:
            _remove_if_empty(replacement.path, replacement.path.parent)


def _reason_to_replace(folder: RunFolder, identity: Identity, replace_stale: bool) -> str | None:
    """None if the folder is free or holds this run. One that holds something else is refused."""
    earlier = _identity_in(folder, identity)
    if earlier is None:
        for name in PRODUCTS:
            if (folder.path / name).exists():
                raise UserError(f"{folder.path} already holds {name}; choose another hydra.run.dir.")
        return None
    changed = " and ".join(part for part in identity if earlier[part] != identity[part])
    if changed and not replace_stale:
        raise UserError(
            f"{folder.path} holds a run with different {changed}. Choose another hydra.run.dir, or move that run away."
        )
    if changed:
        return f"the {changed} changed"
    if folder.has("result") and not _is_whole(folder):
        return "its files are damaged"
    return None


def _identity_in(folder: RunFolder, like: Identity) -> Identity | None:
    """None unless tsbench wrote it: other programs have an identity.json too."""
    try:
        found = folder.read("identity")
    except UserError:
        return None
    if isinstance(found, dict) and found.keys() >= {"format", *like}:
        return found
    return None


def _is_whole(folder: RunFolder) -> bool:
    try:
        folder.settings()
        folder.read("result")
        folder.read("task")
    except UserError:
        return False
    # A checkpoint is a zip file, whose index is at its end.
    best, refit = (folder.path / name for name in MODELS)
    return zipfile.is_zipfile(best) and (zipfile.is_zipfile(refit) or not folder.has("refit"))


@contextmanager
def _started(folder: RunFolder, settings: dict[str, Any], identity: Identity) -> Iterator[None]:
    """Marks the folder as this run's, and takes that back if the run ends with nothing to resume."""
    is_new = not folder.has("identity")
    try:
        if is_new:
            folder.write("identity", {"format": FORMAT} | identity)
        if not (folder.path / "config.yaml").exists():
            with atomically(folder.path / "config.yaml") as partial:
                partial.write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")
        yield
    except BaseException:
        if is_new and not folder.has("result") and not any(folder.path.glob("checkpoints/**/last.pt")):
            _withdraw(folder.path)
        raise


def _withdraw(folder: Path) -> None:
    """Removes what this run has just written: none of these names was taken when it began."""
    for name in (*MODELS, "plots/predictions.png", "plots/learning_curves.png", *PRODUCTS):
        path = folder / name
        if path.is_file():
            path.unlink()
        else:
            _remove_if_empty(path)


def _remove_if_empty(*folders: Path) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def _swap(home: Path, replacement: Path) -> None:
    shelves = (home / SUPERSEDED / str(number) for number in count(1))
    shelf = next(path for path in shelves if not path.exists())
    shelf.mkdir(parents=True)
    others = [path.name for path in replacement.iterdir() if path.name not in PRODUCTS]
    names = [PRODUCTS[0], *others, *PRODUCTS[1:]]
    _move(names, home, shelf)
    _move(names[::-1], replacement, home)


def _move(names: list[str], source: Path, destination: Path) -> None:
    for name in names:
        if (source / name).exists():
            (source / name).rename(destination / name)
