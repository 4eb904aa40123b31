"""`predict` on history from the test split returns what the evaluation scored."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hydra.core.global_hydra import GlobalHydra

import tsbench
from tests.helpers import TINY, process, sales, sample_file, train
from tsbench.app.config.catalogue import options


def trained(task, more=TINY):
    table, overrides = sample_file(task)
    table.to_csv("data.csv", index=False)
    return table, train(f"task={task} dataset=file dataset.path=data.csv {overrides} trainer.refit=false {more}")


def unscaled(run):
    scaler = json.loads((run.path / "task.json").read_text())["state"]["scaler"]
    return np.load(run.path / "pred.npy") * scaler["std"] + scaler["mean"]


def test_long_term_forecast_in_a_fresh_process():
    table, run = trained("long_term_forecast", f"{TINY} head=gaussian")
    table[-40:-7][["visits", "date", "sales"]].rename(columns=str.upper).to_csv("history.csv", index=False, sep=";")
    Path("data.csv").unlink()
    process(f"predict {run.path.rename('moved')} history.csv -o next.csv --plot")
    answer, run = pd.read_csv("next.csv"), tsbench.load("moved")
    assert list(answer.DATE) == list(table.date[-7:].astype(str))
    np.testing.assert_allclose(answer[["sales", "visits"]], unscaled(run)[-1], rtol=1e-5)
    assert ((answer.sales_lower_90 < answer.sales) & (answer.sales < answer.sales_upper_90)).all()
    assert Path("next.png").stat().st_size


def test_short_term_forecast():
    table, run = trained("short_term_forecast")
    future = table.groupby("shop").tail(7)
    answer = run.predict(table.drop(future.index))
    assert answer[["shop", "date"]].to_numpy().tolist() == future[["shop", "date"]].to_numpy().tolist()
    np.testing.assert_allclose(answer.sales, np.load(run.path / "pred.npy").ravel(), rtol=1e-5)


def test_imputation():
    table, run = trained("imputation")
    window, hidden = table[-21:].assign(note="kept"), ~np.isnan(np.load(run.path / "true.npy")[-1])
    names = ["sales", "visits"]
    answer = run.predict(window.assign(**window[names].mask(hidden)))
    np.testing.assert_allclose(answer[names].to_numpy()[hidden], unscaled(run)[-1][hidden], rtol=1e-5)
    np.testing.assert_array_equal(answer[names].to_numpy()[~hidden], window[names].to_numpy()[~hidden])
    np.testing.assert_array_equal(answer[["sales_filled", "visits_filled"]], hidden)
    assert set(answer.note) == {"kept"}
    assert run.predict(table.drop(index=50)).query("sales_filled").date.tolist() == [table.date[50]]


def test_imputation_masks_are_the_same_for_every_model_and_seed_and_spare_real_gaps():
    table = sales()
    table.loc[380:, "sales"] = np.nan
    line = "task=imputation task.lookback=21 task.pattern=blocks task.block=5"
    one, other = (
        np.load(train(f"{line} {more}", data=table).path / "true.npy") for more in ("model=mean", f"{TINY} seed=5")
    )
    np.testing.assert_array_equal(one, other)
    assert np.isnan(one[-1, 1:, 0]).all()
    assert np.isfinite(one[..., 1]).mean() == pytest.approx(0.25, abs=0.08)


def test_anomaly_detection(cli):
    table, run = trained("anomaly_detection", "model=pca")
    table[360:].drop(columns="label").to_csv("new.csv", index=False)
    cli(f"predict {run.path} new.csv -o flags.parquet --plot")
    answer, events = pd.read_parquet("flags.parquet"), pd.read_parquet("flags_events.parquet")
    np.testing.assert_allclose(answer.score, np.load(run.path / "scores.npy"), rtol=1e-5)
    assert answer.anomaly.mean() == run.result["metrics"]["test"]["flagged"]
    worst = events.loc[events.peak_score.idxmax()]
    assert worst.start <= table.date[500] < table.date[510] <= worst.end


def test_a_benchmarks_file_is_matched_to_its_series_by_name(data_dir):
    run = train("task=anomaly_detection dataset=smd model=mean")
    answer = run.predict(data_dir / "ServerMachineDataset/test/machine-3-4.txt")
    np.testing.assert_allclose(answer.score, np.load(run.path / "scores.npy")[-23_687:], rtol=1e-5)
    with pytest.raises(tsbench.UserError, match="Name the file"):
        run.predict(pd.DataFrame(np.zeros((200, 38)), columns=[f"column_{i + 1}" for i in range(38)]))


def test_the_default_model_learns_from_a_short_file():
    result = train("task.horizon=7 trainer.epochs=2 model.kernels=2", data=sales(150)).result
    assert result["metrics"]["test"]["mse"] < result["baselines"]["seasonal_naive"]["mse"]


def test_classification():
    table, run = trained("classification", f"{TINY} dataset.test_path=data.csv")
    answer = run.predict(table.drop(columns="label"))
    np.testing.assert_allclose(answer[["p_fast", "p_slow"]], np.load(run.path / "pred.npy"), atol=1e-6)
    assert list(answer.label) == list(np.where(answer.p_fast > 0.5, "fast", "slow"))
    assert list(answer.case) == list(table.case.unique())


def test_trajectory():
    table, run = trained("trajectory", f"{TINY} dataset.test_path=data.csv head=gaussian")
    future = table.groupby("id").tail(3)
    answer = run.predict(table.drop(future.index), samples=2)
    guess = answer[answer["sample"] == 0]
    assert (len(answer), list(guess.frame)) == (60 * 3 * 3, list(future.frame))
    np.testing.assert_allclose(
        guess[["x", "y"]], np.load(run.path / "pred.npy")[7::8].reshape(-1, 2), atol=1e-4, rtol=0
    )


def test_every_model_reloads_in_a_new_process():
    tasks = dict.fromkeys(["interpolation", "kriging", "blend", "mean"], "imputation") | {
        "naive2": "short_term_forecast"
    }
    tasks |= dict.fromkeys(["pca", "nearest", "best_of"], "anomaly_detection") | dict.fromkeys(
        ["rocket", "committee", "majority"], "classification"
    )
    tasks["novelty"] = "anomaly_detection"
    expected, brief = {}, "trainer.epochs=1 trainer.batch_size=128 trainer.min_epoch_steps=1"
    for model in set(options("model")) - {"chronos"}:
        task = tasks.get(model, "long_term_forecast")
        table, overrides = sample_file(task)
        run = train(
            f"task={task} {overrides} model={model} {brief} hydra.run.dir={model}",
            data=table,
        )
        table = table.drop(index=30) if task == "imputation" else table
        table.to_parquet(f"{model}.parquet")
        expected[model] = run.predict(table)
    script = "import sys, tsbench\nfor m in sys.argv[1:]:\n"
    script += "  tsbench.load(m).predict(f'{m}.parquet').to_parquet(f'{m}/out.parquet')"
    subprocess.run([sys.executable, "-c", script, *expected], check=True)
    for model, answer in expected.items():
        pd.testing.assert_frame_equal(pd.read_parquet(f"{model}/out.parquet"), answer, check_dtype=False, rtol=1e-6)


def test_what_cannot_be_answered_is_refused_by_name(cli):
    table, run = trained("long_term_forecast", "model=ridge")
    wrong = {"no column 'visits'": table.drop(columns="visits"), "steps by 2D": table[::2]}
    for complaint, frame in wrong.items():
        with pytest.raises(tsbench.UserError, match=complaint):
            run.predict(frame)
    before = Path("data.csv").read_bytes()
    assert "is the input" in cli(f"predict {run.path} data.csv -o ./data.csv", status=1)
    assert Path("data.csv").read_bytes() == before
    table[1:].to_csv("data.csv", index=False)
    assert "hash" in cli(f"evaluate {run.path}", status=1)


def test_formulas_stay_text(cli):
    table = sample_file("short_term_forecast")[0].replace("shop 0", "=1+1").rename(columns={"sales": "@SUM(A1) $x_^$"})
    table.to_csv("data.csv", index=False)
    cli("task=short_term_forecast dataset=file dataset.path=data.csv task.horizon=2 model=naive2 hydra.run.dir=run")
    header, first, *_ = cli("predict run data.csv").splitlines()
    assert header.startswith("shop,date,'@SUM(A1) $x_^$,'@SUM(A1) $x_^$_lower_90")
    assert first.startswith("'=1+1,2021-03-02,")


def test_a_target_with_covariates_from_a_dataframe():
    frame = sales().set_index("date")
    run = train("dataset.target=sales task.horizon=3 model=ridge", data=frame)
    assert list(run.predict(frame)) == ["date", "sales", "sales_lower_90", "sales_upper_90"]
    assert run.evaluate(frame) == run.result["metrics"]["test"]
    assert not GlobalHydra.instance().is_initialized()


def test_names_with_accents_and_brackets_need_no_quotes_and_numbered_series_stay_numbers():
    table = sample_file("short_term_forecast")[0].rename(columns={"sales": "Umsatz (€)"})
    table["shop"] = table.shop.str[-1].astype(int)
    table.to_csv("Verkäufe (1).csv", index=False)
    names = "dataset.path=Verkäufe (1).csv", "dataset.target=Umsatz (€)"
    run = tsbench.train("dataset=file", *names, "model=last_value", "task.horizon=1", "plots=false")
    last = table.groupby("shop").tail(1)
    np.testing.assert_allclose(run.predict(table)[["shop", "Umsatz (€)"]], last[["shop", "Umsatz (€)"]], rtol=1e-6)


def test_missing_values_are_left_out_of_the_scores():
    table = sales()
    table.loc[350:360, "sales"] = np.nan
    run = train("task.lookback=14 task.horizon=1 model=last_value dataset.target=sales", data=table)
    assert run.result["metrics"]["test"]["mae_original"] == pytest.approx(
        (table.sales - table.sales.ffill().shift())[320:].abs().mean()
    )


@pytest.mark.parametrize("spelling", ["%m/%d/%Y", "%d.%m.%Y", "%d/%m/%Y"])
def test_day_and_month_in_either_order_survive_saving(spelling):
    table = sales(90)
    table.assign(date=table.date.dt.strftime(spelling)).to_csv("data.csv", index=False)
    run = train("dataset=file dataset.path=data.csv model=last_value task.horizon=2")
    assert list(run.predict("data.csv").date) == list(pd.date_range("2021-04-01", periods=2))
