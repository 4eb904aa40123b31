"""ets, theta and croston."""

import numpy as np
import pytest

from tsbench.history import History
from tsbench.models.estimators.croston import Croston
from tsbench.models.estimators.ets import Ets
from tsbench.models.estimators.theta import Theta
from tsbench.models.smoothing import base
from tsbench.models.smoothing.filters import Smoother, smooth
from tsbench.spec import Spec

MODELS = (Ets, Theta, Croston)
WEEK = np.array([1.0, 0.9, 0.8, 0.9, 1.3, 1.6, 0.5])


def forecast(model, series, horizon=7, cycles=(7, 364)):
    spec = Spec("future", 8, horizon, 1, 1, season=min(cycles, default=1), cycles=cycles)
    return model(spec).forecast(History.of(series, horizon))[..., 0]


def wandering_and_seasonal():
    time, noise = np.arange(96), np.random.default_rng(0).normal(size=(3, 96))
    wandering = 50 + noise[0].cumsum() + 2 * noise[1]
    return wandering, (100 + time) * (1 + 0.3 * np.sin(time * np.pi / 6)) * (1 + 0.02 * noise[2])


@pytest.mark.parametrize(
    ("model", "level", "season", "tolerance"),
    [
        (Ets, [58.56, 58.56, 58.56, 58.56], [197.45, 247.53, 147.29, 174.71], 0.011),
        (Theta, [58.8, 58.98, 59.5, 59.76], [195.04, 245.67, 147.61, 173.53], 0.035),
    ],
)
def test_near_statsforecast(model, level, season, tolerance):
    """Steps 1, 3, 9 and 12 of AutoETS and AutoTheta, from statsforecast 2.1.1."""
    wandering, seasonal = wandering_and_seasonal()
    np.testing.assert_allclose(forecast(model, [wandering], 12, ())[0, [0, 2, 8, 11]], level, rtol=0.007)
    np.testing.assert_allclose(forecast(model, [seasonal], 12, (12,))[0, [0, 2, 8, 11]], season, rtol=tolerance)


def test_one_smoother_equals_statsmodels():
    """ExponentialSmoothing of statsmodels 0.15, with a level of 0.5, a trend of 0.2 of that, and damping of 0.9."""
    ahead = smooth(wandering_and_seasonal()[0][:, None], (Smoother(0.5, 0.1, 0.9),), 12)
    np.testing.assert_allclose(ahead[[0, 2, 8, 11], 0], [58.26281, 57.88398, 57.12726, 56.89467], atol=1e-5)


def awkward_series(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        length = rng.choice([1, 2, 3, 5, 11, 15, 30, 100, 600, 1500])
        kinds = [
            rng.normal(size=length).cumsum(),
            rng.poisson(0.1, length) * 3.0,
            rng.poisson(20 * np.resize(WEEK, length)) * 1.0,
            rng.lognormal(0, 2, length),
            1e9 + rng.normal(size=length),
            1e-9 * rng.normal(size=length),
            np.resize([0, 0, 5, 0, 0, 0, 0], length) * rng.random(length),
        ]
        values = kinds[rng.integers(len(kinds))]
        values[rng.random(length) < rng.choice([0, 0.1, 0.7])] = np.nan
        gap = rng.integers(length)
        values[gap : gap + rng.choice([0, 0, 9, length // 3])] = np.nan
        if not np.isnan(values).all():
            yield values


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", MODELS)
def test_awkward_series_get_sane_forecasts_whatever_their_batch(model, monkeypatch):
    series = list(awkward_series(300))
    together = forecast(model, series)
    low, high = (np.array([bound(values) for values in series])[:, None] for bound in (np.nanmin, np.nanmax))
    spread = high - low + 1e-12 * abs(high)
    assert (abs(together - (low + high) / 2) <= 3 * spread).all()
    monkeypatch.setattr(base, "CELLS_AT_ONCE", 5000)
    assert (abs(forecast(model, series[::-1])[::-1] - together) <= 1e-4 * spread).all()
    alone = np.concatenate([forecast(model, [values]) for values in series[:40]])
    assert (abs(alone - together[:40]) <= 1e-4 * spread[:40]).all()


@pytest.mark.parametrize("model", MODELS)
def test_constant_empty_and_long_silent_series(model):
    silent = np.r_[4.0, np.full(5000, np.nan)]
    series = [np.zeros(50), np.full(900, -2.5), np.full(30, 1e9), np.array([3.0]), np.full(20, np.nan), silent]
    expected = np.array([0, -2.5, 1e9, 3, 0, 4])[:, None].repeat(7, 1)
    np.testing.assert_allclose(forecast(model, series), expected, rtol=1e-12)


@pytest.mark.parametrize("model", MODELS)
def test_each_target_is_forecast_alone_and_in_its_own_units(model):
    table = np.random.default_rng(0).poisson(3, (2, 60, 3)) * 1.0
    spec = Spec("future", 8, 7, channels=3, outputs=2, season=7)
    together = model(spec).forecast(History.of(list(table * [1, 1, 1000]), 7))
    np.testing.assert_allclose(together[..., 0], forecast(model, list(table[..., 1])))
    np.testing.assert_allclose(together[..., 1], 1000 * forecast(model, list(table[..., 2])))


@pytest.mark.parametrize("form", [np.add, np.multiply])
def test_ets_finds_the_form_of_the_season_and_its_phase_after_a_gap(form):
    time = np.arange(87)
    truth = form(10 + time, 20 * np.resize(WEEK, 87))
    past = truth[:80] + np.random.default_rng(0).normal(0, 0.1, 80)
    past[-3:] = np.nan
    np.testing.assert_allclose(forecast(Ets, [past])[0], truth[80:], rtol=0.015)


def test_ets_keeps_a_shut_day_at_zero_and_follows_a_second_cycle():
    rng = np.random.default_rng(0)
    shop = np.resize([50, 50, 50, 50, 60, 80, 0], 77)
    np.testing.assert_allclose(forecast(Ets, [rng.poisson(shop[:70])])[0], shop[70:], rtol=0.15, atol=1)
    hours = np.arange(168 * 6)
    load = (100 + 30 * np.sin(hours * 2 * np.pi / 24)) * np.where(hours % 168 >= 120, 0.7, 1)
    ahead = forecast(Ets, [load[:-168] + rng.normal(size=168 * 5)], 168, (24, 168, 8736))[0]
    assert abs(ahead - load[-168:]).mean() < 3


@pytest.mark.parametrize("model", [Ets, Theta])
def test_a_cycle_that_the_data_lacks_costs_little(model):
    noise = list(np.random.default_rng(0).normal(10, 1, (200, 36)))
    assert forecast(model, noise, 12, (12,)).std(1).mean() < 0.12  # plain monthly means would give 0.55


def test_theta_follows_a_clean_slope_and_half_of_a_noisy_one():
    line = 2.0 * np.arange(41)
    clean, noisy = forecast(Theta, [line, line + np.resize([50, -50], 41)], 3, ())
    np.testing.assert_allclose(clean, [82, 84, 86])
    np.testing.assert_allclose(np.diff(noisy), 1, atol=0.01)


@pytest.mark.parametrize("model", [Ets, Theta])
def test_three_rows_do_not_set_a_course_for_months(model):
    assert forecast(model, [np.array([3.0, 5, 7])], 90).max() <= 15


def test_one_smoother_without_memory_loss_is_the_mean_or_the_least_squares_line():
    values = np.random.default_rng(0).normal(size=30).cumsum()
    np.testing.assert_allclose(smooth(values[:, None], (Smoother(0),), 1), values.mean(), rtol=1e-5)
    line = np.polyval(np.polyfit(np.arange(30), values, 1), [30, 31])
    np.testing.assert_allclose(smooth(values[:, None], (Smoother(0, first_slope=100),), 2)[:, 0], line, rtol=1e-3)


def test_croston_is_unbiased_and_lets_go_of_a_stopped_item():
    rng = np.random.default_rng(0)
    demand = (rng.random((400, 200)) < 0.15) * rng.integers(1, 8, (400, 200))
    assert forecast(Croston, list(demand)).mean() == pytest.approx(0.15 * 4, rel=0.04)
    assert forecast(Croston, list(np.pad(demand, ((0, 0), (0, 100))))).mean() < 0.1 * 0.15 * 4
