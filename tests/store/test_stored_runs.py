"""Run folders saved by released versions open for good. Each archive holds runs, their data, and the answers that
the version which saved them gave to that data. An archive is never made again."""

import sys
import tarfile
from pathlib import Path

import pandas as pd
import pytest

import tsbench
from tests.helpers import result_of

ARCHIVE = Path(__file__).parent / "stored/format_1.tar.xz"
with tarfile.open(ARCHIVE) as listing:
    RUNS = sorted(Path(name).stem for name in listing.getnames() if name.startswith("answers/"))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("name", RUNS)
def test_format_1_predicts_and_evaluates_as_it_did(stored, name, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delitem(sys.modules, "tiny", raising=False)
    monkeypatch.setattr("tsbench.app.saved.draw_run", lambda *_: [])
    folder = stored / "runs" / name
    result = result_of(folder)
    data = stored / "data" / result["variant"]
    own_code = {"trust": True, "config_dir": stored / "mine"} if "outside" in name else {}
    run = tsbench.load(folder, f"dataset.path={data}", **own_code)

    run.predict(data).to_csv("answer.csv", index=False)
    answer, expected = pd.read_csv("answer.csv"), pd.read_csv(stored / f"answers/{name}.csv")
    tolerance = {"rtol": 0, "atol": 1e-3} if "paths" in name else {"rtol": 1e-4, "atol": 1e-6}
    pd.testing.assert_frame_equal(answer, expected, check_dtype=False, **tolerance)

    scores, then = run.evaluate(), run.result["metrics"]["test"]
    if name == "paths_gaussian":  # every window had the same random numbers
        del then["min_ade_20"], then["min_fde_20"]
    assert {key: scores[key] for key in then} == pytest.approx(then, rel=1e-4)


def test_format_1_is_reported(stored, cli, monkeypatch):
    monkeypatch.setattr("tsbench.reporting.report.DRAWN_SECTIONS", 1)
    Path("here").mkdir()
    cli("report here", stored / "runs")
    table = pd.read_csv("here/report/report.csv")
    assert len(table) == len(RUNS)
    rocket = table.query("model == 'rocket'").accuracy_mean.item()
    assert rocket == result_of(stored / "runs/classes_rocket")["metrics"]["test"]["accuracy"]
