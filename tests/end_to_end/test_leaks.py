"""Nothing that is learned depends on the test split."""

import json

import numpy as np
import pytest
import torch

from benchmarks.timing import prepared
from tests.helpers import TINY, assert_same_weights, sample_file, train, weights_of


def write_files(task, name, corrupt):
    table, overrides = sample_file(task)
    values = list(table.select_dtypes(float))
    if task in ("classification", "trajectory"):  # tested on a file of their own
        table.to_csv("train.csv", index=False)
        tested, overrides = table.index, f"{overrides} dataset.path=train.csv dataset.test_path={name}.csv"
    else:
        by_series = table.groupby("shop") if "shop" in table else table
        tested = by_series.tail({"short_term_forecast": 7, "anomaly_detection": 240}.get(task, 80)).index
        overrides = f"{overrides} dataset.path={name}.csv"
    if corrupt:
        table.loc[tested, values] += np.random.default_rng(0).uniform(10, 900, (len(tested), len(values)))
    table.to_csv(f"{name}.csv", index=False)
    return f"task={task} dataset=file {overrides}"


@pytest.mark.parametrize(
    ("task", "more"),
    [
        ("long_term_forecast", f"{TINY} head=quantized head.codes=8"),
        ("long_term_forecast", "model=ridge head=gaussian"),
        ("short_term_forecast", TINY),
        ("imputation", TINY),
        ("imputation", "model=kriging"),
        ("anomaly_detection", TINY),
        ("anomaly_detection", "model=best_of"),
        ("classification", TINY),
        ("classification", "model=rocket model.features=500 task.fit_on_validation=true"),
        ("trajectory", f"{TINY} head=quantized head.codes=8"),
    ],
)
def test_corrupting_the_test_split_changes_nothing_learned(task, more):
    clean, corrupt = (train(f"{write_files(task, name, name == 'corrupt')} {more}") for name in ("clean", "corrupt"))
    assert clean.result["metrics"]["test"] != corrupt.result["metrics"]["test"]
    assert_same_weights(clean.path, corrupt.path)  # with the codebook
    assert clean.result["metrics"]["val"] == corrupt.result["metrics"]["val"]
    assert clean.result["best_epoch"] == corrupt.result["best_epoch"]
    scalers_and_thresholds = [json.loads((run.path / "task.json").read_text()) for run in (clean, corrupt)]
    assert scalers_and_thresholds[0] == scalers_and_thresholds[1]


def test_gaps_in_the_test_split_change_nothing_learned():
    table, overrides = sample_file("long_term_forecast")
    gapped = table.assign(sales=table.sales.mask(table.index % 390 == 389))
    whole, holed = (train(f"{overrides} {TINY}", data=data) for data in (table, gapped))
    assert whole.result["metrics"]["test"] != holed.result["metrics"]["test"]
    assert_same_weights(whole.path, holed.path)


@pytest.mark.parametrize("task", ["short_term_forecast", "classification"])
def test_the_published_protocol_does_validate_on_test(task):
    result = train(f"task={task} protocol=published dataset.rows=300 {TINY}").result
    assert result["metrics"]["val"] == result["metrics"]["test"]
    assert result["protocol"] == "published"


def test_rows_outside_the_training_share_are_not_learned_from():
    table, overrides = sample_file("long_term_forecast")
    table.to_csv("a.csv", index=False)
    table.loc[:139, "sales"] *= 7
    table.to_csv("b.csv", index=False)
    runs = [
        train(f"dataset=file dataset.path={name}.csv {overrides} task.train_fraction=0.5 model=ridge") for name in "ab"
    ]
    assert weights_of(runs[0].path)["estimator.weight"].any()
    assert_same_weights(*(run.path for run in runs))


def test_dated_series_are_cut_at_the_same_times():
    sample_file("short_term_forecast")[0].to_csv("shops.csv", index=False)
    task = prepared("dataset=file dataset.path=shops.csv task.lookback=7 task.horizon=3")
    dates = {
        split: task.samples["test"].rows.panel.times[windows.origins.numpy()] for split, windows in task.samples.items()
    }
    assert dates["train"].max() < dates["val"].min() <= dates["val"].max() < dates["test"].min()


def test_neighbours_show_their_past_only():
    task = prepared("task=trajectory task.neighbours=4")
    windows, row = task.samples["test"], torch.tensor([200])
    before = windows.batch(row).inputs.neighbours
    frames = torch.from_numpy(prepared("task=trajectory").source().scenes().test[0].frames)
    windows.positions[frames > frames[windows.now[row]]] += 100
    assert before[..., -1].any()
    torch.testing.assert_close(windows.batch(row).inputs.neighbours, before)
