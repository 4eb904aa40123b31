"""The ridge solver against scikit-learn, and the committee through whole runs."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import tsbench
from tests.helpers import sample_file, train, weights_of
from tsbench.models.layers import landmark_ridge

RECIPE = "experiment=best_classification dataset=file"


def table_of(values, labels):
    case, step = np.indices(values.shape).reshape(2, -1)
    return pd.DataFrame({"case": case, "t": step, "v": values.ravel(), "label": labels[case]})


@pytest.mark.parametrize(("features", "rank", "block"), [(90, 90, 60), (12, 12, 25), (90, 10, 25)])
def test_solver_is_ridge_regression_on_all_cases(monkeypatch, features, rank, block):
    """One block; several blocks of few features; and several whose features the landmarks span."""
    monkeypatch.setattr(landmark_ridge, "PENALTIES", [0.5])
    random = np.random.default_rng(0)
    x, y = random.normal(size=(60, rank)) @ random.normal(size=(rank, features)), random.normal(size=(60, 2))
    blocks = zip(*(torch.tensor(part).float().split(block) for part in (x, y)), strict=True)
    solution = landmark_ridge.solve(blocks, damping=0)

    scaled, ridge = (x - x[:block].mean(0)) / x[:block].std(0) / features**0.5, Ridge(0.5)
    fitted = torch.tensor(x).float() @ solution.weight + solution.bias
    np.testing.assert_allclose(fitted, ridge.fit(scaled, y).predict(scaled), atol=5e-3)
    np.testing.assert_allclose(
        solution.held_out, cross_val_predict(ridge, scaled, y, cv=LeaveOneOut())[:block], atol=5e-3
    )


def test_the_member_that_sees_the_difference_gets_the_weight():
    """The class is one step less the sum of eight others."""
    random, labels = np.random.default_rng(0), np.arange(100) % 2
    values = random.normal(size=(100, 16))
    values[:, 3] = values[:, 8:].sum(1) + 2 * labels - 1
    run = train(RECIPE, data=table_of(values, labels))
    weights = dict(zip(run.config["model"]["members"], weights_of(run.path)["estimator.weights"], strict=True))
    assert weights["stepwise"] > 0.9
    assert run.result["metrics"]["test"]["accuracy"] >= 0.9
    assert (run.predict(table_of(values, labels)).label.astype(int) == labels).mean() > 0.95


def test_validation_by_leaving_out_does_not_reward_memory():
    random = np.random.default_rng(0)
    run = train(f"{RECIPE} trainer.refit=false", data=table_of(random.normal(size=(100, 20)), np.arange(100) % 2))
    assert run.result["metrics"]["val"]["accuracy"] < 0.7


def test_cases_beyond_the_landmarks_are_learned_from(monkeypatch):
    monkeypatch.setattr("tsbench.models.estimators.feature_ridge.LANDMARKS", 24)
    random, labels = np.random.default_rng(0), np.arange(600) % 2
    values = random.normal(size=(600, 8)) + 0.8 * labels[:, None]  # at best 87 % can be told apart
    run = train(f"{RECIPE} trainer.refit=false", data=table_of(values, labels))
    assert run.result["metrics"]["test"]["accuracy"] > 0.82


@pytest.mark.parametrize("steps", [2, 5])
def test_very_short_cases(steps):
    labels = np.arange(20) % 2
    values = np.random.default_rng(0).normal(size=(20, steps)) + 9 * labels[:, None]
    assert (
        train(f"{RECIPE} trainer.refit=false", data=table_of(values, labels)).result["metrics"]["test"]["accuracy"] == 1
    )


def test_other_models_need_validation_cases():
    with pytest.raises(tsbench.UserError, match="val_fraction above 0"):
        train("task=classification model=majority task.val_fraction=0", data=sample_file("classification")[0])
