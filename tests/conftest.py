import gc
import os
import sys
from pathlib import Path

import pytest
import torch

from tsbench.app.cli import dispatch
from tsbench.app.config.schema import _locate

# Tests run two at a time, and two busy thread pools on two cores slow each other tenfold.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)
gc.set_threshold(100_000)  # as the command line does


def _folder(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture
def data_dir():
    return _folder("TSBENCH_DATA")


@pytest.fixture
def reference_dir():
    return _folder("TSBENCH_REFERENCE")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_pictures(monkeypatch):
    """Reports and evaluations draw nothing, which saves most of a small one's time."""
    monkeypatch.setattr("tsbench.reporting.report.DRAWN_SECTIONS", 0)
    monkeypatch.setattr("tsbench.app.saved.draw_run", lambda *_: [])


@pytest.fixture
def own_imports(monkeypatch, tmp_path):
    """Forgets the modules that a test wrote, and their folder."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if str(getattr(sys.modules[name], "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]
    _locate.cache_clear()


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process, checks its exit status, and returns what it printed."""

    def run(line, *more, status=0):
        capsys.readouterr()
        try:
            code = dispatch([*line.split(), *map(str, more)])
        except SystemExit as stop:
            code = stop.code
        printed = "".join(capsys.readouterr()) + (code if isinstance(code, str) else "")
        assert (1 if isinstance(code, str) else code) == status, printed
        return printed

    return run
