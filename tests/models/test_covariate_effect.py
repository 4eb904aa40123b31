"""The linear effect of covariates, which needs no gradient steps."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import train


@pytest.mark.parametrize("model", ["ridge", "mlp trainer.epochs=1 trainer.min_epoch_steps=1"])
def test_a_promotion_has_its_own_effect_on_each_kind_of_item(model):
    rng, items, days = np.random.default_rng(0), 6, 90
    table = pd.DataFrame({"item": np.repeat([f"i{item}" for item in range(items)], days)})
    table["ds"] = np.tile(pd.date_range("2023", periods=days), items)
    table["kind"] = np.repeat(["promoted", "rival"] * (items // 2), days)
    table["promo"] = (rng.random(len(table)) < 0.25).astype(int)
    expected = 100 + table.promo * np.where(table.kind == "promoted", 50, -30)
    ahead = table.groupby("item").cumcount(ascending=False) < 7
    table["y"] = (expected + rng.normal(size=len(table))).mask(ahead)
    forecast = train(f"task=forecast task.horizon=7 model={model}", data=table).predict(table)
    np.testing.assert_allclose(forecast.y, expected[ahead], atol=8)
