"""What the packaged configuration offers, read without starting Hydra."""

import re
from importlib import resources
from pathlib import Path

GROUPS = (
    "task",
    "model",
    "head",
    "dataset",
    "positional_encoding",
    "optimizer",
    "scheduler",
    "logger",
    "experiment",
)


def conf_folder() -> Path:
    return Path(str(resources.files("tsbench.conf")))


def options(group: str) -> dict[str, str]:
    """Each option with the comment that opens its file."""
    found = {}
    for path in sorted((conf_folder() / group).glob("[!_]*.yaml")):
        comment = re.search(r"^# (?!@package)(.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        found[path.stem] = comment[1] if comment else ""
    return found


def own_targets() -> set[str]:
    """The only classes and functions that a saved run may name without being trusted."""
    texts = (path.read_text(encoding="utf-8") for path in conf_folder().rglob("*.yaml"))
    return {target for text in texts for target in re.findall(r"_target_: ([\w.]+)", text)}


def listing() -> str:
    lines = []
    for group in GROUPS:
        lines += [f"\n{group}=", *(f"  {name:<28}{about}" for name, about in options(group).items())]
    return "\n".join(lines).strip()
