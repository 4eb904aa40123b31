import json
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

import tsbench
from tests.helpers import result_of, sales
from tsbench.app.config import identity
from tsbench.app.config.composition import compose, to_settings
from tsbench.app.config.schema import targets

pytestmark = pytest.mark.usefixtures("no_pictures")
QUICK = "model=last_value plots=false hydra.run.dir=run"
FILE_SWEEP = "-m dataset=file dataset.path=f.csv model=last_value task.horizon=3"
SWEEP = Path("multirun_outputs/sweep")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def read(files):
    return {name: Path(name).read_text() for name in files}


def test_a_refused_run_gives_no_later_run_the_users_files(cli):
    cli(f"{QUICK} task.horizon=9000", status=1)
    mine = {"run/plots/mine.png": "a", "run/evaluation/notes.txt": "b", "run/config.yaml": "c"}
    write(mine)
    assert "already holds" in cli(QUICK, status=1)
    assert read(mine) == mine


@pytest.mark.parametrize("mistake", ["task.horizon=9000", "model=dlinear trainer.monitor=nothing"])
def test_a_refused_run_leaves_its_folder_free(cli, mistake):
    cli(f"{QUICK} {mistake}", status=1)
    assert {path.name for path in Path("run").iterdir()} <= {"run.log", ".lock"}
    assert "Saved in run" in cli(QUICK)


@pytest.mark.parametrize("text", ['{"name": "me"}', "[1]", "not JSON"])
def test_another_programs_identity_file_opens_no_folder(cli, text):
    mine = {"run/identity.json": text, "run/plots/mine.png": "a"}
    write(mine)
    assert "already holds" in cli(QUICK, status=1)
    assert read(mine) == mine


def test_a_sweep_keeps_a_result_until_its_replacement_is_whole(cli):
    sales(200).to_csv("f.csv", index=False)
    cli(FILE_SWEEP)
    (job,) = SWEEP.glob("*horizon*")
    first = result_of(job)
    write({job / "notes.txt": "mine"})

    Path("f.csv").write_text("")
    assert "1 failed" in cli(FILE_SWEEP, status=1)
    assert tsbench.load(job).result == first
    assert len(tsbench.load(job).predict(sales(200))) == 3

    sales(300).to_csv("f.csv", index=False)
    assert "1 done" in cli(FILE_SWEEP)
    assert result_of(job)["hashes"]["data"] != first["hashes"]["data"]
    assert tsbench.load(job / "superseded/1").result == first
    assert (job / "notes.txt").read_text() == "mine"
    assert len(pd.read_csv(SWEEP / "report/report.csv").query("model == 'last_value'")) == 1
    assert "1 skipped" in cli(FILE_SWEEP)


@pytest.mark.parametrize("name", ["checkpoints/best.pt", "task.json"])
def test_a_damaged_run_is_not_finished(cli, name):
    cli(QUICK)
    damaged = Path("run", name)
    damaged.write_bytes(damaged.read_bytes()[:-20])
    assert "Finished earlier" not in cli(QUICK)
    cli("evaluate run")
    assert "Finished earlier" in cli(QUICK)
    assert json.loads(Path("run/superseded/1/result.json").read_text())["model"] == "last_value"


@pytest.mark.parametrize(
    ("edited", "counts"),
    [
        ("reporting/plots.py", False),
        ("reporting/drawing.py", False),
        ("app/cli.py", False),
        ("models/networks/timesnet.py", False),
        ("models/networks/dlinear.py", True),
        ("models/layers/decomposition.py", True),
        ("learning/trainer.py", True),
        ("learning/distributed.py", True),
        ("data/scaling.py", True),
    ],
)
def test_only_code_that_a_job_computes_with_reruns_it(edited, counts, monkeypatch):
    config = compose(["model=dlinear"])
    named = list(targets(to_settings(config, config.hydra.runtime.choices)))
    before = identity.code_hash(named)
    path, read_bytes = identity.PACKAGE / edited, Path.read_bytes
    assert path.is_file()
    monkeypatch.setattr(Path, "read_bytes", lambda file: read_bytes(file) + b"EDITED = True" * (file == path))
    monkeypatch.setattr(identity, "_code_of", identity._code_of.__wrapped__)
    assert (identity.code_hash(named) != before) == counts


def test_a_users_code_counts_with_what_it_imports_and_not_with_what_else_was_loaded(own_imports, monkeypatch):
    files = {"one.py": "from parts.layers import SIZE", "parts/__init__.py": "", "parts/sizes.py": "SIZE = 1"}
    write(files | {"parts/layers.py": "from .sizes import *", "other.py": ""})
    monkeypatch.syspath_prepend(Path.cwd())
    import_module("one")
    before = identity.code_hash(["one.Model"])
    import_module("other")
    assert identity.code_hash(["one.Model"]) == before
    write({"parts/sizes.py": "SIZE = 2"})
    assert identity.code_hash(["one.Model"]) != before


def test_predict_writes_through_a_link_and_keeps_the_picture_off_the_answer(cli):
    sales(100).to_csv("f.csv", index=False)
    cli(f"{QUICK} dataset=file dataset.path=f.csv task.horizon=3")
    write({"target.csv": "old"})
    Path("link.csv").symlink_to("target.csv")
    assert "would overwrite the answer" in cli("predict run f.csv -o link.csv --plot target.csv", status=1)
    assert Path("target.csv").read_text() == "old"
    cli("predict run f.csv -o link.csv")
    assert Path("link.csv").is_symlink()
    assert len(pd.read_csv("target.csv")) == 3
