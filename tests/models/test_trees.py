from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.ensemble import HistGradientBoostingRegressor

from tests.retail import retail_sales
from tsbench.history import History
from tsbench.models.boosting.forest import MAX_DEPTH, Forest
from tsbench.models.estimators.trees import Trees
from tsbench.spec import Covariate, Spec

HORIZON = 7
DAILY = Spec("future", 14, HORIZON, 1, 1, season=7, cycles=(7, 364), loss="mae")


def fitted(spec, history, rounds=25, max_rows=4000):
    torch.manual_seed(0)
    model = Trees(spec, rounds, leaves=8, max_rows=max_rows)
    model.learn(history)
    return model


def test_the_forest_gives_scikit_learns_predictions():
    random = np.random.default_rng(0)
    rows = np.column_stack([random.normal(size=(2000, 3)), random.integers(0, 4, 2000)]).astype(np.float32)
    rows[:, 2] = 1 + np.float32(2**-23) * random.integers(0, 5, 2000)  # thresholds fall between adjacent floats
    targets = 5 + np.sin(rows[:, 0]) * rows[:, 3] + (rows[:, 2] - 1) * 2**23
    booster = HistGradientBoostingRegressor(max_iter=20, max_depth=MAX_DEPTH).fit(rows, targets)
    forest = Forest()
    forest.adopt(booster)
    assert forest.predict(rows) == pytest.approx(booster.predict(rows), abs=1e-5)


def test_a_saved_model_forecasts_each_window_as_it_would_alone(tmp_path):
    random = np.random.default_rng(0)
    history = History.of([random.poisson(4, (length, 3)) for length in random.integers(1, 150, 30)], HORIZON)
    spec = replace(DAILY, channels=3, outputs=2)
    model, loaded = fitted(spec, history), Trees(spec)
    torch.save(model.state_dict(), tmp_path / "trees.pt")
    loaded.load_state_dict(torch.load(tmp_path / "trees.pt", weights_only=True))
    alone = np.concatenate([loaded.forecast(history.take(np.array([window]))) for window in range(6)])
    assert alone == pytest.approx(model.forecast(history)[:6])
    assert alone != pytest.approx(Trees(spec).forecast(history)[:6])


@pytest.mark.parametrize("loss", ["mae", "mse"])
@pytest.mark.parametrize("together", [True, False])
def test_odd_series_get_sane_forecasts(loss, together):
    noise = np.random.default_rng(0).normal(size=60)
    cases = [  # a series, and the bounds of its forecast
        ([40.0], 40, 40),
        (np.zeros(60), 0, 0),
        (np.full(60, 42.0), 42, 42),
        ([1.0, 100.0], 1, 400),
        (1e9 + noise, 1e9 - 3, 1e9 + 3),
        (1e-9 * (10 + noise), 7e-9, 13e-9),
        (noise - 50, -53, -47),
        (np.where(np.arange(60) % 3, np.nan, 10 + noise), 7, 13),
        ([5.0, 6.0, *[np.nan] * 200], 6, 6),
        ([np.nan] * 3, 0, 0),
    ]
    for group in [cases] if together else [[case] for case in cases]:
        history = History.of([np.array(series) for series, _, _ in group], HORIZON)
        forecasts = fitted(replace(DAILY, loss=loss), history, rounds=5).forecast(history)
        for forecast, (_, low, high) in zip(forecasts, group, strict=True):
            assert low <= forecast.min() and forecast.max() <= high


def test_three_years_of_months_keep_their_growth_and_december():
    months = np.arange(48)
    truth = 1000 * 1.01**months * np.where(months % 12 == 11, 2.2, 1)
    history = History.of([truth[:36] * np.random.default_rng(0).normal(1, 0.02, 36)], 12)
    forecast = fitted(replace(DAILY, horizon=12, season=12, cycles=(12,)), history).forecast(history)
    assert np.abs(forecast[0, :, 0] / truth[36:] - 1).mean() < 0.06


def test_a_known_covariate_is_used():
    random = np.random.default_rng(0)
    price = random.normal(size=(200 + HORIZON, 1))
    sales = 100 - 10 * price[:, 0] + random.normal(size=len(price))
    history = History.of([sales[:200]], HORIZON, [price])
    forecast = fitted(replace(DAILY, known=(Covariate("price"),)), history).forecast(history)
    assert np.abs(forecast[0, :, 0] - sales[200:]).mean() < 2  # 8 without it


def test_a_past_covariate_is_used_as_far_as_it_leads():
    random = np.random.default_rng(0)
    orders = random.normal(size=(10, 305))
    tables = np.stack([orders[:, 5:], 50 + 10 * orders[:, :-5]], -1)
    history = History.of(list(tables[:, :-HORIZON]), HORIZON)
    forecast = fitted(replace(DAILY, channels=2), history).forecast(history)
    errors = np.abs(forecast[..., 0] - tables[:, -HORIZON:, 1])
    assert errors[:, :5].mean() < 3
    assert errors[:, 5:].mean() > 5


def test_a_static_covariate_tells_how_a_new_series_will_go():
    random = np.random.default_rng(0)
    kinds = np.arange(200) % 2
    series = 100 + random.normal(size=(200, 12))
    series[:, 8:] += np.where(kinds, 4, -4)[:, None]
    spec = Spec("future", 4, 2, 1, 1, static=(Covariate("kind", categories=2),), loss="mae")
    history = History.of(list(series), 2, static=kinds[:, None].astype(float))
    forecast = fitted(spec, history, rounds=60).forecast(history.earlier(4))
    assert forecast[kinds == 1].mean() - forecast[kinds == 0].mean() > 3


def test_means_of_slow_sellers_add_up_and_their_medians_are_zero():
    items = [item for _, item in retail_sales().groupby("item")]
    sales, promos = [item["sales"][:-HORIZON] for item in items], [item[["promo"]].astype(float) for item in items]
    history = History.of(sales, HORIZON, promos)
    rates, promoted = (np.stack([item[column][-HORIZON:] for item in items]) for column in ("rate", "promo"))
    spec = replace(DAILY, known=(Covariate("promo"),))
    means = fitted(replace(spec, loss="mse"), history, max_rows=12_000).forecast(history)[..., 0]
    assert means.sum() == pytest.approx(rates.sum(), rel=0.1)
    assert means[promoted == 1].sum() == pytest.approx(rates[promoted == 1].sum(), rel=0.15)
    assert fitted(spec, history).forecast(history)[..., 0][rates < 0.2].mean() < 0.03
