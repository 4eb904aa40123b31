"""Chronos beside its own library. Chronos-2's plumbing is tested on a tiny network with random weights."""

from importlib.util import find_spec

import numpy as np
import pytest
import torch

from tsbench.errors import UserError
from tsbench.history import History
from tsbench.models.estimators.chronos import Chronos
from tsbench.spec import Covariate, Inputs, Spec

pytestmark = pytest.mark.skipif(not find_spec("chronos"), reason="the chronos extra is not installed")
BOLT, HORIZON = "amazon/chronos-bolt-tiny", 5


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    from chronos.chronos2.config import Chronos2CoreConfig
    from chronos.chronos2.model import Chronos2Model

    patches = {"input_patch_size": 16, "input_patch_stride": 16, "output_patch_size": 16}
    forecasting = patches | {
        "context_length": 256,
        "use_reg_token": True,
        "quantiles": (np.arange(1, 10) / 10).tolist(),
    }
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "initializer_factor": 1.0}
    config = Chronos2CoreConfig(**sizes, chronos_config=forecasting, chronos_pipeline_class="Chronos2Pipeline")
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("weights")
    Chronos2Model(config).save_pretrained(folder)
    return str(folder)


def library_median(weights, task):
    from chronos import BaseChronosPipeline

    quantiles, _ = BaseChronosPipeline.from_pretrained(weights).predict_quantiles([task], HORIZON, [0.5])
    return quantiles[0].flatten().numpy()


def test_bolt_reads_the_context_of_its_target_alone():
    table = np.random.default_rng(0).normal(50, 5, (300, 2))
    model = Chronos(Spec("future", 8, HORIZON, channels=2, outputs=1), BOLT, context=200)
    expected = library_median(BOLT, torch.tensor(table[-200:, 1]))
    np.testing.assert_allclose(model.forecast(History.of([table], HORIZON))[0, :, 0], expected, rtol=1e-4)
    assert model.reads == ("history",)


def test_chronos_2_gets_past_numeric_and_categorical_covariates_but_no_calendar(second):
    rng = np.random.default_rng(0)
    table, price, offer = rng.normal(50, 5, (60, 2)), rng.normal(3, 1, 65), rng.integers(3, size=65)
    known = (Covariate("price"), Covariate("offer", 3), Covariate("day_of_week", calendar=True, period=7))
    model = Chronos(Spec("future", 8, HORIZON, channels=2, outputs=1, known=known), second, context=200)
    history = History.of([table], HORIZON, [np.column_stack([price, offer, np.arange(65) % 7])])
    names = np.array(["none", "small", "large"])[offer]
    task = {
        "target": table[:, 1],
        "past_covariates": {"visits": table[:, 0], "price": price[:60], "offer": names[:60]},
        "future_covariates": {"price": price[60:], "offer": names[60:]},
    }
    expected = library_median(second, task)
    np.testing.assert_allclose(model.forecast(history)[0, :, 0], expected, rtol=1e-4)
    assert not np.allclose(expected, library_median(second, {"target": table[:, 1]}), rtol=1e-2)
    assert model.reads == ("history", "past", "known")


@pytest.mark.parametrize("generation", ["bolt", "second"])
def test_awkward_series_whatever_their_batch(generation, second):
    wave = np.random.default_rng(0).normal(size=(90, 2))
    wave[20:30] = np.nan
    silent = np.pad([[4.0, 5.0]], ((0, 150), (0, 0)), constant_values=np.nan)
    series = [wave, 1e9 + wave, wave[:40], np.full((9, 2), 7.0), np.full((3, 2), np.nan), silent]
    model = Chronos(Spec("future", 8, HORIZON, 2, 2), BOLT if generation == "bolt" else second, context=100)
    random_state = torch.get_rng_state()
    together = model.forecast(History.of(series, HORIZON))
    assert torch.equal(torch.get_rng_state(), random_state)
    np.testing.assert_allclose(together[1] - 1e9, together[0], atol=1e-3)
    np.testing.assert_allclose(model.forecast(History.of([wave[:40]], HORIZON))[0], together[2], atol=1e-3)
    np.testing.assert_array_equal(together[3:, -1], [[7, 7], [0, 0], [4, 5]])


def test_a_path_is_forecast_from_its_window():
    path = torch.randn(1, 8, 2, generator=torch.Generator().manual_seed(0))
    model = Chronos(Spec("future", 8, HORIZON, 2, 2, joint=True), BOLT)
    forecast = model(Inputs(path, torch.ones_like(path, dtype=torch.bool)))
    np.testing.assert_allclose(forecast[0, :, 1], library_median(BOLT, path[0, :, 1]), atol=1e-4)


def test_a_folder_without_weights_is_refused(tmp_path):
    with pytest.raises(UserError, match="cannot be loaded"):
        Chronos(Spec("future", 8, HORIZON, 1, 1), str(tmp_path))
