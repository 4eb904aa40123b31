"""Scores against values worked out by hand."""

import json

import numpy as np
import pytest
import torch

from tests.helpers import SMALL_FORECAST, train
from tsbench.data.kinds import Recording
from tsbench.samples.track_windows import TrackWindows, View
from tsbench.scoring.classification import macro_f1
from tsbench.scoring.detection import detection_scores, precision_recall_f1
from tsbench.scoring.metrics import as_error
from tsbench.scoring.paths import PathScorer
from tsbench.spec import Prediction


def test_false_alarms_count_in_series_without_anomalies():
    labels = [np.array([0, 1, 1, 1, 0, 1], bool), np.zeros(4, bool)]
    scores = [np.array([0.9, 0.8, 0.7, 0.1, 0.2, 0.3]), np.array([3, 3, 1, 1.0])]
    found = detection_scores(labels, scores, np.array([0.5, 2]), window=1)
    # Five flags, two of them right, and four anomalous rows. Adjusting completes the first event.
    expected = {"precision": 2 / 5, "recall": 2 / 4, "f1": 4 / 9, "f1_point_adjusted": 6 / 10}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert found["pr_auc"] == pytest.approx((1 / 2 + 2 / 3 + 3 / 4 + 4 / 6) / 4)


def test_the_best_of_several_paths_is_chosen_whole():
    still = Recording("still", np.arange(4.0), np.zeros(4, int), np.zeros((4, 2)), 1, ["a"])
    windows = TrackWindows([still], View(2, 2, "position", "world", False, 0), np.zeros(2))
    guess = torch.tensor([[[3.0, 4], [6, 8]]])
    samples = torch.tensor([[[[0.0, 0], [0, 4]], [[0, 5], [0, 1]]]])  # off by 0 then 4; by 5 then 1
    scores = PathScorer(windows, np.zeros(2)).score(
        lambda samples_, draws: [(windows.batch(torch.arange(1)), Prediction(guess, samples))], {}
    )
    assert scores == {"ade": 7.5, "fde": 10, "min_ade_20": 2, "min_fde_20": 1}


def test_each_score_knows_its_direction():
    assert as_error("mse", 1) < as_error("mse", 2)
    assert as_error("vus_pr", 0.9) < as_error("vus_pr", 0.8)
    assert as_error("coverage_90", 0.89) < as_error("coverage_90", 0.95) < as_error("coverage_90", 0.6)


def test_monitoring_coverage_keeps_the_epoch_nearest_to_its_level():
    run = train(f"{SMALL_FORECAST} model.kernels=2 head=gaussian trainer.monitor=coverage_90 trainer.epochs=3")
    coverage = np.array([epoch["val_coverage_90"] for epoch in json.loads((run.path / "history.json").read_text())])
    assert run.result["best_epoch"] - 1 == np.abs(coverage - 0.9).argmin() != coverage.argmin()


@pytest.mark.parametrize("seed", range(8))
def test_counted_scores_equal_scikit_learns(seed):
    from sklearn import metrics

    random = np.random.default_rng(seed)
    truth, named = random.choice([0, 1, 2, 5], 12), random.choice([0, 2, 3], 12)  # some classes on one side only
    assert macro_f1(truth, named) == pytest.approx(metrics.f1_score(truth, named, average="macro", zero_division=0))
    labels, flags = random.random(30) < 0.2 * (seed % 2), random.random(30) < 0.2 * (seed // 2)
    expected = metrics.precision_recall_fscore_support(labels, flags, average="binary", zero_division=0)[:3]
    assert precision_recall_f1(labels, flags) == pytest.approx(expected)
