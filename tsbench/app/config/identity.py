"""Hashes that say whether two runs are the same run."""

import ast
import hashlib
import json
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from tsbench.app.config.classes import code_of, given

# Keys that cannot change a result.
INCIDENTAL = ("logger", "sweep", "plots", "choices")
# Code that cannot change a result: it shows one, stores one, or starts the run.
BYSTANDERS = (
    "tsbench.reporting",
    "tsbench.store",
    "tsbench.chart",
    "tsbench.errors",
    "tsbench.files",
    "tsbench.progress",
    "tsbench.learning.loggers",
    "tsbench.app.api",
    "tsbench.app.config.identity",
)
IMPORT = re.compile(r"^ *(?:from (tsbench[\w.]*) import (\([^)]*\)|.*)|import (tsbench[\w.]*))", re.MULTILINE)
PACKAGE = Path(__file__).parents[2]


def config_hash(settings: dict[str, Any]) -> str:
    essential = {key: value for key, value in settings.items() if key not in INCIDENTAL}
    return hashlib.sha256(json.dumps(essential, sort_keys=True, default=str).encode()).hexdigest()


def code_hash(targets: list[str]) -> str:
    """Of the code that a run's numbers can depend on: the user's own, and what the run imports of tsbench."""
    modules = {target.rpartition(".")[0] for target in targets}
    own = {name for name in modules if name.partition(".")[0] == "tsbench"}
    users = [file.read_bytes() for file in sorted(_users_files(modules - own))]
    for code in users:
        own |= _imported_by(code)
    users += [code_of(given[target]) for target in targets if target in given and not _is_in_a_file(target)]
    digest = hashlib.sha256()
    for code in [*_reachable(own | {"tsbench.app.run"}), *users]:
        digest.update(code)
    return digest.hexdigest()


def _reachable(modules: set[str]) -> list[bytes]:
    """The code of these modules of tsbench and of all that they import, bystanders apart."""
    waiting, found = set(modules), {}
    while waiting:
        name = waiting.pop()
        if name not in found and not name.startswith(BYSTANDERS):
            found[name] = _code_of(name)
            waiting |= _imported_by(found[name])
    return [found[name] for name in sorted(found)]


@cache
def _code_of(module: str) -> bytes:
    """Read once, as Python does. Empty for a name that is no module."""
    path = PACKAGE.joinpath(*module.split(".")[1:])
    for file in (path / "__init__.py", path.with_suffix(".py")):
        if file.is_file():
            return file.read_bytes()
    return b""


@cache
def _imported_by(code: bytes) -> set[str]:
    found = set()
    for package, names, module in IMPORT.findall(code.decode(errors="replace")):
        found.add(package or module)
        found.update(f"{package}.{name}" for name in re.findall(r"\b[a-z]\w*", names))  # each may be a module
    return found


def _is_in_a_file(target: str) -> bool:
    return hasattr(sys.modules.get(target.rpartition(".")[0]), "__file__")


def _users_files(modules: set[str]) -> set[Path]:
    """The files of these modules, and of those that they import from beside them."""
    files: set[Path] = set()
    for name in modules:
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and not name.startswith("torch.") and Path(file).is_file():
            depth = name.count(".") + (Path(file).stem == "__init__")
            root = Path(file).parents[depth]
            files |= {Path(file)} if root.name == "site-packages" else _with_imports(Path(file), root)
    return files


def _with_imports(first: Path, root: Path) -> set[Path]:
    """Read from the source, as what a process has imported depends on the jobs that it ran before."""
    waiting, found = [first], set()
    while waiting:
        file = waiting.pop()
        if file.is_file() and file not in found:
            found.add(file)
            for folder, name in _imports_in(file, root):
                for part in name.split("."):
                    folder /= part
                    waiting += [folder / "__init__.py", folder.parent / f"{part}.py"]
    return found


def _imports_in(file: Path, root: Path) -> Iterator[tuple[Path, str]]:
    """Each name that may be a module of the user's, with the folder from which it starts."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # a compiled module, or one that is being edited
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            folder, names = root, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            folder = file.parents[node.level - 1] if node.level else root
            names = [f"{node.module}.{alias.name}" if node.module else alias.name for alias in node.names]
        else:
            continue
        yield from ((folder, name) for name in names if name.partition(".")[0] != "tsbench")
