import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.helpers import result_of, sales, sample_file

SWEEP = Path("multirun_outputs/sweep")


def test_the_report_pools_seeds_and_nothing_else(cli, monkeypatch):
    monkeypatch.setattr("tsbench.reporting.report.DRAWN_SECTIONS", 1)
    name = "<b>=50%&|_{x}.csv"
    sales(200).to_csv(name, index=False)
    line = (
        "-m dataset=file model=last_value,dlinear task.horizon=3,5 seed=0,1 trainer.epochs=1 protocol=strict,published"
    )
    cli(line, "trainer.min_epoch_steps=1", "trainer.refit=false", f"dataset.path='{name}'")
    table = pd.read_csv(SWEEP / "report/report.csv")
    assert (len(table), set(table.n)) == (8, {2})
    results = [result_of(path.parent) for path in SWEEP.glob("*dlinear*protocol_strict*/result.json")]
    scores = pd.Series([result["metrics"]["test"]["mse"] for result in results if result["setting"]["horizon"] == 3])
    row = table.query("model == 'dlinear' and horizon == 3 and protocol == 'strict'").iloc[0]
    assert (row.mse_mean, row.mse_std) == pytest.approx((scores.mean(), scores.std()))
    assert set(table.index[table.best_on_validation]) == set(table.groupby(["protocol", "horizon"]).val_mse.idxmin())
    page, latex = ((SWEEP / f"report/report.{suffix}").read_text() for suffix in ("html", "tex"))
    assert "<b>" not in page
    assert all(text in page for text in ("&lt;b&gt;", "Is the gap real?", "data:image/png"))
    assert r"50\%\&\textbar{}\_\{x\}" in latex


def test_only_a_change_of_code_is_called_one(cli, no_pictures):
    line = "-m model=last_value dataset.rows=300 task.horizon=4 head=point,gaussian"
    assert "versions of the code" not in cli(line)
    (job,) = SWEEP.glob("head_point*")
    result = result_of(job)
    result["hashes"]["code"] = "edited"
    shutil.copytree(job, SWEEP / "copy")
    (SWEEP / "copy/result.json").write_text(json.dumps(result))
    assert "versions of the code" in cli(f"report {SWEEP}")


def test_trajectories_are_compared_by_window_and_only_at_one_look_back(cli, monkeypatch):
    monkeypatch.setattr("tsbench.reporting.report.DRAWN_SECTIONS", 0)
    sample_file("trajectory")[0].to_csv("walks.csv", index=False)
    data = "task=trajectory dataset=file dataset.path=walks.csv task.horizon=3"
    printed = cli(f"-m {data} model=constant_velocity,mlp task.lookback=3,4 trainer.epochs=1 trainer.refit=false")
    assert "different test targets" in printed
    leaders = pd.read_csv(SWEEP / "report/report.csv").query("best_on_validation")
    assert sorted(leaders["task.lookback"]) == [3, 4]
    assert leaders.p_windows.between(0, 1).all()
