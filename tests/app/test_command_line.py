import subprocess
import sys
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

from tests.helpers import SMALL_FORECAST, process, result_of
from tsbench.app.config.catalogue import GROUPS, options
from tsbench.app.config.composition import compose, to_settings
from tsbench.app.config.schema import check


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("trainer.epoch=1", "trainer.epochs"),
        ("+trainer.epoch=1", "trainer.epochs"),
        ("+model.d_modle=4", "model.d_model"),
        ("+sed=1", "'seed'"),
        ("horizon=3", "task.horizon"),
        ("modle=timesnet", "'model'"),
        ("model=timsnet", "'timesnet'"),
        ("task=imputaton", "'imputation'"),
        ("experiment=timesnet_eth1", "'timesnet_etth1'"),
        ("evalute somewhere", "'evaluate'"),
        ("protocol=publishd", "'published'"),
        ("trainer.device=cpuu", "'cpu'"),
        ("task=trajectory dataset=eth_ucy dataset.scene=zara", "'zara"),
        ("task.horizon=0", "greater than 0"),
        ("task.train_fraction=50", "less than or equal to 1"),
        ("optimizer.lr=fast", "optimizer.lr=fast"),
        ("optimizer.lr=-1", "learning rate"),
        ("seed=0,1", "Add -m"),
        ("model=rocket", "cannot predict a future"),
        ("task=classification head=gaussian", "cannot predict a label"),
        ("model=ridge head=quantized", "head=gaussian"),
        ("model=dlinear positional_encoding=learned", "no positional encoding"),
        ("task=trajectory dataset=etth1", "needs trajectories"),
        ("model.d_model=100000", "the limit is 1,000,000,000"),
        ("dataset=file", "dataset.path"),
        ("evaluate nowhere", "not a run folder"),
        ("report nowhere", "no folder"),
    ],
)
def test_a_mistake_gets_a_sentence(cli, line, advice):
    assert advice in cli(line, status=1)


def test_the_real_command_shows_no_traceback():
    done = process("model=timsnet", check=False)
    assert (done.returncode, done.stderr) == (
        1,
        "tsbench: There is no model 'timsnet'. Did you mean 'timesnet'?\n",
    )


@pytest.mark.parametrize(("word", "expected"), [("--help", "tsbench predict"), ("list", "timesnet_etth1")])
def test_help_and_list_import_nothing_heavy(word, expected):
    script = f"import sys, tsbench.app.cli as c; c.dispatch(['{word}'])\n"
    script += "assert not {'torch', 'hydra', 'pandas'} & set(sys.modules)"
    assert expected in subprocess.check_output([sys.executable, "-c", script], text=True)


@pytest.mark.parametrize("groups", [["experiment"], [group for group in GROUPS if group != "experiment"]])
def test_every_option_composes_and_is_described(groups):
    assert all(description for group in groups for description in options(group).values())
    for together in zip_longest(*map(options, groups)):
        chosen = {group: option for group, option in zip(groups, together, strict=True) if option}
        config = compose([f"{group}={option}" for group, option in chosen.items()])
        assert chosen.items() <= check(to_settings(config, config.hydra.runtime.choices))["choices"].items()


def test_a_run_leaves_what_it_promises_and_evaluates_again(cli, request):
    printed = cli(f"{SMALL_FORECAST} hydra.run.dir=run trainer.save_every=1")
    assert all(word in printed for word in ("made-up data", "last_value", "seasonal_naive"))
    result = result_of("run")
    assert result["windows"] == {"train": 319, "val": 43, "test": 93}
    predicted, true, metrics = (np.load(f"run/{name}.npy") for name in ("pred", "true", "metrics"))
    assert predicted.shape == true.shape == (93, 8, 3)
    scores = result["metrics"]["test"]
    assert np.square(predicted - true).mean() == pytest.approx(scores["mse"], rel=1e-5)
    assert metrics.tolist() == [scores["mae"], scores["mse"], scores["rmse"], scores["mape"] / 100, scores["mspe"]]
    assert {path.name for path in Path("run/plots").iterdir()} == {"predictions.png", "learning_curves.png"}
    assert f"{scores['mse']:.4f}" in cli("evaluate run trainer.eval_batch_size=5")
    assert Path("run/evaluation/best/plots/predictions.png").exists()
    request.getfixturevalue("no_pictures")
    assert f"{scores['mse']:.4f}" not in cli(f"evaluate run --epoch {3 - result['best_epoch']}")
    assert "save_every" in cli("evaluate run --epoch 9", status=1)
    assert result_of("run") == result


def test_runs_never_overwrite_each_other(cli):
    for _ in range(2):
        cli("model=last_value plots=false")
    assert len(list(Path("outputs").glob("*/result.json"))) == 2
    cli("model=last_value plots=false hydra.run.dir=run")
    assert "Finished earlier" in cli("model=last_value plots=false hydra.run.dir=run")
    assert "different config" in cli("model=last_value seed=1 hydra.run.dir=run", status=1)
    Path("mine").mkdir()
    Path("mine/config.yaml").write_text("precious")
    assert "already holds" in cli("model=last_value hydra.run.dir=mine", status=1)
    assert Path("mine/config.yaml").read_text() == "precious"


def test_loading_a_run_executes_nothing_foreign(cli, monkeypatch):
    cli("model=last_value plots=false hydra.run.dir=run")
    path = Path("run/config.yaml")
    config = yaml.safe_load(path.read_text())
    path.write_text(
        yaml.safe_dump(config | {"logger": {"_target_": config["logger"]["_target_"], "x": {"_target_": "os.mkdir"}}})
    )
    assert "--trust" in cli("evaluate run", status=1)
    monkeypatch.setenv("SECRET", "hunter2")
    path.write_text(yaml.safe_dump(config | {"task": config["task"] | {"loss": "${oc.env:SECRET}"}}))
    assert "hunter2" not in cli("evaluate run", status=1)
    path.write_text(yaml.safe_dump(config))
    torch.save({"weights": Path("an object")}, "run/checkpoints/best.pt")
    assert "no tsbench checkpoint" in cli("evaluate run", status=1)
