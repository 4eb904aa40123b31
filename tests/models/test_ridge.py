"""Ridge with covariates, on little data, and refitted."""

import numpy as np
import pandas as pd
import pytest
import torch

import tsbench
from benchmarks.timing import prepared
from tests.helpers import train, weights_of
from tsbench.models.estimators.ridge import Ridge
from tsbench.models.regression.moments import Moments, Rows
from tsbench.spec import Fitting

HORIZON = 5
FILE = f"task=forecast task.horizon={HORIZON}"


def shops(count=8, rows=150):
    """Offers add to sales on their day, and visits three days later."""
    rng, tables = np.random.default_rng(0), []
    for shop in range(count):
        offer, visits = rng.choice(["none", "small", "large"], rows, p=[0.7, 0.15, 0.15]), rng.normal(size=rows + 3)
        sales = 50 + 4 * (offer == "small") + 9 * (offer == "large") + 3 * visits[:-3] + rng.normal(0, 0.3, rows)
        dates = pd.date_range("2022-01-01", periods=rows)
        tables.append(
            pd.DataFrame({"shop": f"s{shop}", "date": dates, "offer": offer, "visits": visits[3:], "y": sales})
        )
    return pd.concat(tables, ignore_index=True)


def squared_error(table, overrides=""):
    table.to_parquet("table.parquet")
    parts = prepared(f"{FILE} model=ridge dataset=file dataset.path=table.parquet {overrides}")
    model, test = Ridge(parts.spec), parts.samples["test"]
    model.fit(Fitting(parts.samples["train"], parts.samples["val"], lambda _: 0.0))
    inputs, target, _, _ = test.batch(torch.arange(len(test)))
    return float((model(inputs)[..., -1:] - target).square().mean())


@pytest.mark.parametrize("model", ["ridge", "ridge_mlp trainer.epochs=1 model.d_model=8"])
def test_known_and_past_covariates_reach_a_reloaded_forecast(model):
    table = shops()
    ahead = table.groupby("shop").cumcount(ascending=False) < HORIZON
    given = table.assign(y=table.y.mask(ahead), visits=table.visits.mask(ahead))
    train(f"{FILE} model={model} hydra.run.dir=run", data=given)
    errors = (tsbench.load("run").predict(given).y.to_numpy() - table.y[ahead].to_numpy()).reshape(-1, HORIZON)
    assert abs(errors[:, :3]).mean() < 0.7  # the noise alone gives 0.24, and no covariates 3.5
    assert abs(errors[:, 3:]).mean() > 1.5  # these steps follow visits that are not yet known


def test_useless_covariates_do_no_harm():
    table = shops(20)[["shop", "date", "y"]]
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(len(table), 12))).add_prefix("n")
    noise["region"] = table.shop.str[-1].map(lambda digit: f"r{int(digit) % 5}")
    with_noise = squared_error(table.join(noise), "dataset.known=[n0,n1,n2,n3,n4,n5]")
    assert with_noise < 1.015 * squared_error(table)


def test_a_static_covariate_gives_each_kind_of_series_its_drift():
    rng = np.random.default_rng(0)
    kind = np.repeat(["growing", "fading"] * 60, 30)
    steps = np.where(kind == "growing", 0.6, -0.6) + rng.normal(size=len(kind))
    table = pd.DataFrame({"id": np.repeat(np.arange(120), 30), "t": np.tile(np.arange(30), 120), "kind": kind})
    table["y"] = 100 + pd.Series(steps).groupby(table.id).cumsum()
    short = "task.lookback=3"
    assert squared_error(table, short) < 0.8 * squared_error(table.drop(columns="kind"), short)


def test_a_refit_learns_from_more_rows_and_keeps_what_validation_chose():
    train(f"{FILE} model=ridge dataset.known=[offer] hydra.run.dir=run", data=shops())
    tested, refitted = weights_of("run"), weights_of("run", "refit")
    for choice in ("shares", "effect.shares", "correction.shares"):
        assert tested[f"estimator.{choice}"].any()
        assert torch.equal(tested[f"estimator.{choice}"], refitted[f"estimator.{choice}"])
    for learned in ("weight", "effect.coefficients", "correction.coefficients"):
        before, after = tested[f"estimator.{learned}"], refitted[f"estimator.{learned}"]
        assert 0 < (after - before).norm() < 0.7 * before.norm()


@pytest.mark.parametrize("rows", [3, 7, 12, 35])
@pytest.mark.parametrize("kind", ["noise", "late jump"])
def test_a_handful_of_windows_gives_a_sane_forecast(rows, kind):
    rng = np.random.default_rng(rows)
    values = rng.normal(20, 1, rows)
    if kind == "late jump":  # the training inputs barely move, and their targets do
        values = np.where(np.arange(rows) < 0.55 * rows, 3 + 1e-5 * values, values)
    table = pd.DataFrame({"date": pd.date_range("2022", periods=rows), "price": rng.normal(size=rows), "y": values})
    forecast = train(f"{FILE} model=ridge", data=table).predict(table).y
    assert (abs(forecast - values[-1]) <= 1.5 * np.ptp(values)).all()


def test_the_error_of_few_rows_with_unknown_targets_is_exact():
    x, y = torch.tensor([[0.1], [0.2], [3.0]]), torch.tensor([[1.0, 1], [2, 2], [30, 0]])
    mask = torch.tensor([[True, True], [True, True], [True, False]])
    moments = Moments([Rows(x, y, mask)], features=1, columns=2)
    assert moments.error(torch.tensor([[10.0, 0]]).double()) == pytest.approx((1 + 4) / 2)
    assert moments.error(torch.tensor([[10.0, 10]]).double()) == pytest.approx(0, abs=1e-9)
