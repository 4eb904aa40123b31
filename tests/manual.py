"""Runs a page of the manual as a reader would, but for one epoch."""

import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
TRAINS_NOTHING = ("predict", "evaluate", "update", "report", "list")


def follow(cli, page, *cheaper):
    """Blocks with a title are files. Returns the variables that the page's Python leaves."""
    blocks = re.findall(r'```(\w+)(?: title="(.+?)")?\n(.*?)```', (DOCS / page).read_text(), re.DOTALL)
    assert blocks
    variables = {"__name__": "notebook"}
    for language, title, text in blocks:
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(text)
        elif language == "python":
            exec(text, variables)
        elif language == "sh":
            for line in text.splitlines():
                _run(cli, line, cheaper)
    return variables


def _run(cli, line, cheaper):
    program, *words = shlex.split(line, comments=True)
    assert program == "tsbench"
    if words[0] not in TRAINS_NOTHING:
        words += ["trainer.epochs=1", *cheaper]
    if "hydra/sweeper=search" in words:
        words.append("hydra.sweeper.n_trials=2")
    cli("", *words)
    assert all(Path(output).stat().st_size for output in re.findall(r"-o (\S+)", line))
