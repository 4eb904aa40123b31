"""The novelty detector and its parts, on arrays."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge

from tsbench.models.detection import neighbours, regression, traits, windows
from tsbench.models.detection.lone import lone_events
from tsbench.models.detection.profile import Profile

NORMAL, EVENT = 1500, slice(1800, 1860)


def plant(rows=2200, seed=0):
    """A cycle, a noisy level, and two channels that follow one unpredictable cause."""
    random, steps = np.random.default_rng(seed), np.arange(rows)
    cause = random.normal(size=rows)
    clean = np.column_stack([20 + 5 * np.sin(2 * np.pi * steps / 50), np.full(rows, 7.0), cause, -2 * cause])
    return clean + 0.2 * random.normal(size=clean.shape)


@pytest.fixture(scope="module")
def profile():
    return Profile.learn(plant()[:NORMAL], 100)


def test_errors_of_windows_go_back_to_the_rows_that_they_hold():
    errors = np.array([0, 0, 6, 6, 6, 0, np.nan])  # row 4 is strange
    np.testing.assert_allclose(windows.mean_over_windows(errors, 3), [0, 0, 2, 4, 6, 4, 3, 0, np.nan])
    np.testing.assert_allclose(windows.least_over_windows(errors, 3), [0, 0, 0, 0, 6, 0, 0, 0, np.nan])


def test_distances_are_those_of_a_plain_search():
    described = windows.describe(np.random.default_rng(0).normal(size=300).astype(np.float32), "shape", 10)
    starts = np.arange(len(described))
    apart, distances = starts[:, None] - starts, cdist(described, described)
    found = neighbours.to_normal(described, starts, described, starts, 25)
    np.testing.assert_allclose(found, np.where(abs(apart) >= 25, distances, np.inf).min(1), rtol=1e-4)
    found = neighbours.to_earlier(described, starts, 10, 1000)
    np.testing.assert_allclose(found, np.where(apart >= 10, distances, np.inf).min(1), rtol=1e-4)


def test_relations_are_ridge_regressions_without_each_block():
    values = np.random.default_rng(0).uniform(-1, 1, (200, 3)) @ np.triu(np.ones((3, 3)))
    fold = regression.folds(200, 0, 200)
    found = regression.relation_residuals(values, regression.fit_relations(values, fold), fold)
    ridge = Ridge(alpha=3.2, fit_intercept=False).fit(values[40:, 1:], values[40:, 0])
    np.testing.assert_allclose(found[:40, 0], values[:40, 0] - ridge.predict(values[:40, 1:]), atol=1e-5)


def test_periods_are_found_where_there_are_any(profile):
    assert profile.periods.tolist() == [50, 0, 0, 0]


def test_normal_rows_are_recognised_wherever_a_file_starts():
    values = plant()
    assert traits.find_offset(values[1400:], values[:NORMAL]) == 1400
    assert traits.find_offset(values, values[300:NORMAL]) == -300
    assert traits.find_offset(values[NORMAL:], values[:NORMAL]) is None
    switch = np.random.default_rng(0).integers(2, size=(600, 1)).astype(float)  # stretches recur by chance
    assert traits.find_offset(switch[300:], switch[:300]) is None


def test_normal_rows_do_not_meet_themselves(profile):
    own = profile.detect(plant(), 100).own
    np.testing.assert_allclose(own[:1300], profile.held_out[:1300], atol=1e-3)
    assert np.quantile(own[:NORMAL], 0.9) == pytest.approx(np.quantile(own[NORMAL:], 0.9), rel=0.2)


def disturb(values, kind):
    """Returns the channels to blame."""
    if kind == "shift":
        values[EVENT, 1] += 1
        return {1}
    if kind == "stuck":
        values[EVENT, 1] = 7
        return {1}
    if kind == "pace":
        values[EVENT, 0] = values[EVENT.start :: 2, 0][:60]
        return {0}
    values[EVENT, 3] *= -1  # each channel alone is as it always was
    return {2, 3}


@pytest.mark.parametrize("kind", ["shift", "stuck", "pace", "relation"])
def test_each_kind_of_anomaly_is_found_and_blamed_on_its_channel(profile, kind):
    values = plant()
    guilty = disturb(values, kind)
    found = profile.detect(values, 100)
    assert EVENT.start <= found.score.argmax() < EVENT.stop
    assert np.mean(found.own[EVENT] > np.quantile(profile.held_out, 0.99)) > 0.5
    assert found.channels[EVENT].mean(0).argmax() in guilty


@pytest.mark.parametrize("size", [3, 1e12])
def test_an_anomaly_among_the_normal_rows_hides_neither_itself_nor_its_twin(size):
    values = plant()[:, :2]
    values[700:730, 1] += size
    values[1800:1830, 1] += 3
    learned = Profile.learn(values[:NORMAL], 100)
    flags = learned.detect(values, 100).own > np.nanquantile(learned.held_out, 0.99)
    assert flags[700:730].all() and flags[1800:1830].all()
    assert flags.sum() < 60 + 0.03 * len(flags)


def test_only_events_far_above_all_others_are_lone():
    noise = np.abs(np.random.default_rng(0).normal(size=1000))
    assert not lone_events(noise).any()
    noise[[100, 500]] = 40, 1e6
    assert np.flatnonzero(lone_events(noise)).tolist() == [100, 500]
    noise[50::100] = 30
    assert np.flatnonzero(lone_events(noise)).tolist() == [500]


def test_units_do_not_matter(profile):
    factor, origin = np.array([1e-6, 1e3, -1, 1]), np.array([0, 0, 5, 1e9])
    values = plant() * factor + origin
    found = Profile.learn(values[:NORMAL], 100).detect(values, 100)
    assert np.corrcoef(found.score, profile.detect(plant(), 100).score)[0, 1] > 0.99


def test_gaps_are_no_anomalies(profile):
    values = plant()
    values[1800:1880, 0] = values[2000:2030] = np.nan
    found = profile.detect(values, 100)
    assert np.flatnonzero(np.isnan(found.score)).tolist() == list(range(2000, 2030))
    assert np.nanmax(found.score[NORMAL:]) < 1.2 * profile.detect(plant(), 100).score.max()


@pytest.mark.parametrize("seed", range(25))
def test_any_shape_gets_a_finite_score_wherever_something_known_is_observed(seed):
    random = np.random.default_rng(seed)
    normal, new = random.choice([1, 2, 5, 24, 60, 200], 2)
    values = random.normal(size=(normal + new, 3)).round(random.choice([0, 3])) * random.integers(2, size=3)
    values[random.random(values.shape) < random.choice([0, 0.3, 0.9])] = np.nan
    lookback = int(random.choice([2, 20, 100]))
    found = Profile.learn(values[:normal], lookback).detect(values[normal:], lookback)
    known = ~np.isnan(values[:normal]).all(0)
    np.testing.assert_array_equal(np.isfinite(found.score), (~np.isnan(values[normal:]) & known).any(1))
    assert not (found.own > found.score).any()
