"""A forecast's scores are right, and in one unit, on files that are less tidy than the benchmarks."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import sales, train


def scores_of(run):
    return run.result["metrics"]["test"]


def shops(starts, rows, freq="D"):
    """Long rows, with a shop for each start."""
    tables = [
        sales(count, freq, start).assign(shop=f"s{number}", sales=lambda t, n=number: t.sales * (n + 1))
        for number, (start, count) in enumerate(zip(starts, rows, strict=True))
    ]
    return pd.concat(tables, ignore_index=True)[["shop", "date", "sales"]]


def test_seasonal_naive_reads_past_a_short_lookback():
    table = sales(100)
    run = train("model=seasonal_naive task.lookback=3 task.horizon=2 dataset.target=sales", data=table)
    np.testing.assert_allclose(run.predict(table).sales, table.sales[-7:-5], rtol=1e-6)
    misses = table.sales.diff(7).abs()[80:].rolling(2).mean()
    assert run.result["baselines"]["seasonal_naive"]["mae_original"] == pytest.approx(misses.mean(), rel=1e-5)


def test_seasonal_naive_on_illness(data_dir):
    baselines = train("dataset=illness model=last_value").result["baselines"]
    assert [scores["mse"] for scores in baselines.values()] == pytest.approx([6.213, 2.564], abs=1e-3)


def test_the_default_lookback_covers_two_seasons():
    assert train("model=last_value task.horizon=2", data=sales(1500, "15min")).result["lookback"] == 192


def test_the_same_forecasts_get_the_same_scores():
    table = shops(["2021-01-01", "2021-01-01", "2021-06-10"], [200, 200, 40])
    table["sales"] *= 1 + table.index / 100
    first, *others = (
        train(f"model=last_value task.horizon=3 {more}", data=table)
        for more in ("task.lookback=5", "task.lookback=20", "task.lookback=5 task.train_fraction=0.2")
    )
    for other in others:
        assert scores_of(other)["mse"] == pytest.approx(scores_of(first)["mse"], rel=1e-5)
        assert other.result["targets"] == first.result["targets"]
        np.testing.assert_allclose(np.load(other.path / "true.npy"), np.load(first.path / "true.npy"), atol=1e-4)


def test_trajectories_with_other_lookbacks_have_other_targets():
    line = "task=trajectory dataset.rows=300 model=constant_velocity task.lookback="
    assert train(f"{line}4").result["targets"] != train(f"{line}8").result["targets"]


@pytest.mark.parametrize(
    "task", ["task.horizon=3 task.lookback=14 model=ridge", "task=imputation task.lookback=14 model=interpolation"]
)
@pytest.mark.parametrize("lacking", ["series", "channel"])
def test_what_training_never_saw_is_scaled_all_the_same(task, lacking):
    table = pd.concat([sales(200).assign(shop=name) for name in "ab"], ignore_index=True)
    whole = scores_of(train(task, data=table))["mse"]
    table.loc[200:345, ["sales", "visits"] if lacking == "series" else ["sales"]] = np.nan
    table.loc[200:, "sales"] *= 1000
    assert scores_of(train(task, data=table))["mse"] == pytest.approx(whole, rel=0.5)


def test_a_column_that_is_constant_in_training_swamps_no_score():
    table, line = sales(200), "task.horizon=3 model=seasonal_naive"
    run = train(line, data=table.assign(late=np.where(table.index < 170, 0, 40 * table.index)))
    assert scores_of(run)["mse"] == pytest.approx(scores_of(train(line, data=table))["mse"])
    assert "late" in run.result["notes"][0]


@pytest.mark.parametrize("task", ["forecast", "short_term_forecast", "long_term_forecast"])
def test_a_meter_keeps_its_digits(task):
    table = sales(100)[["date"]].assign(meter=1e9 + np.arange(100) * 1.1)
    answer = train(f"task={task} model=last_value task.horizon=2", data=table).predict(table)
    assert answer.meter.tolist() == pytest.approx([1e9 + 108.9] * 2, abs=1e-4)


def test_no_digit_is_made_up():
    table = sales(60)
    answer = train("model=seasonal_naive task.horizon=7", data=table).predict(table)
    assert answer.sales.tolist() == table.sales[-7:].tolist()


@pytest.mark.parametrize("task", ["forecast", "short_term_forecast", "long_term_forecast"])
def test_series_of_different_years_are_all_tested(task, capsys):
    table = shops([f"{year}-01-01" for year in range(2016, 2020)], [100] * 4)
    result = train(f"task={task} model=last_value task.horizon=5 dataset.id=shop", data=table).result
    assert result["tested_series"] == 4
    assert "its own end" in result["notes"][0]
    assert "Testing 4 of 4 series" in capsys.readouterr().out


@pytest.mark.parametrize("task", ["forecast", "short_term_forecast"])
def test_series_that_run_to_the_end_are_cut_at_the_same_dates(task):
    table = shops(["2021-01-01"] * 4, [100, 100, 98, 50])
    run = train(f"task={task} model=last_value task.horizon=5 task.backtests=1", data=table)
    backtest = pd.read_csv(run.path / "backtest.csv")
    assert set(backtest.cutoff) == {"2021-04-05"}
    assert backtest.groupby("shop").size().to_dict() == {"s0": 5, "s1": 5, "s2": 3}
    assert (run.result["tested_series"], run.result["notes"]) == (3, [])


def test_backtests_are_dated_and_scored_by_series_and_step():
    table = shops(["2021-01-01"] * 2, [120, 120])
    run = train("task=forecast model=last_value task.horizon=4 task.backtests=3 task.levels=[80]", data=table)
    backtest = pd.read_csv(run.path / "backtest.csv", parse_dates=["cutoff", "date"])
    assert list(backtest)[:5] == ["shop", "cutoff", "date", "sales_true", "sales_forecast"]
    assert (len(backtest), backtest.date.max()) == (24, table.date.max())
    value = table.set_index(["shop", "date"]).sales
    np.testing.assert_array_equal(backtest.sales_true, value[pd.MultiIndex.from_frame(backtest[["shop", "date"]])])
    np.testing.assert_allclose(backtest.sales_forecast, value[pd.MultiIndex.from_frame(backtest[["shop", "cutoff"]])])

    scale = [value[row.shop][: row.cutoff].diff(7).abs().mean() for row in backtest.itertuples()]
    mase = (backtest.sales_true - backtest.sales_forecast).abs() / scale
    covered = backtest.sales_true.between(backtest.sales_lower_80, backtest.sales_upper_80)
    assert [scores_of(run)[name] for name in ("mase", "coverage_80")] == pytest.approx([mase.mean(), covered.mean()])
    by_series, by_step = (pd.read_csv(run.path / f"scores_by_{name}.csv") for name in ("series", "step"))
    assert by_series.set_index("shop").mase.to_dict() == pytest.approx(mase.groupby(backtest.shop).mean().to_dict())
    assert by_step.mase.tolist() == pytest.approx(mase.groupby(mase.index % 4).mean().tolist())


def test_wql_is_the_mean_weighted_quantile_loss():
    line = "task=forecast model=seasonal_naive task.horizon=4 task.levels=[20,40,60,80] dataset.target=sales"
    run = train(line, data=sales(200))
    table = pd.read_csv(run.path / "backtest.csv")
    quantiles = {0.5: table.sales_forecast}
    for level in (20, 40, 60, 80):
        quantiles |= {
            0.5 - level / 200: table[f"sales_lower_{level}"],
            0.5 + level / 200: table[f"sales_upper_{level}"],
        }
    losses = [((table.sales_true - x) * (q - (table.sales_true < x))).sum() for q, x in quantiles.items()]
    assert scores_of(run)["wql"] == pytest.approx(2 * np.mean(losses) / table.sales_true.sum(), rel=1e-4)


def test_mape_is_in_per_cent_in_every_task():
    table = sales(100)[["date"]].assign(y=1.25 ** np.arange(100) / 1e5)
    for task in ("long_term_forecast", "short_term_forecast"):
        run = train(f"task={task} model=last_value task.horizon=1", data=table)
        assert scores_of(run)["mape"] == pytest.approx(20, rel=1e-3)


def test_large_arrays_keep_only_windows_that_do_not_overlap(monkeypatch):
    line = "model=last_value dataset.rows=500 task.horizon=8"
    every = np.load(train(line).path / "true.npy")
    monkeypatch.setattr("tsbench.scoring.cells.MAX_ARRAY_BYTES", 1000)
    run = train(f"{line} trainer.eval_batch_size=5")
    np.testing.assert_array_equal(np.load(run.path / "true.npy"), every[::8])
    assert "one window in 8" in run.result["notes"][0]
    np.testing.assert_array_equal(np.load(train(f"{line} task.all_arrays=true").path / "true.npy"), every)
