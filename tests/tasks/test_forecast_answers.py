"""What `predict` and `update` give for a forecast."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tsbench
from tests.helpers import result_of, sales, train, weights_of


def long_rows(**series):
    """Daily series that all end on the same day."""
    dates = pd.date_range("2023-01-01", periods=max(map(len, series.values())))
    tables = [pd.DataFrame({"id": name, "ds": dates[-len(y) :], "y": y}) for name, y in series.items()]
    return pd.concat(tables, ignore_index=True)


@pytest.mark.parametrize("model", ["ridge", "dlinear trainer.epochs=1"])
def test_new_stopped_and_constant_series_block_nothing(model, warnings):
    wave = sales(90).sales.to_numpy()
    stopped = np.r_[wave[:50], [np.nan] * 40]
    table = long_rows(a=wave, b=2 * wave, flat=[42] * 90, never=[0] * 90, new=[40], stopped=stopped)
    answer = train(f"task=forecast task.horizon=3 model={model}", data=table).predict(table).set_index("id")
    assert "have stopped: stopped" in warnings[-1]
    assert set(answer.index) == {"a", "b", "flat", "never", "new"}
    assert set(answer.ds) == set(pd.date_range("2023-04-01", periods=3))
    assert [set(answer.loc[name].drop(columns="ds").stack()) for name in ("flat", "never")] == [{42}, {0}]
    assert (answer.y_lower_90["new"] < 40).all()
    assert list(answer.y["new"]) == [40] * 3


def test_series_that_end_in_different_years_are_each_continued():
    table = pd.concat([sales(60, start=f"{year}-01-01").assign(id=f"in {year}") for year in (2017, 2018, 2019)])
    answer = train("task=forecast task.horizon=1 model=last_value", data=table).predict(table)
    assert list(answer.date.astype(str)) == ["2017-03-02", "2018-03-02", "2019-03-02"]


def test_a_column_that_has_stopped_is_left_empty(warnings):
    table = sales(200)
    run = train("model=ridge task.horizon=3 task.lookback=21", data=table)
    answer = run.predict(table.assign(sales=table.sales[:150]))
    assert answer.sales.isna().all()
    assert answer.visits.notna().all()
    assert "no value in the last 21 rows: sales" in warnings[-1]


@pytest.mark.parametrize("rows", [3, 4, 7, 13, 30])
@pytest.mark.parametrize("model", ["ridge", "nbeats model.d_model=8 trainer.epochs=1 trainer.min_epoch_steps=1"])
def test_a_few_rows_are_enough(rows, model):
    table = sales(rows)[["date", "sales"]]
    answer = train(f"task=forecast task.horizon=12 model={model}", data=table).predict(table)
    assert len(answer) == 12
    assert answer.sales.between(0, 5000).all()
    assert (answer.sales_lower_90 <= answer.sales_upper_90).all()


def test_bands_are_calibrated_by_step_and_by_series():
    """Random walks of very different sizes: errors grow with the root of the step."""
    walks = np.random.default_rng(0).normal(size=(150, 80)).cumsum(1) * np.geomspace(1, 1000, 150)[:, None]
    table = long_rows(**{f"s{index:03}": walk for index, walk in enumerate(walks)})
    run = train("task=forecast model=last_value task.horizon=9 task.backtests=2 task.levels=[50,90]", data=table)
    scores, backtest = run.result["metrics"]["test"], pd.read_csv(run.path / "backtest.csv")
    assert [scores["coverage_50"], scores["coverage_90"]] == pytest.approx([0.5, 0.9], abs=0.04)
    covered = backtest.y_true.between(backtest.y_lower_90, backtest.y_upper_90)
    for groups in (backtest.index % 9, backtest.id > "s075"):
        assert covered.groupby(groups).mean().between(0.83, 0.96).all()
    ordered = run.predict(table)[["y_lower_90", "y_lower_50", "y", "y_upper_50", "y_upper_90"]]
    assert (ordered.diff(axis=1).iloc[:, 1:] >= 0).all(axis=None)


def test_counts_are_never_forecast_below_zero():
    counts = np.random.default_rng(0).poisson(np.tile([0, 0, 9, 7, 8, 1, 0], 20))
    table, line = long_rows(a=counts), "model=ridge task.horizon=7"
    lowest = {
        floor: train(f"{line} {floor}", data=table).predict(table).filter(like="y").min(axis=None)
        for floor in ("", "task.floor=null", "task.floor=2")
    }
    assert lowest["task.floor=null"] < 0
    assert (lowest[""], lowest["task.floor=2"]) == (0, 2)


def test_a_guessed_floor_gives_way_to_negative_values():
    table = sales(100)[["date", "sales"]]
    run = train("model=last_value task.horizon=1", data=table)
    assert run.predict(table.assign(sales=[*table.sales[:-1], -5])).sales.item() == pytest.approx(-5, abs=0.01)


def test_a_lone_extreme_value_ruins_no_fit():
    table = sales(300)[["date", "sales"]]
    mistyped = table.assign(sales=table.sales.mask(table.index == 50, 1e7))
    clean, spoiled = (train("model=ridge task.horizon=7", data=data).predict(data) for data in (table, mistyped))
    np.testing.assert_allclose(spoiled.sales, clean.sales, rtol=0.02)


def test_a_recent_lone_extreme_value_ruins_no_forecast_or_band():
    table = pd.DataFrame(
        {"ds": pd.date_range("2022-01-01", periods=90), "y": np.random.default_rng(0).normal(50, 2, 90)}
    )
    table.loc[80, "y"] = 1e6
    answer = train("task=forecast model=theta task.horizon=2", data=table).predict(table)
    assert answer.y.between(48, 52).all()
    assert answer.y_upper_90.between(51, 60).all()


def test_the_band_of_a_steady_series_hardly_widens():
    table = pd.DataFrame(
        {"ds": pd.date_range("2022-01-01", periods=120), "y": np.random.default_rng(0).normal(50, 2, 120)}
    )
    answer = train("task=forecast model=theta task.horizon=14", data=table).predict(table)
    np.testing.assert_allclose(answer.y_upper_90 - answer.y, 1.645 * 2, rtol=0.4)


@pytest.mark.parametrize("model", ["ridge", "dlinear trainer.epochs=2"])
def test_predict_uses_a_model_that_has_learned_from_every_row(model):
    table = sales(200)
    line = f"task=forecast task.horizon=7 model={model}"
    refitted, tested = train(line, data=table), train(f"{line} trainer.refit=false", data=table)
    assert refitted.result["metrics"] == tested.result["metrics"]
    assert refitted.evaluate(table) == pytest.approx(tested.result["metrics"]["test"])
    # Only the last rows differ, and the file that is asked about does not.
    other = train(line, data=table.assign(sales=[*table.sales[:-7], *table.sales[-7:][::-1]]))
    assert not other.predict(table).sales.equals(refitted.predict(table).sales)


def test_update_scores_the_new_rows_and_learns_from_them(cli):
    table = sales(220)[["date", "sales"]]
    table[:200].to_csv("old.csv", index=False)
    table.to_csv("new.csv", index=False)
    cli("task=forecast dataset=file dataset.path=old.csv model=ridge task.horizon=7 plots=false hydra.run.dir=first")
    assert "nothing to update" in cli("update first old.csv hydra.run.dir=second", status=1)
    cli("update first new.csv hydra.run.dir=second")

    backtest, promised = pd.read_csv("second/backtest.csv"), tsbench.load("first").predict("old.csv")
    assert list(backtest.date) == list(table.date[200:].astype(str))
    np.testing.assert_allclose(backtest.sales_forecast[:7], promised.sales)
    np.testing.assert_allclose(backtest.sales_upper_90[:7], promised.sales_upper_90)
    before, after = (weights_of(name, "refit")["estimator.weight"] for name in ("first", "second"))
    assert not after.equal(before)
    assert weights_of("second")["estimator.weight"].equal(before)
    assert tsbench.load("second").evaluate() == pytest.approx(result_of("second")["metrics"]["test"])
    assert "nothing to update" in cli("update second new.csv", status=1)
    table[200:].to_csv("only_new.csv", index=False)
    assert "append the new rows" in cli("update first only_new.csv", status=1)
    assert result_of("second")["notes"] == []
    table[120:].to_csv("recent.csv", index=False)
    assert "learned from 200 rows, and this file has only 80" in cli("update first recent.csv hydra.run.dir=third")


def test_predict_says_when_its_input_is_far_from_what_it_learned(warnings):
    table = sales(100)
    run = train("model=ridge task.horizon=3", data=table)
    run.predict(table)
    assert not warnings
    run.predict(table.assign(visits=table.visits * 1000))
    assert "Far outside what training saw: visits." in warnings[-1]


def test_the_picture_never_overwrites_the_answer(cli):
    sales(60).to_csv("data.csv", index=False)
    cli("dataset=file dataset.path=data.csv model=last_value task.horizon=3 plots=false hydra.run.dir=run")
    assert "would overwrite" in cli("predict run data.csv -o x.csv --plot ./x.csv", status=1)
    assert not Path("x.csv").exists()


def test_a_new_column_and_a_discontinued_one_block_nothing():
    table = sales(200)
    table = table.assign(new=table.sales[190:], gone=table.visits[:150])
    answer = train("task=forecast task.horizon=3 task.lookback=14 model=ridge", data=table).predict(table)
    assert answer.date[0] > table.date.max()
    assert answer.gone.isna().all()
    assert answer.new.between(900, 2100).all()
