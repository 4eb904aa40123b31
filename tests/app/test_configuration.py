from functools import partial

import pytest

from tsbench.app.config.catalogue import options
from tsbench.app.config.composition import compose
from tsbench.app.config.schema import build
from tsbench.app.config.tuning import MATCHED, rules


@pytest.mark.parametrize(
    ("line", "group", "key", "value"),
    [
        ("dataset=ettm1", "model", "d_model", 64),
        ("dataset=ettm1 task=imputation", "model", "d_model", 16),
        ("dataset=ettm1 model.d_model=5", "model", "d_model", 5),
        ("dataset=file model=timemixer", "optimizer", "lr", 1e-2),
        ("experiment=timesnet_uea", "model", "top_k", 3),
        ("experiment=transformer_zara1", "model", "heads", 8),
        ("experiment=transformer_zara1 model=mlp", "model", "heads", None),
        ("experiment=timesnet_msl dataset=smd", "trainer", "epochs", 1),
    ],
)
def test_tuned_values_yield_to_the_experiment_and_the_command_line(line, group, key, value):
    assert compose(line.split())[group].get(key) == value


def test_every_rule_names_real_options():
    for rule in rules():
        for group, wanted in rule["when"].items():
            assert group in MATCHED
            assert set(wanted if isinstance(wanted, list) else [wanted]) <= {*options(group), "forecast"}


def test_a_run_says_which_tuned_values_it_uses(cli):
    printed = cli("model=dlinear dataset.rows=300 task.horizon=4 trainer.epochs=1 plots=false")
    assert "Tuned for this combination: optimizer.lr=0.003\n" in printed


@pytest.mark.parametrize("models", ["dlinear,ridge", "ridge,dlinear"])
def test_a_key_that_one_swept_model_lacks_names_that_model(cli, models):
    printed = cli(f"-m model={models} model.moving_average=5", status=1)
    assert "model=ridge has no key model.moving_average, though model=dlinear has" in printed


def blend(candidates: dict[str, partial]):
    pass


def candidate(width: int):
    return width


def test_named_nodes_are_built_and_null_switches_one_off():
    one = {"_target_": f"{__name__}.candidate", "width": "3"}
    built = build({"_target_": f"{__name__}.blend", "candidates": {"a": one, "b": None}}, "model")
    assert {name: make() for name, make in built.keywords["candidates"].items()} == {"a": 3}
