"""Figures that were published, or computed independently from the public data."""

import numpy as np
import pandas as pd
import pytest

import tsbench
from benchmarks.timing import prepared
from tests.helpers import train
from tsbench.data.reading.archives import read_ts, read_tsf
from tsbench.scoring.detection import average_precision, point_adjust, vus_pr

VUS_PR = {"machine-1-6": 0.798992353177, "machine-2-1": 0.273672776085, "machine-3-4": 0.519684449806}
LAST_VALUE = {
    "etth1": [(1.2944, 0.7132), (1.3249, 0.7331), (1.3299, 0.7460), (1.3351, 0.7550)],
    "etth2": [(0.4317, 0.4216), (0.5337, 0.4725), (0.5973, 0.5109), (0.5945, 0.5190)],
}


@pytest.mark.parametrize("dataset", LAST_VALUE)
def test_last_value_on_ett(data_dir, dataset):
    for horizon, windows, expected in zip(
        (96, 192, 336, 720), (2785, 2689, 2545, 2161), LAST_VALUE[dataset], strict=True
    ):
        result = train(f"dataset={dataset} model=last_value task.horizon={horizon}").result
        assert result["windows"] == {"train": 8545 - horizon, "val": windows, "test": windows}
        assert [result["metrics"]["test"][name] for name in ("mse", "mae")] == pytest.approx(expected, abs=6e-5)


def test_scores_in_the_datas_units(data_dir):
    scores = train("dataset=etth1 model=last_value task.features=S").result["metrics"]["test"]
    windows = np.lib.stride_tricks.sliding_window_view(
        pd.read_csv(data_dir / "ETT-small/ETTh1.csv").OT[11519:14400], 97
    )
    error, truth = windows[:, :1] - windows[:, 1:], windows[:, 1:]
    assert (truth == 0).any()
    assert scores["mae_original"] == pytest.approx(np.abs(error).mean(), rel=1e-5)
    assert scores["mape"] == pytest.approx(100 * np.abs(error[truth != 0] / truth[truth != 0]).mean(), rel=1e-4)


@pytest.mark.parametrize(
    ("dataset", "windows", "step"),
    [("weather", 10444, "10min"), ("exchange", 1422, "1D"), ("illness", 170, "7D")],
)
def test_other_benchmarks_load_as_published(data_dir, dataset, windows, step):
    task = prepared(f"dataset={dataset}")
    assert (len(task.samples["test"]), task.samples["test"].rows.panel.step) == (windows, step)


@pytest.mark.parametrize(
    ("scene", "whole", "half", "errors"),
    [
        ("eth", (30307, 5422, 364), (17211, 3522), (1.0755, 2.2819)),
        ("hotel", (29676, 5203, 1197), (16799, 3306), (0.3194, 0.6142)),
        ("univ", (9874, 2800, 24334), (5538, 1939), (0.5242, 1.1651)),
        ("zara1", (28577, 5184, 2356), (16230, 3402), (0.4272, 0.9524)),
        ("zara2", (26076, 4262, 5910), (14577, 2634), (0.3239, 0.7244)),
    ],
)
def test_constant_velocity_on_eth_ucy(data_dir, scene, whole, half, errors):
    line = f"task=trajectory dataset=eth_ucy dataset.scene={scene} model=constant_velocity"
    halved = "protocol=published task.train_fraction=0.5 task.frame=world task.input_type=position"
    for more, windows in (("", whole), (halved, (*half, whole[2]))):
        result = train(f"{line} {more}").result
        assert tuple(result["windows"].values()) == windows
        assert tuple(result["metrics"]["test"].values()) == pytest.approx(errors, abs=1e-4)


@pytest.mark.parametrize(
    ("group", "expected"),
    [("hourly", (18.383, 2.395)), ("weekly", (9.161, 2.777)), ("yearly", (16.342, 3.974))],
)
def test_naive2_on_m4(data_dir, group, expected):
    run = train(f"task=short_term_forecast dataset=m4 dataset.group={group} model=naive2")
    assert [run.result["metrics"]["test"][name] for name in ("smape", "mase", "owa")] == pytest.approx(
        [*expected, 1], abs=5e-4
    )
    if group == "hourly":
        seasonal = run.result["baselines"]["seasonal_naive"]
        assert [seasonal[name] for name in ("smape", "mase", "owa")] == pytest.approx([13.912, 1.193, 0.627], abs=1e-3)
        submitted = pd.read_csv(data_dir / "m4/submission-Naive2.csv", index_col=0).filter(like="H", axis=0)
        np.testing.assert_allclose(np.load(run.path / "pred.npy")[..., 0], submitted, rtol=1e-5)


def test_the_report_weights_m4_groups_by_their_series(data_dir, cli):
    printed = cli("-m task=short_term_forecast dataset=m4 dataset.group=hourly,weekly model=last_value")
    assert f"{(414 * 43.003 + 359 * 9.161) / 773:.3f}"[:-1] in printed


def test_imputation_windows_and_interpolation(data_dir):
    line = "task=imputation dataset=etth1 model=interpolation task.mask_rate=0.125"
    strict, published = (train(f"{line} protocol={name}").result for name in ("strict", "published"))
    assert (list(published["windows"].values()), strict["windows"]["test"]) == ([8545, 2881, 2881], 2785)
    assert published["metrics"]["test"]["mse"] == pytest.approx(0.083, abs=0.003)


def test_vus_pr_equals_the_authors_package(data_dir):
    """The expected values are TSB-AD 1.5's, for the distance from the training mean."""
    for machine, expected in VUS_PR.items():
        train_rows, test, labels = (
            np.loadtxt(data_dir / f"ServerMachineDataset/{part}/{machine}.txt", delimiter=",")
            for part in ("train", "test", "test_label")
        )
        scores = np.square(test - train_rows.mean(0)).mean(1)
        assert vus_pr(labels > 0, scores, 100) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_average_precision_equals_scikit_learns(seed):
    from sklearn.metrics import average_precision_score

    random = np.random.default_rng(seed)
    labels, scores = random.random(200) < 0.2, random.normal(size=200).round(1)
    assert average_precision(labels, scores) == pytest.approx(average_precision_score(labels, scores))


def test_point_adjustment_fills_the_events_that_were_hit():
    labels, flags = np.array([[1, 1, 0, 0, 1, 1, 0, 1], [0, 1, 0, 1, 0, 0, 0, 0]], bool)
    assert point_adjust(labels, flags).tolist() == [1, 1, 0, 1, 0, 0, 0, 0]


def test_skab_is_scored_file_by_file(data_dir):
    run = train("task=anomaly_detection dataset=skab model=mean")
    assert np.load(run.path / "scores.npy").shape == (37_401 - 34 * 400,)
    assert run.result["metrics"]["test"]["vus_pr"] > run.result["baselines"]["random"]["vus_pr"]


@pytest.mark.parametrize(
    ("file", "cases", "lengths", "missing"),
    [
        ("JapaneseVowels/JapaneseVowels_TEST", 370, (7, 29), 0),
        ("ts_variants/GunPoint/GunPoint_TRAIN", 50, (150, 150), 0),
        ("ts_variants/PickupGestureWiimoteZ/PickupGestureWiimoteZ_TRAIN", 50, (29, 361), 0),
        ("ts_variants/DodgerLoopGame/DodgerLoopGame_TEST", 138, (288, 288), 272),
        ("ts_variants/UnitTestTimeStamps/UnitTestTimeStamps_TRAIN", 4, (4, 4), 0),
    ],
)
def test_ts_files(data_dir, file, cases, lengths, missing):
    read = read_ts(data_dir / f"{file}.ts")
    assert (len(read.labels), (read.panel.lengths.min(), read.panel.lengths.max())) == (cases, lengths)
    assert np.isnan(read.panel.values).sum() == missing


def test_a_regression_file_is_refused_as_such(data_dir):
    with pytest.raises(tsbench.UserError, match="regression"):
        train("task=classification dataset=uea dataset.name=ts_variants/Covid3Month")


def test_tsf_files(data_dir):
    panel = read_tsf(data_dir / "m3/m3_quarterly_dataset.tsf")
    assert (len(panel.ids), panel.horizon, panel.season, panel.lengths.min(), panel.lengths.max()) == (
        756,
        8,
        4,
        24,
        72,
    )
