"""`best_forecast`, from the file to the answer."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tsbench
from tests.helpers import result_of, sales, train
from tests.retail import retail_sales
from tsbench.learning.weights import Backtest, blend_weights

BEST = "experiment=best_forecast"
ORACLE = """
from tsbench.models.base import Forecaster


class Oracle(Forecaster):
    def forecast(self, history):
        return history.last(11)[:, : self.spec.horizon]
"""


def test_weights_leave_the_prior_only_on_good_evidence():
    errors, prior = np.array([1.02, 1, 1.5]), np.array([0.6, 0.2, 0.2])
    np.testing.assert_allclose(blend_weights([Backtest(errors, 1, 0.3)], prior), prior, atol=0.03)
    np.testing.assert_allclose(blend_weights([Backtest(errors, 1000, 0.9)], prior), [0.75, 0.25, 0], atol=0.03)
    np.testing.assert_allclose(blend_weights([Backtest(0 * errors, 1000, 0.9)], prior), prior)


def test_it_shows_a_leaderboard_and_gives_the_same_answer_again(cli):
    sales(60).to_csv("sales.csv", index=False)
    line = f"{BEST} dataset=file dataset.path=sales.csv task.horizon=7 plots=false"
    printed = cli(line, "hydra.run.dir=one")
    leaderboard = pd.DataFrame(result_of("one")["leaderboard"]).set_index("name")
    assert set(leaderboard.index) == {"seasonal_naive", "croston", "theta", "ets", "trees"}
    assert all(f"Backtesting {name}" in printed for name in leaderboard.index)
    assert leaderboard.weight.sum() == pytest.approx(1)
    assert leaderboard.score.is_monotonic_increasing
    cli(line, "hydra.run.dir=two")
    pd.testing.assert_frame_equal(*(tsbench.load(name).predict("sales.csv") for name in ("one", "two")))


def test_a_users_own_model_can_win(monkeypatch):
    Path("mine/model").mkdir(parents=True)
    Path("mine/own_oracle.py").write_text(ORACLE)
    Path("mine/model/oracle.yaml").write_text("_target_: own_oracle.Oracle")
    monkeypatch.syspath_prepend("mine")
    turn = np.random.default_rng(0).normal(size=11)
    table = pd.DataFrame({"ds": pd.date_range("2022-01-01", periods=110), "y": np.tile(turn, 10)})
    run = train(f"{BEST} task.horizon=3 +model@model.candidates.oracle=oracle", data=table, config_dir="mine")
    np.testing.assert_allclose(run.predict(table).y, turn[:3], atol=1e-4)


def test_planned_slow_sellers_add_up():
    table = retail_sales(items=40, days=190)
    ahead = table.date > table.date.max() - pd.Timedelta(days=28)
    question = table.drop(columns="rate").assign(sales=table.sales.mask(ahead))
    run = train(f"{BEST} model.candidates.trees.rounds=20", data=question)
    assert "forecasts aim at means" in run.result["notes"][-1]
    answer = run.predict(question).merge(table[ahead].drop(columns="sales"))
    assert len(answer) == ahead.sum()
    for days in (answer, answer[answer.promo == 1], answer[answer.promo == 0]):
        assert days.sales.sum() == pytest.approx(days.rate.sum(), rel=0.15)


def test_slow_sellers_without_a_plan_are_told_how_to_get_means():
    table = retail_sales(items=5, days=60)[["item", "date", "sales"]]
    assert "task.loss=mse" in train("task=forecast model=last_value task.horizon=7", data=table).result["notes"][-1]


def test_three_years_of_monthly_revenue():
    months = np.arange(48)
    shape = np.array([0.8, 0.8, 0.9, 0.9, 1, 1, 0.95, 0.95, 1, 1.05, 1.25, 2])
    revenue = 9e4 * (1 + 0.012 * months) * shape[months % 12]
    noisy = revenue[:36] * np.random.default_rng(0).normal(1, 0.02, 36)
    table = pd.DataFrame({"month": pd.date_range("2021-01-01", periods=36, freq="MS"), "revenue": noisy})
    answer = train(f"{BEST} task.horizon=12", data=table).predict(table)
    assert np.abs(answer.revenue / revenue[36:] - 1).mean() < 0.05
