import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import tsbench
from benchmarks.timing import prepared
from tests.helpers import SMALL_FORECAST, assert_same_weights, result_of, train, weights_of
from tsbench.learning.trainer import Trainer

pytestmark = pytest.mark.usefixtures("no_pictures")
KILLED_IN_ITS_SECOND_JOB = """
import itertools, os, signal
from tsbench.app.cli import main
from tsbench.learning.trainer import Trainer

epochs, train_epoch = itertools.count(1), Trainer.train_epoch
Trainer.train_epoch = lambda trainer: train_epoch(trainer) if next(epochs) < 4 else os.kill(os.getpid(), signal.SIGKILL)
main()
"""
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=[pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]),
]


def test_the_seed_decides_the_result():
    first, again, other = (train(f"{SMALL_FORECAST} seed={seed}") for seed in (0, 0, 1))
    assert_same_weights(first.path, again.path)
    assert first.result["metrics"] == again.result["metrics"] != other.result["metrics"]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("more", ["scheduler=noam", "trainer.average=0.9 head=quantized head.codes=8"])
def test_resuming_after_ctrl_c_gives_the_same_weights(cli, monkeypatch, more, device):
    line = f"{SMALL_FORECAST} trainer.epochs=3 plots=false trainer.device={device} {more}"
    cli(f"{line} hydra.run.dir=whole")
    step = Trainer.step

    def interrupted(trainer, *batch):
        if trainer.scheduler.last_epoch == 7:
            raise KeyboardInterrupt
        return step(trainer, *batch)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "step", interrupted)
        assert "hydra.run.dir=parts" in cli(f"{line} hydra.run.dir=parts", status=130)
    assert not Path("parts/result.json").exists()
    assert "Resuming after epoch 1" in cli(f"{line} hydra.run.dir=parts")
    assert_same_weights("whole", "parts")
    torch.testing.assert_close(*(weights_of(run, "last")["model"] for run in ("whole", "parts")), rtol=0, atol=0)


def test_a_killed_sweep_resumes_to_the_same_scores(cli):
    line = f"-m {SMALL_FORECAST} model.kernels=2 seed=0,1"
    command = [sys.executable, "-c", KILLED_IN_ITS_SECOND_JOB, *line.split(), "sweep=killed"]
    assert subprocess.run(command, timeout=240).returncode == -signal.SIGKILL
    printed = cli(f"{line} sweep=killed")
    assert "Resuming" in printed
    assert "1 done, 1 skipped, 0 failed" in printed
    cli(f"{line} sweep=whole")
    for seed in (0, 1):
        killed, whole = (next(Path().glob(f"multirun_outputs/{name}/*seed_{seed}*")) for name in ("killed", "whole"))
        assert_same_weights(killed, whole)
        assert result_of(killed)["metrics"] == result_of(whole)["metrics"]


def test_early_stopping_keeps_the_best_epoch():
    run = train(f"{SMALL_FORECAST} trainer.epochs=9 trainer.patience=2 trainer.min_delta=100")
    history = json.loads((run.path / "history.json").read_text())
    assert (run.result["epochs"], run.result["best_epoch"]) == (3, 1)
    assert run.result["metrics"]["val"]["mse"] == history[0]["val_mse"] != history[2]["val_mse"]


def test_divergence_stops_the_run_and_keeps_the_last_good_checkpoint(cli):
    line = f"{SMALL_FORECAST} trainer.epochs=3 scheduler=steps scheduler.after=[1] scheduler.rates=[1e30]"
    assert "checkpoint of epoch 1 is kept" in cli(f"{line} hydra.run.dir=run", status=1)
    assert not Path("run/result.json").exists()
    assert all(weight.isfinite().all() for weight in weights_of("run").values())


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_mixed_precision_is_near_float32_and_opens_on_a_cpu(precision, device):
    line = (
        f"{SMALL_FORECAST} dataset.rows=200 task.lookback=23 trainer.epochs=1 model.kernels=2 trainer.device={device}"
    )
    low, full = (train(f"{line} trainer.precision={name}") for name in (precision, "fp32"))
    mse = full.result["metrics"]["test"]["mse"]
    assert mse != low.result["metrics"]["test"]["mse"] == pytest.approx(mse, rel=0.3)
    assert tsbench.load(full.path, "trainer.device=cpu").evaluate()["mse"] == pytest.approx(mse, rel=1e-3)


def test_clipping_bounds_the_step():
    line = f"{SMALL_FORECAST} optimizer=sgd optimizer.lr=0.1 trainer.clip_norm=1e-6 trainer.save_every=1"
    first, second = (weights_of(run.path, f"epoch_{epoch}") for run in [train(line)] for epoch in (1, 2))
    assert 0 < max((first[key] - second[key]).abs().max() for key in first) < 1e-5


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("scheduler=halving", {0: 1e-4, 63: 1e-4, 64: 5e-5, 96: 2.5e-5}),
        ("scheduler=steps", {63: 1e-4, 64: 5e-5, 128: 1e-5}),
        ("scheduler=noam_paper model.d_model=512", {0: 3.494e-3 / 160, 159: 3.494e-3, 639: 3.494e-3 / 2}),
        ("scheduler=cosine", {320: 5e-5}),
    ],
)
def test_schedules(choice, expected):
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], 1e-4)
    scheduler, rates = prepared(choice).make("scheduler")(optimizer, 32, 20), []
    for _ in range(640):
        rates.append(scheduler.get_last_lr()[0])
        optimizer.step()
        scheduler.step()
    assert {step: rates[step] for step in expected} == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    "line",
    [
        SMALL_FORECAST,
        f"{SMALL_FORECAST} model=transformer head=gaussian dataset.rows=150 task.horizon=4 trainer.epochs=1",
        "task=imputation dataset.rows=400 model=kriging",
    ],
)
def test_the_evaluation_batch_size_changes_no_prediction(line):
    one, many = (train(f"{line} trainer.eval_batch_size={size}") for size in (7, 512))
    np.testing.assert_allclose(np.load(one.path / "pred.npy"), np.load(many.path / "pred.npy"), atol=1e-4)
    assert one.result["metrics"]["test"] == pytest.approx(many.result["metrics"]["test"], rel=1e-4)


@pytest.mark.parametrize(
    ("overrides", "form"),
    [
        ("optimizer=adam", {"fused": True}),
        ("optimizer=radam", {"fused": True}),
        ("optimizer._target_=torch.optim.NAdam", {"foreach": True}),
        ("optimizer._target_=torch.optim.NAdam +optimizer.foreach=false", {"foreach": False}),
        ("optimizer=adam +optimizer.foreach=true", {"foreach": True, "fused": None}),
    ],
)
def test_an_optimizer_takes_its_fastest_form_unless_the_config_names_one(overrides, form):
    parts = prepared(f"{SMALL_FORECAST} {overrides}")
    assert form.items() <= parts.trainer(parts.predictor(parts.spec)).optimizer.defaults.items()
