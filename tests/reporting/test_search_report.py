import pytest

from tests.reporting.made_up import RUNS, texts, write_run
from tsbench.reporting.entries import collect
from tsbench.reporting.search import best_trials
from tsbench.store.folder import RunFolder


def trial(number, state, value, error=None):
    params = {"optimizer.lr": 10.0 ** -(number + 1), "model": "<b>" if number % 2 else "ridge"}
    return {
        "number": number,
        "state": state,
        "value": value,
        "params": params,
        "epochs": 2,
        "seconds": 1,
        "error": error,
    }


SEARCH = {
    "metric": "mse",
    "direction": "minimize",
    "n_trials": 30,
    "best": 1,
    "winner": None,
    "trials": [
        trial(0, "complete", 0.5),
        trial(1, "complete", 0.3),
        trial(2, "pruned", 0.2),
        trial(3, "failed", None, "The loss is not finite."),
    ],
    "importances": {"model": 0.8, "optimizer.lr": 0.2},
}


@pytest.mark.parametrize(("direction", "best", "order"), [("minimize", 1, "10"), ("maximize", 0, "01")])
def test_the_best_finished_trials_come_first(direction, best, order):
    table = best_trials(SEARCH | {"direction": direction, "best": best}, "rates")
    assert "".join(line[0] for line in texts(table)) == order
    assert table.rows[0][1].bold


def test_a_search_is_reported_before_it_has_a_winner(cli):
    RunFolder(RUNS).write("search", SEARCH)
    RunFolder(RUNS / "trials/0").write("identity", {"format": 2})
    printed = cli("report", RUNS)
    assert "Of 30 trials: 2 complete, 1 pruned, 1 failed" in printed
    assert "model 80 %, optimizer.lr 20 %" in printed
    assert "unfinished" not in printed
    page = (RUNS / "report/report.html").read_text()
    assert "<b>" not in page
    assert all(text in page for text in ("The loss is not finite.", "data:image/png"))


def test_a_job_whose_rerun_failed_keeps_its_earlier_result():
    folder = write_run("a", 0.5)
    folder.write("status", {"state": "failed", "error": "The file is empty."})
    entries, failed = collect([RUNS])
    assert len(entries) == 1
    assert failed == {folder.path: "The file is empty. The rerun failed; its earlier result is shown."}


def test_another_programs_files_do_not_stop_a_report(cli, monkeypatch):
    monkeypatch.setattr("tsbench.reporting.report.DRAWN_SECTIONS", 0)
    write_run("a", 0.5)
    for name in ("search", "status"):
        RunFolder(RUNS / "theirs").write(name, ["unrelated"])
    printed = cli("report", RUNS)
    assert "not those of a tsbench run" in printed
    assert "Report of 1 run:" in printed
