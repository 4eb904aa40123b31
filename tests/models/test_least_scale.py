"""Forecasters on series so short that they learn a jump by heart."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import train, weights_of

BRIEF = "task=forecast task.horizon=12 trainer.epochs=1"

MONTH = np.arange(36)


def monthly(values):
    noise = np.random.default_rng(0).normal(size=len(values))
    return pd.DataFrame({"ds": pd.date_range("2022", periods=len(values), freq="MS"), "y": 100 + values + noise})


@pytest.mark.parametrize("model", ["nbeats model.d_model=128 model.blocks=2 optimizer.lr=3e-3", "mlp", "ridge"])
def test_a_first_december_explodes_no_backtest(model):
    table = monthly(MONTH % 12 + 130 * (MONTH % 12 == 11))
    run = train(f"{BRIEF} model={model} trainer.refit=false", data=table)
    assert run.result["metrics"]["test"]["mae_original"] < 1.5 * np.ptp(table.y)


def test_a_jump_in_the_last_rows_explodes_no_forecast():
    table = monthly(100 * (MONTH >= 33))
    assert train(f"{BRIEF} model=mlp trainer.min_epoch_steps=80", data=table).predict(table).y.between(50, 350).all()


def test_many_series_of_which_a_few_jump_keep_their_windows_scale():
    shops = [monthly(100 * (MONTH >= 10) * (shop % 5 == 0)).assign(shop=f"s{shop}") for shop in range(50)]
    train(f"{BRIEF} model=mlp trainer.refit=false hydra.run.dir=run", data=pd.concat(shops))
    assert weights_of("run")["least_scale"] == 0
