import numpy as np
import pytest
from scipy import stats

from tsbench.scoring.significance import paired_p_value, seeds_p_value


def overlapping_noise(random, windows, overlap):
    """Each window's error is the mean of the errors at its steps, as in a rolling forecast."""
    return np.convolve(random.normal(size=windows + overlap - 1), np.ones(overlap) / overlap, "valid")


def test_seeds_give_the_p_value_of_students_sleep_data():
    """R's t.test(extra ~ group, data = sleep) prints p-value = 0.07939."""
    first = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])
    second = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])
    assert seeds_p_value(first, second) == pytest.approx(0.07939, abs=1e-5)
    assert seeds_p_value(first, second[:1]) is None
    assert seeds_p_value(np.ones(3), np.zeros(3)) is None


@pytest.mark.parametrize("z", [0.5, 1.96, 2.58])
def test_separate_windows_give_the_paired_t_tests_p_value(z):
    """On average: blocks estimate the error more roughly than single windows do."""
    random, found, expected = np.random.default_rng(0), [], []
    for _ in range(20):
        shared, gaps = random.gamma(1, 50, 2000), random.normal(size=2000)
        gaps += z / np.sqrt(2000) - gaps.mean()
        found.append(paired_p_value(shared + gaps, shared, overlap=1))
        expected.append(stats.ttest_rel(shared + gaps, shared).pvalue)
    assert np.mean(found) == pytest.approx(np.mean(expected), rel=0.1, abs=0.003)


def test_overlapping_windows_give_the_p_value_of_their_known_variance():
    windows = 20_000
    gaps = overlapping_noise(np.random.default_rng(0), windows, 24)
    gaps += 1.645 / np.sqrt(windows) - gaps.mean()  # the mean's deviation is 1 / sqrt(windows), so p is 0.10
    assert paired_p_value(gaps, np.zeros(windows), overlap=24) == pytest.approx(0.10, abs=0.04)
    assert stats.ttest_1samp(gaps, 0).pvalue < 1e-10  # what ignoring the overlap would say


def test_equal_models_are_seldom_told_apart_and_unequal_ones_mostly():
    random, windows = np.random.default_rng(1), 600
    noises = [overlapping_noise(random, windows, 24) for _ in range(300)]

    def found(gap):
        return np.mean([paired_p_value(noise + gap, np.zeros(windows), 24) < 0.05 for noise in noises])

    assert 0.02 < found(0) < 0.10
    assert found(4 / np.sqrt(windows)) > 0.85


def test_windows_without_a_score_are_left_out_of_both():
    first, second = np.random.default_rng(2).normal(size=(2, 100))
    holed = np.where(np.arange(100) < 10, np.nan, first)
    assert paired_p_value(holed, second, 2) == paired_p_value(first[10:], second[10:], 2)


def test_little_evidence_gives_no_small_p_value():
    assert paired_p_value(np.ones(500), np.zeros(500), overlap=96) is None
    assert paired_p_value(np.full(9, np.nan), np.zeros(9), overlap=1) is None
    assert paired_p_value(np.ones(50), np.ones(50), overlap=1) == 1
    assert paired_p_value(np.ones(5), np.zeros(5), overlap=1) is None
    assert paired_p_value(np.ones(6), np.zeros(6), overlap=1) == stats.binomtest(6, 6).pvalue
    assert paired_p_value(np.ones(50), np.zeros(50), overlap=1) < 0.001
