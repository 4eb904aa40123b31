"""A user's own models, data sets and metrics, and the Python API."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import tsbench
from tests.helpers import result_of, sales, sample_file, train
from tests.manual import follow
from tsbench.data.kinds import Panel
from tsbench.data.source import Source
from tsbench.models.base import Forecaster

pytestmark = pytest.mark.usefixtures("no_pictures", "own_imports")
SMALL = "dataset.rows=300 task.lookback=12 task.horizon=4"


def test_the_manuals_examples_do_what_it_says(cli):
    notebook = follow(cli, "extending.md", "plots=false")

    free, penalised = (next(Path("multirun_outputs/sparse").glob(f"penalty_{size}-*")) for size in (0, 10))
    losses = [json.loads((job / "history.json").read_text())[0]["train_loss"] for job in (free, penalised)]
    assert losses[1] > losses[0]
    assert result_of(penalised)["validation"]["value"] > 2 * result_of(free)["validation"]["value"], "it acts"

    answer = pd.read_csv("next_load.csv")
    assert pd.to_datetime(answer.hour).tolist() == pd.date_range("2025-03-01 08:00", periods=3, freq="h").tolist()
    assert answer.load.tolist() == pytest.approx(50 + 10 * np.sin(2 * np.pi * np.arange(8, 11) / 24), abs=0.5)

    costed = result_of("costed")
    assert costed["validation"] == {"metric": "r2_score", "value": costed["metrics"]["val"]["r2_score"]}
    assert 0 < costed["metrics"]["test"]["shortfall"] < costed["metrics"]["test"]["mae_original"]
    assert "shortfall" in costed["baselines"]["last_value"]

    run, table = notebook["run"], notebook["table"]
    assert run.config["model"]["width"] == 8
    assert run.result["metrics"]["test"]["worst"] > run.result["metrics"]["test"]["rmse_original"]
    assert sorted(zip(table.model, table.seed, strict=True)) == [
        (m, s) for m in ("Smooth", "last_value") for s in (0, 1)
    ]
    assert table.test_mse.tolist() == [result_of(folder)["metrics"]["test"]["mse"] for folder in table.folder]


def absolute(true, predicted):
    return np.abs(true - predicted).mean()


def distance(true, predicted):
    return np.linalg.norm(true - predicted, axis=-1).mean()


@pytest.mark.parametrize(
    ("line", "function", "built_in"),
    [
        ("model=last_value", absolute, "mae_original"),
        ("task=classification model=majority", lambda true, predicted: (true == predicted).mean(), "accuracy"),
        ("task=trajectory model=constant_velocity", distance, "ade"),
    ],
)
def test_a_metric_gets_what_the_built_in_scores_are_made_of(line, function, built_in):
    scores = tsbench.train(*line.split(), {"plots": False, "dataset.rows": 1000, "metrics.own": function}).result
    assert scores["metrics"]["test"]["own"] == pytest.approx(scores["metrics"]["test"][built_in], rel=1e-4)


def test_an_imputations_metric_gets_the_hidden_cells_in_the_datas_units():
    metrics = {"level": lambda true, _: true.mean(), "l1": absolute, "l2": lambda a, b: np.square(a - b).mean()}
    overrides = {"task": "imputation", "dataset.channels": 1, "plots": False, "metrics": metrics}
    scores = tsbench.train(overrides, model="interpolation").result["metrics"]["test"]
    assert scores["level"] == pytest.approx(10, abs=0.5)
    assert scores["l1"] ** 2 / scores["l2"] == pytest.approx(scores["mae"] ** 2 / scores["mse"], rel=1e-4)


def test_a_search_maximises_a_metric_whose_name_ends_in_score():
    line = f"hydra/sweeper=search hydra.sweeper.n_trials=4 {SMALL} trainer.monitor=r2_score"
    table = tsbench.sweep(*line.split(), {"metrics.r2_score": r2_score}, model=["last_value", "seasonal_naive"])
    trials = json.loads(Path("multirun_outputs/sweep/search.json").read_text())["trials"]
    assert table.val_r2_score.item() == max(trial["value"] for trial in trials) > min(t["value"] for t in trials)


def test_text_in_a_dict_stays_text():
    name = "Sales, ${net} [2024]"
    frame = sales(100).rename(columns={"sales": name, "visits": "7"})
    run = tsbench.train({"dataset.target": [name, "7"], "task.horizon": 2, "plots": False}, data=frame, model="ridge")
    assert {name, "7"} <= set(run.predict(frame))


def test_a_redefined_class_runs_again_and_a_failed_job_has_its_row():
    class Level(Forecaster):
        def __init__(self, spec, level: float = 10.0):
            super().__init__(spec)
            self.level = level

        def forecast(self, history):
            return np.full((len(history.origins), self.spec.horizon, self.spec.outputs), self.level)

    def states(model):
        return tsbench.sweep(*SMALL.split(), {"model.level": [10, "high"]}, model=model)

    assert states(Level).state.tolist() == ["done", "failed"]
    again = states(Level)
    assert again.state.tolist() == ["skipped", "failed"]
    assert "model.level=high is not allowed" in again.error[1]
    Level.forecast = lambda self, history: np.zeros((len(history.origins), 4, 3))
    Level.__module__ = "notebook"
    assert states(Level).test_mse[0] > 10 * again.test_mse[0]


@dataclass(frozen=True)
class Arrays(Source):
    dated: bool = False

    def series(self):
        lines = {"a": np.arange(80.0), "b": 100 + np.arange(80.0)}
        if not self.dated:
            return Panel.of({"": lines["a"]}, ["level"])
        days = pd.date_range("2024-01-01", periods=80)
        return Panel.of(lines, ["level"], times=days.append(days), step="1D")


@pytest.mark.parametrize("dated", [False, True])
def test_a_source_of_bare_arrays_predicts(dated):
    run = tsbench.train(
        "task=forecast",
        "task.horizon=2",
        "plots=false",
        {"dataset": Arrays, "dataset.dated": dated},
        model="last_value",
    )
    frame = pd.DataFrame({"level": np.arange(60.0)})
    if dated:
        frame = pd.concat(frame.assign(shop=shop, day=pd.date_range("2025-01-01", periods=60)) for shop in "ab")
    answer = run.predict(frame)
    assert answer.level.tolist() == pytest.approx([59] * (4 if dated else 2))
    if dated:
        assert answer.shop.tolist() == ["a", "a", "b", "b"]
        assert answer.day.max() == pd.Timestamp("2025-03-03")


@pytest.mark.parametrize(
    ("overrides", "advice"),
    [
        (["experiment=leaderboard"], "call tsbench.sweep"),
        (["seed=0,1"], "Call tsbench.sweep"),
        ([sales(9)], "data=frame"),
        ([{"model": object()}], "the class itself"),
        ([{"metrics.mse": absolute}], "choose another"),
        ([{"model": "last_value", "metrics.both": lambda true, predicted: true}], "must return one number"),
    ],
)
def test_a_mistake_in_python_gets_a_sentence(overrides, advice):
    with pytest.raises(tsbench.UserError, match=advice):
        tsbench.train(*overrides)


def test_on_a_file_the_benchmarks_recipes_give_best_forecasts_answer(cli):
    sample_file("long_term_forecast")[0][:60].to_csv("f.csv", index=False)
    line = "dataset=file dataset.path=f.csv task.horizon=3"
    best = train(f"experiment=best_forecast {line}")
    for recipe in ("best_long_term_forecast", "best_short_term_forecast"):
        printed = cli(f"experiment={recipe} {line} hydra.run.dir={best.path}")
        assert f"experiment={recipe} runs experiment=best_forecast" in printed
        assert "Finished earlier" in printed, "it is the very same run"
    kept = train(f"experiment=best_long_term_forecast {line} model=last_value")
    assert kept.config["choices"]["experiment"] == "best_long_term_forecast"
