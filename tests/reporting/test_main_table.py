import numpy as np
import pytest

from tests.reporting.made_up import sections, texts, the_table, write_run
from tsbench.reporting.closing import print_scores
from tsbench.reporting.table import score_cell


def test_models_go_across_with_the_best_in_bold_and_their_mean_rank():
    scores = {("etth1", 96): (0.4, 0.5), ("etth1", 192): (0.6, 0.7), ("weather", 96): (0.3, 0.2)}
    for (dataset, horizon), (first, second) in scores.items():
        write_run("a", first, mae=0.1, dataset=dataset, horizon=horizon, config={"optimizer.lr": horizon})
        write_run("b", second, mae=0.1, dataset=dataset, horizon=horizon)
    table = the_table()
    assert [group for group, _ in table.spans()] == ["", "", "a", "b", "last_value (baseline)"]
    assert texts(table) == [
        "etth1 | 96 | *0.400* | *0.100* | 0.500 | *0.100* | 9.000 | 9.000",
        " | 192 | *0.600* | *0.100* | 0.700 | *0.100* | 9.000 | 9.000",
        "weather | 96 | 0.300 | *0.100* | *0.200* | *0.100* | 9.000 | 9.000",
        "mean rank |  | *1.33* | *1.50* | 1.67 | *1.50* | 3.00 | 3.00",
    ]


def test_a_model_gains_no_rank_where_its_rival_was_not_run():
    for horizon in (1, 2, 3):
        write_run("a", 0.5, horizon=horizon)
    for horizon in (1, 2):
        write_run("b", 0.4, horizon=horizon)
    table = the_table()
    assert texts(table)[-1] == "mean rank | 2.00 | 2.00 | *1.00* | *1.00* | 3.00 | 3.00"
    assert "over the 2 settings" in table.notes[1]


def test_one_setting_lists_the_models_down_and_knows_which_way_a_score_points():
    for model, accuracy in {"a": 0.7, "b": 0.9}.items():
        scores = {"accuracy": accuracy}
        write_run(model, 0, metrics={"val": scores, "test": scores}, shown=["accuracy"], baselines={})
    assert texts(the_table()) == ["a | 0.700", "b | *0.900*"]


@pytest.mark.parametrize(
    ("mean", "deviation", "expected"),
    [
        (102_780, 1168.9, "102,800 ± 1,200"),
        (0.37068, 0.0021, "0.371 ± 0.002"),
        (0.37068, 0.034, "0.37 ± 0.03"),
        (0.37068, 0.012, "0.371 ± 0.012"),
        (0.37068, 0.0003, "0.3707 ± 0.0003"),
        (0.37068, 1e-9, "0.3707 ± 0.0000"),
        (0.37068, 0, "0.371"),
        (13.3871, 0, "13.39"),
        (-0.001, 0.5, "0.0 ± 0.5"),
        (3.2141e11, 4e9, "3.21e11 ± 0.04e11"),
        (2.5e-7, 0, "2.50e-7"),
        (0, 0, "0.000"),
        (np.nan, 0, ""),
    ],
)
def test_digits_follow_the_uncertainty(mean, deviation, expected):
    assert str(score_cell(np.array([mean - deviation, mean, mean + deviation], float))) == expected


def rivals():
    return [sorted(v.result["model"] for v in contest.variants) for s in sections() for contest in s.contests]


def test_only_runs_with_the_same_targets_are_compared():
    write_run("a", 0.1, lookback=4, targets="short")
    write_run("b", 0.5, lookback=8, targets="long")
    write_run("c", 0.6, lookback=8, targets="long")
    assert rivals() == [["a"], ["b", "c"]]
    table = the_table()
    assert table.columns[0].name == "lookback"
    assert texts(table)[1].startswith("8 |  |  | *0.500*")
    assert "different test targets" in table.notes[-1]


def test_look_backs_with_the_same_targets_are_compared():
    write_run("a", 0.1, lookback=96)
    write_run("b", 0.5, lookback=336, config={"task.train_fraction": 0.5})
    assert rivals() == [["a", "b"]]


@pytest.mark.parametrize(
    ("shared", "change", "comparable"),
    [
        ({"task": "trajectory"}, {"lookback": 4}, False),
        ({"task": "trajectory"}, {"config": {"task.train_fraction": 0.5}}, True),
        ({}, {"lookback": 336}, True),
        ({"series": 3}, {"lookback": 336}, False),
        ({}, {"config": {"task.train_fraction": 0.5}}, False),
        ({"task": "imputation"}, {"config": {"task.train_fraction": 0.5}}, False),
        ({"task": "short_term_forecast"}, {"config": {"task.train_fraction": 0.5}, "lookback": 4}, True),
        ({}, {"format": 2}, False),
    ],
)
def test_format_1_is_compared_where_its_targets_and_unit_stayed(shared, change, comparable):
    write_run("a", 0.1, format=1, **shared)
    write_run("b", 0.2, **{"format": 1} | shared | change)
    assert len(rivals()) == (1 if comparable else 2)


@pytest.mark.parametrize(
    ("metric", "own", "sentence"),
    [
        ("mse", 6.2, "a loses to the baseline good on this test: its mse is 6.2000 against 0.5000."),
        ("mse", 0.50000001, None),
        ("mse", 0.4, None),
        ("accuracy", 0.6, "a loses to the baseline bad on this test: its accuracy is 0.6000 against 0.9000."),
        ("accuracy", 0.95, None),
        ("flagged", 6.2, None),
    ],
)
def test_the_closing_table_says_when_the_model_loses(capsys, metric, own, sentence):
    baselines = {"bad": {metric: 0.9}, "good": {metric: 0.5}, "silent": {}}
    folder = write_run(
        "a", 0, metrics={"test": {metric: own}}, shown=[metric], baselines=baselines, notes=["Mind."], tested_series=4
    )
    print_scores(folder.read("result"))
    printed = capsys.readouterr().out
    assert [line for line in printed.splitlines() if "loses" in line] == ([sentence] if sentence else [])
    assert "4 series tested" in printed
    assert printed.endswith("Mind.\n")


def test_the_share_of_flagged_rows_names_no_winner():
    for model, flagged, val in [("a", 0.01, 0.9), ("b", 0.05, 0.1)]:
        write_run(model, val, metrics={"val": {"mse": val}, "test": {"flagged": flagged}}, shown=["flagged"])
    table = the_table()
    assert texts(table) == ["a | 0.0100", "b | 0.0500"]
    assert table.notes[0].endswith("Best on validation: b.")
