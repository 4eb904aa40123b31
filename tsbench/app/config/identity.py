"""Hashes that say whether two runs are the same run."""

import hashlib
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

# Keys that cannot change a result.
INCIDENTAL = ("logger", "sweep", "plots", "choices")


def config_hash(settings: dict[str, Any]) -> str:
    essential = {key: value for key, value in settings.items() if key not in INCIDENTAL}
    return hashlib.sha256(json.dumps(essential, sort_keys=True, default=str).encode()).hexdigest()


@cache
def _package_hash() -> bytes:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[2].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


def code_hash(targets: list[str]) -> str:
    """Of tsbench, of the user's modules among `targets`, and of the modules imported from beside them."""
    foreign = {target.rpartition(".")[0] for target in targets if not target.startswith(("tsbench.", "torch."))}
    files = {Path(file) for name in foreign if (file := getattr(sys.modules.get(name), "__file__", None))}
    for root in {file.parents[name.count(".")] for name in foreign for file in files}:
        for name, module in list(sys.modules.items()):
            beside = root.joinpath(*name.split("."))
            candidates = (f"{beside}.py", str(beside / "__init__.py"))
            if root.name != "site-packages" and (file := vars(module).get("__file__")) in candidates:
                files.add(Path(file))
    digest = hashlib.sha256(_package_hash())
    for file in sorted(files):
        digest.update(file.read_bytes())
    return digest.hexdigest()
