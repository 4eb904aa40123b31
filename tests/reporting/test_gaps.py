import numpy as np
import pandas as pd
import pytest

from tests.reporting.made_up import RUNS, sections, write_run
from tsbench.reporting.gaps import gaps_in

RANDOM = np.random.default_rng(0)
HARDNESS = RANDOM.gamma(1, 1, 400)  # what both models' errors share, and far more than their gap
NOISE = RANDOM.normal(0, 0.02, 400)
NOISE -= NOISE.mean()


def write(model, losses, **changes):
    return write_run(model, float(losses.mean()), losses=losses, **changes)


def the_gap():
    (gap,) = gaps_in(sections()).values()
    return gap


@pytest.mark.parametrize(
    ("gap", "changes", "verdict"),
    [
        (0.01, {}, "clearly better"),
        (0.0005, {}, "no clear gap"),
        (-0.01, {}, "clearly worse"),
        (0.01, {"epochs": 3}, "better with this seed; run more seeds"),
        (0.01, {"block": 100}, "cannot tell: too few separate windows"),
    ],
)
def test_two_models_of_one_seed_are_compared_over_windows(gap, changes, verdict):
    write("chosen", HARDNESS, val=0.1, **changes)
    write("other", HARDNESS + NOISE + gap, val=0.2, **changes)
    assert the_gap().size == pytest.approx(gap)
    assert the_gap().verdict == verdict


def test_a_gap_within_seed_noise_is_not_clear_however_many_windows_show_it():
    for seed, luck in enumerate([-0.05, 0, 0.05]):
        write("chosen", HARDNESS + luck, val=0.1, seed=seed)
        write("other", HARDNESS + NOISE + 0.01 + luck, val=0.2, seed=seed)
    gap = the_gap()
    assert gap.p_windows < 0.001
    assert gap.p_seeds == pytest.approx(0.8185, abs=1e-3)  # t = 0.01 / (0.05 * sqrt(2 / 3)), on 4 degrees of freedom
    assert gap.verdict == "no clear gap"


def test_a_damaged_file_of_scores_costs_only_the_test():
    write("chosen", HARDNESS)
    (write("other", HARDNESS + 1).path / "losses.npy").write_bytes(b"")
    assert the_gap().verdict == "cannot tell: no scores by window"


def test_the_report_gives_the_verdict_and_a_defeat_by_a_baseline(cli, monkeypatch):
    monkeypatch.setattr("tsbench.reporting.report.DRAWN_SECTIONS", 0)
    baselines = {"seasonal_naive": {"mse": 0.5, "mae": 0.4}}
    write("chosen", HARDNESS, baselines=baselines)
    write("other", HARDNESS + NOISE + 0.01, baselines=baselines)
    printed = cli("report", RUNS)
    assert "clearly better" in printed
    assert "loses to the baseline seasonal_naive in test mse." in printed
    table = pd.read_csv(RUNS / "report/report.csv", index_col="model")
    assert table.p_windows.notna().to_dict() == table.best_on_validation.to_dict() == {"chosen": True, "other": False}
    assert table.seasonal_naive_mae.tolist() == [0.4, 0.4]
