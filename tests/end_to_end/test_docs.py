"""The manual's walk-throughs run as written."""

import re
import sys
from pathlib import Path

import pytest

from tests.helpers import sample_file

DOCS = Path(__file__).parents[2] / "docs"
FILES = {
    "sales": "long_term_forecast",
    "shops": "short_term_forecast",
    "sensors": "anomaly_detection",
    "cases": "classification",
    "walks": "trajectory",
}


@pytest.mark.parametrize("page", ["your-data.md", "architecture.md", "sweeps.md"])
def test_commands_run(cli, monkeypatch, page):
    monkeypatch.setattr(sys, "path", [*sys.path])
    for name, task in FILES.items():
        sample_file(task)[0].to_csv(f"{name}.csv", index=False)
    blocks = re.findall(r'```(\w+)(?: title="(.+?)")?\n(.*?)```', (DOCS / page).read_text(), re.DOTALL)
    assert blocks
    for language, title, text in blocks:
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(text)
        elif language == "python":
            exec(text, {})
        else:
            for line in text.splitlines():
                trains = line.split()[1] not in ("predict", "evaluate", "report")
                cli(line.removeprefix("tsbench"), *["trainer.epochs=1"] * trains)
                assert all(Path(output).stat().st_size for output in re.findall(r"-o (\S+)", line))
