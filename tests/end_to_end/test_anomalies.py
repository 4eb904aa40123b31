"""Anomaly detection through train, save, load and predict."""

import numpy as np
import pandas as pd
import pytest

import tsbench
from tests.helpers import assert_same_weights, train
from tsbench.models.detection.members import MEMBERS
from tsbench.scoring import thresholds

BEST = "experiment=best_anomaly_detection"
EVENT = list(range(900, 905))


def sensors(rows=1000, seed=0):
    random, wave = np.random.default_rng(seed), np.sin(2 * np.pi * np.arange(rows) / 7)
    noise = random.normal(size=(2, rows))
    dates = pd.date_range("2023-01-01", periods=rows)
    return pd.DataFrame({"date": dates, "y": 50 + 8 * wave + noise[0], "z": 50 + 5 * wave + noise[1]})


def with_event(table):
    table.loc[EVENT, "y"] += 90
    return table


def test_an_event_is_flagged_exactly_and_blamed_on_its_channel():
    table = with_event(sensors())
    answer = tsbench.load(train(BEST, data=table).path).answer(table)
    events = answer.extras["events"]
    worst = events.loc[events.peak_score.idxmax()]
    assert (worst.start, worst.end, worst.rows, worst.channels) == (table.date[900], table.date[904], 5, "y")
    assert answer.table.anomaly.mean() < 0.03
    assert [chart.title for chart in answer.charts] == ["y", "z", "anomaly score"]
    assert max(answer.charts[0].lines["observed"][1]) == table.y.max()
    y, z, score = (chart.lines for chart in answer.charts)
    assert np.isfinite(y["flagged"][1])[EVENT].all() and not np.isfinite(z["flagged"][1])[EVENT].any()
    np.testing.assert_array_equal(np.greater(score["own part"][1], score["threshold"][1]), answer.table.anomaly)


@pytest.mark.parametrize("model", ["novelty", "best_of"])
@pytest.mark.parametrize(("row", "spike"), [(200, 999_999), (550, 999_999), (550, 300)])
def test_an_unlabelled_spike_among_the_normal_rows_blinds_nothing(model, row, spike):
    table = with_event(sensors())
    table.loc[row, "y"] = spike
    answer = train(f"{BEST} model={model}", data=table).answer(table)
    assert answer.table.anomaly[[row, *EVENT]].all()
    events = answer.extras["events"]
    assert events[(events.start <= table.date[902]) & (events.end >= table.date[902])].channels.item().startswith("y")


def test_false_alarms_beside_a_spike_rank_below_a_real_event():
    table = with_event(sensors())
    table.loc[200, "y"] = 999_999
    events = train(BEST, data=table).answer(table).extras["events"]
    assert events.nlargest(2, "peak_score").start.tolist() == [table.date[200], table.date[900]]


def test_a_long_anomaly_among_the_normal_rows_does_not_set_the_threshold():
    scores = np.tile(np.linspace(0, 1, 200), 10)
    clean = thresholds.fit_thresholds([scores], 0.99, 1, capped=True)
    assert clean == thresholds.fit_thresholds([scores], 0.99, 1)
    scores[500:560] = 9
    assert thresholds.fit_thresholds([scores], 0.99, 1, capped=True)["thresholds"] == [pytest.approx(1.5, abs=0.01)]
    bursts = np.where(scores == 9, 9.0, 0)
    assert thresholds.fit_thresholds([bursts], 0.99, 1, capped=True)["thresholds"] == [9]


@pytest.mark.parametrize(("columns", "steps"), [(["y", "z"], 2), (["y"], len(MEMBERS))])
def test_progress_counts_the_channels_or_the_members_of_the_only_one(monkeypatch, columns, steps):
    bars = set()

    def noted(items, total, title):
        bars.add((title, total))
        return items

    monkeypatch.setattr("tsbench.models.estimators.novelty.with_progress", noted)
    train(BEST, data=sensors(200)[["date", *columns]])
    assert bars == {("Learning normal rows", steps), ("Scoring rows", steps)}


@pytest.mark.parametrize("model", ["novelty", "nearest"])
def test_predict_has_learned_from_the_last_normal_rows_too(model):
    def score_when_idle(idle_rows):
        table = sensors()
        table.loc[idle_rows, ["y", "z"]] = 45
        run = train(f"{BEST} model={model}", data=table)
        return run.predict(sensors(200).assign(y=45.0, z=45.0)).score.median()

    validation, tested = slice(490, 599), slice(700, 809)
    assert score_when_idle(validation) < 0.7 * score_when_idle(tested)


def test_a_flood_of_flags_is_explained_and_its_cure_works():
    table = sensors()
    table.loc[700:, "y"] += 40
    assert "differ widely from the normal rows" in " ".join(train(BEST, data=table).result["notes"])
    table.to_csv("all.csv", index=False)
    result = train(f"{BEST} dataset=file dataset.path=all.csv dataset.test_path=all.csv").result
    assert result["metrics"]["test"]["flagged"] < 0.03 and not result["notes"]


def test_a_left_out_event_is_named_in_the_result():
    table = sensors()
    table.loc[200:202, "z"] += [60, 70, 80]
    assert "values of 'z'" in " ".join(train(BEST, data=table).result["notes"])


def test_clean_rows_get_the_promised_share_of_flags_whether_seen_or_new():
    run = train(f"{BEST} task.quantile=0.98", data=sensors(3000))
    assert run.predict(sensors(3000)).anomaly[:1800].mean() == pytest.approx(0.02, abs=0.005)
    assert run.predict(sensors(6000, seed=1)).anomaly.mean() == pytest.approx(0.02, abs=0.01)


def test_a_trend_that_goes_on_is_no_anomaly_and_a_lasting_fault_stays_one():
    table = sensors(3000)
    table["y"] += 0.05 * table.index
    run = train(BEST, data=table)
    assert run.result["metrics"]["test"]["flagged"] < 0.03
    table.loc[2200:, "z"] += 40
    assert run.predict(table).anomaly[2200:].all()


def test_the_threshold_follows_a_lasting_rise_up_to_its_ceiling():
    calibration = {"thresholds": [2.0], "busy": [1.0], "max_rise": 3}
    scores = np.repeat([1.0, 50, 1, 2.5, 100], [300, 4, 196, 200, 200])
    limits = thresholds.limits(scores, calibration, 0, lookback=20)
    assert set(limits[:510]) == {2}  # a rare event raises nothing
    assert (limits[690], limits[-1]) == (4.25, 6)
    assert set(thresholds.limits(scores, calibration | {"max_rise": 1}, 0, lookback=20)) == {2}


def test_series_have_their_own_normal_in_any_order_and_of_any_length():
    parts = {"a": sensors(400), "b": sensors(400, 1).assign(y=lambda t: 100 * t.y), "new": sensors(2)}
    table = pd.concat([part.assign(machine=name) for name, part in parts.items()], ignore_index=True)
    run = train(f"{BEST} dataset.id=machine", data=table)
    whole = run.predict(table)
    alone = run.predict(table[table.machine == "b"])
    np.testing.assert_array_equal(alone.score, whole.score[whole.machine == "b"])
    assert run.predict(parts["b"].assign(machine="a")).anomaly.all()
    latest = parts["a"].tail(3).assign(machine="a", z=[50, 50, 500])
    assert run.predict(latest).anomaly.iloc[-1]


def test_a_channel_that_never_moved_is_flagged_when_it_does_and_only_then():
    table = sensors(400).assign(y=3.0, z=0)
    run = train(BEST, data=table)
    assert run.answer(table).extras["events"].empty
    table.loc[300:309, "z"] = 1
    assert run.answer(table).extras["events"][["rows", "channels"]].to_numpy().tolist() == [[10, "z"]]


def test_the_tested_rows_reach_neither_the_detector_nor_its_threshold():
    table = sensors(500)
    changed = table.assign(y=table.y.where(table.index < 300, 7 * table.y))
    one, other = train(BEST, data=table), train(BEST, data=changed)
    assert_same_weights(one.path, other.path)
    assert one.result["metrics"]["test"]["threshold"] == other.result["metrics"]["test"]["threshold"]
    assert one.result["metrics"]["test"]["flagged"] < other.result["metrics"]["test"]["flagged"]


def test_the_published_protocol_flags_its_share_of_all_errors():
    run = train(f"{BEST} protocol=published task.quantile=0.9", data=sensors())
    assert run.predict(sensors()).anomaly.mean() == pytest.approx(0.1, abs=0.05)


def test_a_detector_cannot_be_given_a_distribution():
    with pytest.raises(tsbench.UserError, match="head=point"):
        train(f"{BEST} head=gaussian", data=sensors(200))
