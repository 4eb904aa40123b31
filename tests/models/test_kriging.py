"""Kriging against the textbook formula, and what it and the blend choose on validation."""

import numpy as np
import pandas as pd
import pytest
import torch

from tests.helpers import train, weights_of
from tsbench.models.estimators.kriging import Prior
from tsbench.models.filling.markov import Markov

RECIPE = "experiment=best_imputation dataset=file task.lookback=16 trainer.refit=false"


def ratio(run):
    return run.result["metrics"]["test"]["mse"] / run.result["baselines"]["interpolation"]["mse"]


def prior_of(run):
    return Prior(*weights_of(run.path)["estimator.prior"].tolist())


@pytest.mark.parametrize(("span", "steps", "length"), [(2, 3, 20), (4, 7, 7), (4, 7, 31), (9, 9, 9)])
def test_banded_solution_is_the_conditional_mean(span, steps, length):
    """A vector autoregression of order 1 is Markov at every span, and its covariance is known."""
    random, size = torch.Generator().manual_seed(span), 3
    lags = (torch.arange(length)[:, None] - torch.arange(length)).abs()
    mixes = torch.randn(2, size, size, generator=random).double()
    full = torch.stack([torch.kron(0.9 ** lags.double(), mix @ mix.T + torch.eye(size)) for mix in mixes])
    x = torch.randn(2, 5, length * size, generator=random)
    hidden = torch.rand(x.shape, generator=random) < torch.tensor([0, 0.1, 0.5, 0.9, 1])[:, None]

    markov = Markov(size, span, steps)
    filled = markov.condition(markov.precision(full[:, : span * size, : span * size]), x, hidden)
    for group, window in np.ndindex(2, 5):
        shown, covariance = ~hidden[group, window], full[group]
        weights = torch.linalg.solve(covariance[shown][:, shown], x[group, window, shown].double())
        torch.testing.assert_close(filled[group, window], (covariance[:, shown] @ weights).float(), atol=2e-3, rtol=0)


def test_twins_are_found_among_many_channels():
    walks = np.random.default_rng(0).normal(size=(400, 12)).cumsum(0)
    twins = pd.DataFrame(np.c_[walks, -3 * walks]).add_prefix("c")
    run = train(f"{RECIPE} model=kriging model.span=2 model.cells=8", data=twins)
    order = weights_of(run.path)["estimator.order"].view(-1, 2) % 12
    assert (order[:, 0] == order[:, 1]).all()
    assert ratio(run) < 0.5


def test_validation_chooses_how_far_to_trust_the_covariance():
    random = np.random.default_rng(0)
    a, other = random.normal(size=(2, 800)).cumsum(1)
    parting = np.r_[a[:560], a[560] + other[560:] - other[560]]  # twins in the training rows alone
    runs = [train(f"{RECIPE} model=kriging model.span=3", data=pd.DataFrame({"a": a, "b": b})) for b in (a, parting)]
    faithful, parted = map(prior_of, runs)
    assert faithful.apart == 0
    assert faithful.walk < 0.01
    assert parted.apart == 1 or parted.walk > 1


def test_validation_frees_fills_from_the_level_of_training():
    noise = np.random.default_rng(0).normal(size=800)
    tables = [pd.DataFrame({"a": noise + shift * (np.arange(800) > 555)}) for shift in (0, 8)]
    runs = [train(f"{RECIPE} model=kriging", data=table) for table in tables]
    assert [prior_of(run).level > 0 for run in runs] == [False, True]
    assert max(map(ratio, runs)) < 0.9


def test_blend_keeps_lines_where_they_are_best_and_its_choices_in_a_refit():
    random, steps = np.random.default_rng(0), np.arange(900)
    wave = np.sin(steps) + 0.05 * random.normal(size=900)
    turning = np.where(steps < 600, wave[::-1], 0.1 * random.normal(size=900).cumsum())
    run = train(f"{RECIPE} trainer.refit=true", data=pd.DataFrame({"wave": wave, "turning": turning}))
    tested, refitted = (weights_of(run.path, name) for name in ("best", "refit"))
    weights = tested["estimator.weights"]
    torch.testing.assert_close(weights.sum(0), torch.ones_like(weights[0]))
    assert weights[0, 1, 0] < 0.1 < 0.5 < weights[0, 1, 1]
    assert torch.equal(weights, refitted["estimator.weights"])
    assert not torch.equal(*(state["estimator.members.long.precision"] for state in (tested, refitted)))


@pytest.mark.parametrize("pattern", ["scattered", "blocks"])
def test_blend_is_level_with_lines_on_random_walks_with_real_gaps(pattern):
    """Lines are the best possible fill of these."""
    random = np.random.default_rng(1)
    walks = pd.DataFrame(random.normal(size=(1500, 6)).cumsum(0)).add_prefix("c").mask(random.random((1500, 6)) < 0.15)
    assert ratio(train(f"{RECIPE} task.lookback=32 task.block=6 task.pattern={pattern}", data=walks)) < 1.02
