"""Nothing that is learned depends on the test split."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

from benchmarks.timing import prepared
from tests.helpers import TINY, assert_same_weights, sales, sample_file, train, weights_of

# How many last days of the shops are tested, and the overrides that make it so.
TESTED_DAYS = {
    "forecast": (14, "task.horizon=7 task.backtests=2"),
    "short_term_forecast": (7, "task.horizon=7 task.epoch_windows=64"),
    "long_term_forecast": (32, "task.horizon=7 task.lookback=14"),
    "imputation": (32, "task.lookback=8"),
    "anomaly_detection": (64, "task.lookback=8"),
}


def shops():
    """Several series, with columns that only the test rows could make look useful, static or dead."""
    tables = [sales(160).assign(shop=name, area=50.0 * size, idle=0.0) for size, name in enumerate("abc", 1)]
    table = pd.concat(tables, ignore_index=True)
    return table.assign(sales=table.sales * table.area, weather=np.where(table.index % 3, "dry", "wet"))


def write_files(task, name, corrupt):
    if task in TESTED_DAYS:
        table, (days, overrides) = shops(), TESTED_DAYS[task]
        if task != "anomaly_detection":  # there each series is cut at a share of its own rows
            late = table.query("shop == 'a'").tail(days - 1).assign(shop="late")
            table = pd.concat([table.drop(index=[478, 479]), late], ignore_index=True)
        tested = table.index[table.date > table.date.max() - pd.Timedelta(days=days)]
        overrides += f" dataset.path={name}.csv"
    else:  # tested on a file of their own
        table, overrides = sample_file(task)
        table = table.assign(idle=0.0) if task == "classification" else table
        table.to_csv("train.csv", index=False)
        tested, overrides = table.index, f"{overrides} dataset.path=train.csv dataset.test_path={name}.csv"
    if corrupt:
        values = list(table.select_dtypes(float))
        table.loc[tested, values] += np.random.default_rng(0).uniform(-9000, 9000, (len(tested), len(values)))
        if "weather" in table:
            table.loc[tested, "weather"] = "cold"
    table.to_csv(f"{name}.csv", index=False)
    return f"task={task} dataset=file trainer.refit=false {overrides}"


@pytest.mark.parametrize(
    ("task", "more"),
    [
        ("forecast", "model=auto trainer.epochs=1 trainer.min_epoch_steps=1 dataset.target=sales dataset.known=visits"),
        ("forecast", f"{TINY} model.kernels=2"),
        ("long_term_forecast", f"{TINY} model.kernels=2 head=quantized head.codes=8"),
        ("long_term_forecast", "model=ridge head=gaussian"),
        ("short_term_forecast", f"{TINY} model.kernels=2"),
        ("imputation", f"{TINY} model.kernels=2"),
        ("imputation", "experiment=best_imputation"),
        ("anomaly_detection", f"{TINY} model.kernels=2"),
        ("anomaly_detection", "experiment=best_anomaly_detection"),
        ("classification", f"{TINY} model.kernels=2"),
        ("classification", "experiment=best_classification"),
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
    # The columns and their roles, scalers, floors, bands and thresholds.
    terms = [json.loads((run.path / "task.json").read_text()) for run in (clean, corrupt)]
    assert terms[0] == terms[1]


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
