"""Gaps in users' files, through training, saving and predicting."""

import numpy as np
import pandas as pd
import pytest
import torch

import tsbench
from tests.helpers import assert_same_weights, sales, train
from tsbench.data.kinds import Panel
from tsbench.tasks.imputation import Imputation

RECIPE = "experiment=best_imputation dataset=file task.lookback=14"


def shops(levels):
    tables = [sales(150).assign(shop=f"s{i}", sales=lambda t, by=by: t.sales * by) for i, by in enumerate(levels)]
    return pd.concat(tables, ignore_index=True)


def test_a_channel_that_a_series_never_has_is_estimated_from_like_series(caplog):
    table = shops([1, 1.01, 0.99])
    holed = table.assign(sales=table.sales.mask(table.shop == "s1"))
    answer = train(RECIPE, data=holed).predict(holed)
    assert (answer.sales - table.sales)[150:300].abs().mean() < 0.3 * table.sales.std()
    assert "estimated from the other series: 'sales' of 's1'" in caplog.text


def test_it_is_left_empty_where_the_other_series_differ(caplog):
    table = shops([1, 10, 100])
    table.loc[(table.shop == "s1") | (table.index == 5), "sales"] = np.nan
    answer = train(RECIPE, data=table).predict(table)
    assert answer.sales.isna().tolist() == (table.shop == "s1").tolist()
    assert answer.sales_filled.sum() == 1
    assert "Left empty" in caplog.text


def test_late_short_and_constant_series_and_an_extreme_value():
    table = shops([1, 1000, 2, 0]).drop(index=[*range(150, 270), *range(300, 444)])
    holed = table.assign(sales=table.sales.mask(table.index.isin([52, 285, 447, 500])))
    holed.loc[50, "sales"] = 9e7
    answer = train(RECIPE, data=holed).predict(holed)
    np.testing.assert_allclose(answer.sales[answer.sales_filled], table.sales[[52, 285, 447, 500]], rtol=0.15)
    assert answer.sales[50] == 9e7


def test_hidden_cells_do_not_reach_the_scale_of_a_late_series():
    values = np.random.default_rng(0).normal(size=240)

    def last_window(values):
        panel = Panel.of({"a": values[:200], "late": values[200:]}, counter=np.r_[:200, 160:200], layout={})
        windows = Imputation(lookback=16, mask_rate=0.5).pose(panel).test.samples
        return windows.batch(torch.tensor([len(windows) - 25, len(windows) - 1]))

    clean, corrupt = last_window(values), values.copy()
    corrupt[200:216] += 50 * clean.mask[0, :, 0].numpy()
    corrupt[224:] += 50 * clean.mask[1, :, 0].numpy()
    assert clean.mask.any(1).all()
    assert torch.equal(last_window(corrupt).inputs.values, clean.inputs.values)


def test_a_gap_of_many_windows_is_bridged():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"a": np.linspace(0, 60, 600) + 0.1 * random.normal(size=600).cumsum()})
    table["b"] = random.normal(size=600)
    answer = train(RECIPE, data=table).predict(table.assign(a=table.a.mask(table.index.isin(range(480, 580)))))
    assert (answer.a - table.a).abs().max() < 3


@pytest.mark.parametrize(("floor", "lowest"), [("auto", 0), ("0.5", 0.5), ("null", None)])
def test_floor(floor, lowest):
    """Without a floor, b's plunge takes its twin below 0."""
    walk = np.abs(np.random.default_rng(0).normal(size=300).cumsum())
    table = pd.DataFrame({"a": walk, "b": walk - 1})
    run = train(f"{RECIPE} model=kriging task.floor={floor} trainer.refit=false", data=table)
    table.loc[100] = np.nan, -20
    fill = run.predict(table).a[100]
    assert fill < -5 if lowest is None else fill == lowest
    if floor == "auto":
        table.loc[0, "a"] = -1
        assert run.predict(table).a[100] < -5


def test_own_mask(cli):
    table = sales(200)
    table["hide_sales"] = (table.index % 20 == 5).astype(int)
    table.to_csv("a.csv", index=False)
    table.assign(sales=table.sales + 900 * table.hide_sales).to_csv("b.csv", index=False)
    cli(f"{RECIPE} plots=false dataset.path=a.csv task.mask=hide_sales hydra.run.dir=a")
    cli(f"{RECIPE} plots=false dataset.path=b.csv +task.mask=hide_sales hydra.run.dir=b")
    assert_same_weights("a", "b")

    run, marked, rows = tsbench.load("a"), pd.read_csv("a/marked.csv"), np.arange(5, 200, 20)
    assert set(marked.column) == {"sales"}
    np.testing.assert_array_equal(marked.true, table.sales[rows])
    np.testing.assert_array_equal(marked.filled, pd.read_csv("b/marked.csv").filled)
    lines = (table.sales.shift(1) + table.sales.shift(-1)) / 2
    scores, baseline = run.result["metrics"]["test"], run.result["baselines"]["interpolation"]
    assert baseline["mae_original"] == pytest.approx((lines - table.sales)[rows].abs().mean(), rel=0.05)
    assert scores["mae_original"] == pytest.approx((marked.filled - marked.true).abs().mean())
    assert scores["mse"] < baseline["mse"]
    assert len(run.predict(table.drop(columns="hide_sales"))) == 200


@pytest.mark.parametrize(
    ("mask", "complaint"), [("hid", "Did you mean 'hide'"), ("visits", "holds 80"), ("hide", "marks no cell")]
)
def test_wrong_masks_are_refused(mask, complaint):
    with pytest.raises(tsbench.UserError, match=complaint):
        train(f"{RECIPE} task.mask={mask}", data=sales(200).assign(hide=0, visits=80))
