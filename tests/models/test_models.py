"""Every model with every task and head that it supports."""

import copy
import io
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from scipy import stats
from scipy.io import savemat

import tsbench
from benchmarks.timing import prepared
from tests.helpers import SMALL_FORECAST, TASKS, train, weights_of
from tsbench.app.config.catalogue import conf_folder, options
from tsbench.app.config.schema import build
from tsbench.data.calendar import features_for, time_features
from tsbench.data.steps import Step
from tsbench.models.assemble import assemble
from tsbench.models.heads.base import Output, stratified_uniform
from tsbench.models.heads.gaussian import GaussianHead
from tsbench.models.predictor import Network
from tsbench.spec import Fitting, Spec

FORECASTS = {"long_term_forecast", "short_term_forecast", "trajectory"}
ONLY = dict.fromkeys(["last_value", "seasonal_naive", "constant_velocity", "ridge", "ridge_mlp", "nbeats"], FORECASTS)
ONLY |= {name: {"anomaly_detection"} for name in ("pca", "nearest", "best_of")}
ONLY |= {
    "naive2": {"long_term_forecast", "short_term_forecast"},
    "mean": {"imputation", "anomaly_detection"},
    "chronos": set(),
}
ONLY |= dict.fromkeys(["ets", "theta", "croston"], FORECASTS - {"trajectory"})
ONLY |= {"trees": FORECASTS - {"trajectory"}}
ONLY |= {"novelty": set()}  # it scores rows, and has no output for a head
ONLY |= {"auto": set()}  # its candidates are composed by Hydra, so it is tested through whole runs
ONLY |= {
    "interpolation": {"imputation"},
    "kriging": {"imputation"},
    "blend": {"imputation"},
    "committee": {"classification"},
    "rocket": {"classification"},
    "majority": {"classification"},
}
SIZES = {
    "d_model": 8,
    "d_ff": 8,
    "layers": 1,
    "heads": 2,
    "codes": 8,
    "count": 3,
    "features": 500,
    "patches": 64,
}
PROBLEMS = {
    "long_term_forecast": "task.lookback=24 task.horizon=5 task.features=MS",
    "imputation": "task.lookback=19",
    "anomaly_detection": "task.lookback=19",
    "trajectory": "task.neighbours=2",
}


@cache
def problem(task):
    return prepared(f"task={task} dataset.rows=300 {PROBLEMS.get(task, '')}")


def small(group, name, spec):
    node = yaml.safe_load((conf_folder() / group / f"{name}.yaml").read_text())
    return build({key: SIZES.get(key, value) for key, value in node.items() if key != "position"}, group)(spec)


@pytest.mark.parametrize(
    ("model", "task"), [(m, t) for m in options("model") for t in TASKS if t in ONLY.get(m, TASKS)]
)
def test_model_with_every_head(model, task):
    spec, samples = problem(task).spec, problem(task).samples
    batch, history = samples["test"].batch(torch.arange(4)), problem(task).problem.lesson.history
    for head in ["categorical"] if spec.classes else ["point", "gaussian", "quantized", "hypotheses"]:
        torch.manual_seed(0)
        try:
            predictor, reloaded = (assemble(small("model", model, spec), small("head", head, spec)) for _ in range(2))
        except tsbench.UserError:
            assert head in ("quantized", "hypotheses")
            assert not list(small("model", model, spec).parameters())
            continue
        with torch.no_grad():
            predictor.eval().fit(Fitting(samples["train"], samples["val"], lambda _: 0.0, history))
        if isinstance(predictor, Network):
            predictor.train()(batch).backward()
            assert all(weight.grad is not None and weight.grad.isfinite().all() for weight in predictor.parameters())
        file = io.BytesIO()
        torch.save(predictor.state_dict(), file)
        reloaded.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
        with torch.no_grad():
            prediction, _ = predictor.eval().predict_with_loss(batch, 2)
            blind, _ = reloaded.eval().predict_with_loss(batch._replace(target=torch.zeros_like(batch.target)), 2)
            alone = predictor.predict(samples["test"].batch(torch.tensor([2])).inputs)
            unseen = batch.inputs._replace(values=0 * batch.inputs.values, observed=batch.inputs.observed & False)
            assert predictor.predict(unseen).point.isfinite().all()
        assert prediction.point.shape == (4, spec.horizon, spec.classes or spec.outputs)
        assert (prediction.samples is not None) == predictor.head.probabilistic
        torch.testing.assert_close(blind, prediction, rtol=0, atol=0)
        torch.testing.assert_close(alone.point[0], prediction.point[2], rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    ("task", "model", "head"),
    [
        *(("long_term_forecast", model, "point") for model in ("patchtst", "itransformer", "timexer", "ridge_mlp")),
        ("short_term_forecast", "nbeats", "gaussian"),
        ("imputation", "dlinear", "quantized"),
        ("anomaly_detection", "timemixer", "point"),
        ("classification", "transformer", "categorical"),
        ("trajectory", "transformer", "quantized"),
        ("trajectory", "mlp", "hypotheses"),
    ],
)
def test_a_step_reads_nothing_back_from_its_device(task, model, head):
    """The meta device has no values to read, and refuses to mix with tensors left on the CPU."""
    spec, samples = problem(task).spec, copy.deepcopy(problem(task).samples["train"]).to(torch.device("meta"))
    predictor = assemble(small("model", model, spec), small("head", head, spec)).to("meta")
    predictor(samples.batch(torch.arange(4, device="meta"))).backward()
    assert all(weight.grad.is_meta for weight in predictor.parameters())


def test_trust_moves_a_forecast_towards_the_ridge_and_keeps_its_spread():
    task = problem("long_term_forecast")
    model = assemble(small("model", "ridge_mlp", task.spec), small("head", "gaussian", task.spec)).eval()
    torch.nn.init.normal_(model.readout.linear.weight, std=0.3)
    inputs = task.samples["test"].batch(torch.arange(4)).inputs
    kept, ridge = model.predict(inputs, 5), model.backbone.ridge(inputs)[..., -1:]
    model.backbone.trust = 1
    whole = model.predict(inputs, 5)
    torch.testing.assert_close(kept.point, ridge.lerp(whole.point, 0.7))
    torch.testing.assert_close(kept.samples - kept.point[:, None], whole.samples - whole.point[:, None])


def test_no_model_head_or_trainer_names_a_task():
    files = [path for part in ("models", "learning") for path in (Path(tsbench.__file__).parent / part).rglob("*.py")]
    assert len(files) > 30
    assert not [path for path in files if re.search(rf"tsbench\.tasks|[\"']({'|'.join(TASKS)})[\"']", path.read_text())]


def test_the_four_positional_encodings_differ():
    line = "task=trajectory dataset.rows=200 model.layers=1 positional_encoding="
    shared, outputs = prepared(f"{line}none"), []
    weights, inputs = (
        shared.predictor(shared.spec).state_dict(),
        shared.samples["test"].batch(torch.arange(4)).inputs,
    )
    for name in options("positional_encoding"):
        model = prepared(line + name).predictor(shared.spec).eval()
        model.load_state_dict(weights, strict=False)
        outputs.append(model.predict(inputs).point.flatten())
    assert torch.pdist(torch.stack(outputs)).min() > 0.01


@pytest.mark.parametrize(("kind", "parameters"), [("fixed", 0), ("learned", (13 + 32 + 7 + 24) * 8), ("timeF", 4 * 8)])
def test_time_embeddings(kind, parameters):
    plain, dated = (
        train(f"{SMALL_FORECAST} trainer.epochs=1 model.time_embedding={name}").result for name in ("none", kind)
    )
    assert dated["parameters"] - plain["parameters"] == parameters
    assert dated["metrics"] != plain["metrics"]


def test_time_features_equal_the_reference():
    features = time_features(pd.DatetimeIndex(["2016-07-01"]), features_for(Step(1, "h")))
    np.testing.assert_allclose(features[0], [-0.5, 0.16667, -0.5, -0.00137], atol=1e-5)


def test_the_bivariate_gaussian_agrees_with_scipy_and_stays_finite():
    spec = Spec("future", 1, 1, 2, 2, joint=True)
    head, parameters = GaussianHead(spec), torch.tensor([0.3, -1.0, 0.2, -0.5, 0.9]).view(1, 1, 1, 5)
    output, target = (
        Output(parameters, torch.ones(1, 1, 2), torch.full((1, 1, 2), 2.0)),
        torch.tensor([[[2.0, -0.5]]]),
    )
    draws = output.restore(head.sample(parameters, stratified_uniform(100_000, spec)))[:, 0, 0].numpy()
    expected = -stats.multivariate_normal(draws.mean(0), np.cov(draws.T)).logpdf(target.flatten())
    assert head.loss(output, target, target.isfinite()) == pytest.approx(expected, abs=0.01)
    assert head.loss(output._replace(parameters=parameters * 1e6), target, target.isfinite()).isfinite()


def test_intervals_are_calibrated_where_the_noise_is_gaussian():
    scores = train("model=ridge head=gaussian dataset.rows=9000 task.lookback=336 task.horizon=4").result["metrics"][
        "test"
    ]
    assert scores["coverage_90"] == pytest.approx(0.9, abs=0.02)
    assert scores["crps"] == pytest.approx(scores["rmse"] / np.sqrt(np.pi), rel=0.03)


def test_a_codebook_is_read_from_a_mat_file():
    centroids = np.random.default_rng(0).normal(size=(12, 2)).astype(np.float32)
    savemat("clusters.mat", {"centroids": centroids})
    line = "task=trajectory dataset.rows=200 trainer.epochs=1 model.layers=1 head=quantized head.path=clusters.mat"
    np.testing.assert_array_equal(weights_of(train(f"{line} head.codes=12").path)["head.codebook"], centroids)
    with pytest.raises(tsbench.UserError, match=r"shape \(12, 2\)"):
        train(line)


def test_kriging_groups_many_channels():
    result = train("task=imputation model=kriging dataset.channels=25 dataset.rows=900 task.lookback=48").result
    assert result["metrics"]["test"]["mse"] < 0.9 * result["baselines"]["interpolation"]["mse"]


@pytest.mark.skipif(not find_spec("chronos"), reason="the chronos extra is not installed")
def test_chronos_forecasts_without_training():
    result = train("model=chronos model.weights=amazon/chronos-bolt-tiny dataset.rows=500 task.horizon=12").result
    assert result["metrics"]["test"]["mse"] < 0.5 * result["baselines"]["last_value"]["mse"]
