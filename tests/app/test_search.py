import json
import math
from pathlib import Path

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

import tsbench
from tests.helpers import result_of, sales
from tsbench.app.search.space import read_space
from tsbench.learning.trainer import Trainer

SWEEP = Path("multirun_outputs/sweep")
SMALL = "model=dlinear dataset.rows=300 task.lookback=24 task.horizon=4 trainer.epochs=3 trainer.batch_size=64"
SEARCH = f"-m hydra/sweeper=search {SMALL} optimizer.lr=tag(log,interval(1e-5,1e-1))"


def summary(folder=SWEEP):
    return json.loads((folder / "search.json").read_text())


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("tsbench.reporting.report.write_report", lambda folders: None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tag(log,interval(1e-4,1e-2))", FloatDistribution(1e-4, 1e-2, log=True)),
        ("int(interval(1,5))", IntDistribution(1, 4)),
        ("range(8,33,8)", IntDistribution(8, 32, step=8)),
        ("range(9,0,-4)", IntDistribution(1, 9, step=4)),
        ("16,null,[1,2]", CategoricalDistribution(["16", "null", "[1,2]"])),
    ],
)
def test_hydras_ranges_are_read(text, expected):
    assert read_space(OverridesParser.create().parse_overrides([f"x={text}"])).ranges == {"x": expected}


def test_an_interrupted_search_resumes_and_extends_and_tests_its_winner_alone(cli, monkeypatch):
    epochs, train_epoch = [], Trainer.train_epoch

    def interrupted_once(trainer):
        epochs.append(trainer)
        if len(epochs) == 8:
            raise KeyboardInterrupt
        return train_epoch(trainer)

    monkeypatch.setattr(Trainer, "train_epoch", interrupted_once)
    cli(f"{SEARCH} hydra.sweeper.n_trials=4", status=130)
    assert not list(SWEEP.rglob("result.json"))
    assert "Resuming after epoch 1" in cli(f"{SEARCH} hydra.sweeper.n_trials=10")

    found = summary()
    trials = found["trials"]
    assert [trial["number"] for trial in trials] == list(range(10))
    assert {trial["state"] for trial in trials} == {"complete", "pruned"}
    assert all(trial["epochs"] == 2 for trial in trials if trial["state"] == "pruned")
    assert len({trial["params"]["optimizer.lr"] for trial in trials}) == 10
    assert trials[0]["params"] == {"optimizer.lr": 3e-3}, "the default comes first"
    best = trials[found["best"]]
    assert best["value"] == min(trial["value"] for trial in trials) < trials[0]["value"]
    assert [path.parent.name for path in SWEEP.rglob("pred.npy")] == [found["winner"]]
    assert result_of(SWEEP / found["winner"])["validation"]["value"] == pytest.approx(best["value"])
    assert found["importances"] == {"optimizer.lr": 1}


def test_failed_trials_stop_nothing_and_a_score_may_be_best_when_high(cli):
    cli(
        "hydra/sweeper=search hydra.sweeper.n_trials=8 task=classification model=majority,mlp,last_value "
        "trainer.epochs=2 seed=0,1"
    )
    found = summary()
    failed = [trial for trial in found["trials"] if trial["state"] == "failed"]
    assert {trial["params"]["model"] for trial in failed} == {"last_value"}
    assert "cannot predict a label" in failed[0]["error"]
    assert (found["metric"], found["direction"]) == ("accuracy", "maximize")
    assert found["trials"][found["best"]]["params"] == {"model": "mlp"}
    assert sorted(result_of(path.parent)["seed"] for path in SWEEP.rglob("result.json")) == [0, 1]


@pytest.mark.parametrize("protocol", ["strict", "published"])
def test_the_test_rows_change_no_trial(protocol):
    def trials(frame):
        line = "hydra/sweeper=search hydra.sweeper.n_trials=2 model=ridge task.horizon=3 task.lookback=range(7,30)"
        tsbench.sweep(*line.split(), {"protocol": protocol}, data=frame)
        return [(trial["params"], trial["value"]) for trial in summary()["trials"]]

    frame = sales(200)
    before = trials(frame)
    frame.loc[170:, "sales"] *= 3
    assert trials(frame) == before
    assert len(list(SWEEP.glob("trials/*/0"))) == 2, "other data is another search"
    assert all(math.isfinite(value) for _, value in before)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        (f"-m hydra/sweeper=search {SMALL}", "nothing to search"),
        (f"{SEARCH} task.horizon=4,8", "task.horizon cannot be searched"),
        (f"{SEARCH} model.moving_average=tag(log,interval(0,1))", "cannot be searched"),
        (f"{SEARCH} hydra.sweeper.n_trials=0", "greater than 0"),
        (f"{SEARCH} model.widht=1,2", "There is no key model.widht"),
        (f"{SEARCH} task.horizon=9000", "5 trials failed alike"),
        ("-m optimizer.lr=interval(0,1)", "Add hydra/sweeper=search"),
    ],
)
def test_a_mistake_gets_a_sentence(cli, line, advice):
    assert advice in cli(line, status=1)
