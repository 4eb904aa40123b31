"""Gaps, labels and formats; and cells that come back as they went in."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.data.test_layouts import DAYS, crossed, saved
from tests.helpers import sales, train
from tsbench.data import terms
from tsbench.data.kinds import Panel
from tsbench.data.reading.archives import read_ts, read_tsf
from tsbench.data.reading.file import File
from tsbench.data.source import Source
from tsbench.errors import suggest


@pytest.fixture
def said(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("tsbench"), "propagate", True)
    caplog.set_level(logging.INFO, "tsbench")
    return caplog


def gaps_of(panel):
    return np.flatnonzero(np.isnan(panel.values).any(1)).tolist()


def with_cells(cell, rows):
    table = sales(100).astype({"sales": object})
    table.loc[rows, "sales"] = cell
    return table


@pytest.mark.parametrize("code", [-200, -999, -99.9, -32768, 9999, 99999.9])
def test_a_repeated_code_is_a_gap_and_is_named(code, said):
    panel = saved(with_cells(code, [5, 40, 90])).series()
    assert (gaps_of(panel), f"{code} in sales (3 cells)" in said.text) == ([5, 40, 90], True)
    assert gaps_of(saved(with_cells(code, [5, 40, 90]), missing=[]).series()) == []
    assert gaps_of(saved(with_cells(code, [7])).series(panel.layout)) == [7]


@pytest.mark.parametrize("value", [0, 999, 4000, 50_000, -12])
def test_other_repeated_values_are_data(value):
    assert gaps_of(saved(with_cells(value, [5, 40, 90])).series()) == []


def test_no_late_value_changes_what_an_early_code_means():
    table = with_cells(9999, [5, 40])
    table.loc[80:, "sales"] *= 1000
    assert gaps_of(saved(table).series()) == [5, 40]


def test_stars_are_gaps_and_a_lone_extreme_is_kept_and_named(said):
    assert gaps_of(saved(with_cells("***", [98, 99])).series()) == [98, 99]
    assert saved(with_cells(999999, [50])).series().values[50, 0] == 999999
    assert "line 52, column 'sales': '999999' is extreme" in said.text


def test_empty_rows_are_gaps_where_no_time_tells():
    table = sales(40).drop(columns="date")
    table[10:13] = np.nan
    for text in (table.to_csv(index=False), table.to_csv(index=False).replace("\n,\n,\n,\n", "\n\n\n\n")):
        np.testing.assert_array_equal(saved(text).series().values, table)
    table.iloc[[0, -1]] = np.nan
    np.testing.assert_array_equal(File().of(table).series().values, table)
    assert gaps_of(saved(table.dropna().to_csv(index=False).replace("\n", "\n\n")).series()) == []


def test_absent_rows_may_be_zeros_up_to_the_end_of_the_file(said):
    table = crossed(item=["a", "b"], date=DAYS).drop(columns="amount").assign(price=2.5)
    table["count"] = np.where((table["count"] > 3) & (table.date.dt.day_of_week < 5), table["count"], 0)
    table.loc[[0, 29, 30, 58, 59], "count"] = 1, 1, 1, 0, 0
    sold = table[table["count"] > 0]
    saved(sold).series()
    assert "dataset.absent=zero" in said.text
    panel = saved(sold, absent="zero").series()
    np.testing.assert_array_equal(panel.values[:, 0], table["count"])
    assert np.nanmin(panel.values[:, 1]) == 2.5


def test_a_completed_table_has_the_cells_as_they_were_written():
    lines = [
        f"{day:%Y-%m-%d},{n}.25,{n % 7},{['yes', 'no'][n % 2]},0050{n % 3},{1234567890123456789 + n},a b"
        for n, day in enumerate(DAYS)
    ]
    file = saved("\n".join(["date,y,units,open,zip,order,note", *lines[:4], *lines[5:]]))
    panel = file.panel(table := file.table())
    answer = terms.completed(table, panel, np.full(panel.values.shape, 0.75)).to_csv(index=False).splitlines()[1:]
    assert answer.pop(4) == "2023-01-06,0.75,1,yes,,,,True,True,True"
    assert answer == [f"{line},False,False,False" for line in lines[:4] + lines[5:]]


def test_a_completed_frame_keeps_its_types():
    frame = crossed(id=[7], date=DAYS).astype({"amount": "float32"}).assign(order=2**62 + np.arange(30)).drop(index=4)
    file = File().of(frame)
    panel = file.panel(table := file.table())
    answer = terms.completed(table, panel, np.ones(panel.values.shape)).drop(index=4)
    pd.testing.assert_frame_equal(answer[frame.columns], frame.astype({"order": "Int64"}))


def test_anomalies_as_a_file_of_events():
    table = crossed(id=["a", "b"], time=pd.date_range("2023-01-01", periods=100, freq="6h"))
    Path("events.csv").write_text("id,end,start\nb,2023-01-20 06:00,2023-01-19 18:00\na,2023-01-02 00:00,2023-01-02\n")
    data = saved(table, events=Path("events.csv")).monitoring()
    assert (np.flatnonzero(data.train.labels).tolist(), np.flatnonzero(data.test.labels).tolist()) == (
        [4],
        [55, 56, 57],
    )
    Path("events.csv").write_text("from,to\n2023-01-20,2023-01-20\n")
    assert saved(table, events=Path("events.csv")).monitoring().test.labels.sum() == 8


def test_events_score_a_run_and_predict_needs_none():
    table = sales(200)
    table.loc[170:172, "sales"] = 9000
    table.to_csv("f.csv", index=False)
    Path("events.csv").write_text(f"start,end\n{table.date[170].date()},{table.date[172].date()}\n")
    run = train(
        "task=anomaly_detection model=mean task.lookback=4 dataset=file dataset.path=f.csv dataset.events=events.csv"
    )
    assert run.result["metrics"]["test"]["recall"] == run.evaluate()["recall"] == 1
    Path("events.csv").unlink()
    assert run.predict("f.csv").anomaly[170:173].all()


def test_a_lost_frame_drops_no_pedestrian():
    person, step = np.indices((20, 12)).reshape(2, -1)
    table = pd.DataFrame({"frame": 10 * (3 * person + step), "id": person, "x": 0.5 * step, "y": 1.0 * person})
    run = train("task=trajectory model=constant_velocity task.lookback=4 task.horizon=2", data=table)
    answer = run.predict(table.drop(index=10))
    np.testing.assert_allclose(answer[answer.id == 0], [[120, 0, 6, 0], [130, 0, 6.5, 0]], atol=1e-4)


def test_ts_time_stamps_align_sparse_channels():
    Path("a.ts").write_text(
        "@timeStamps true\n@classLabel true x\n@data\n(0,1),(1,2),(4,5):(1,20),(3,40):x\n"
        "(2020-01-01 00:00:00,1),(2020-02-01 00:00:00,2):(2020-03-01 00:00:00,30):x\n"
    )
    expected = np.array([[1, 2, 0, 0, 5, 1, 2, 0], [0, 20, 0, 40, 0, 0, 0, 30]]).T
    np.testing.assert_array_equal(np.nan_to_num(read_ts(Path("a.ts")).panel.values), expected)


@pytest.mark.parametrize(
    ("frequency", "step"), [("15_minutes", "15min"), ("half_hourly", "30min"), ("6_hours", "6h"), ("daily", "1D")]
)
def test_tsf_frequencies(frequency, step):
    header = f"@attribute name string\n@attribute start date\n@frequency {frequency}\n@data\n"
    Path("a.tsf").write_text(f"{header}T1:2020-01-01 00-00-00:1,2,3\n")
    assert list(read_tsf(Path("a.tsf")).times) == list(pd.date_range("2020-01-01", periods=3, freq=step))


def test_a_hidden_sheet_and_one_of_notes_are_passed_over():
    book = openpyxl.Workbook()
    for number in range(9):
        book.active.append(["lookup", number])
    book.create_sheet("notes").append(["Exported on", "2024-01-31"])
    book.active.sheet_state, shown = "hidden", book.create_sheet("data")
    for row in (["date", "y"], *zip(DAYS, range(30), strict=True)):
        shown.append(row)
    book.active = shown
    book.save("f.xlsx")
    assert File(Path("f.xlsx")).series().values.ravel().tolist() == list(range(30))


def test_a_parquet_folder_with_binary_and_list_columns():
    table = crossed(shop=["a", "b"], kind=[b"x", b"y"], date=DAYS)
    table.assign(blob=b"\xff\x00", tags=[[1, 2]] * len(table)).to_parquet("parts", partition_cols=["shop"])
    Path("parts/_SUCCESS").touch()
    panel = File(Path("parts")).collection()
    assert panel.ids == ["x / a", "x / b", "y / a", "y / b"]
    assert panel.with_columns(["amount"]).values.sum() == pytest.approx(table.amount.sum())


def test_a_source_without_files_is_hashed_by_what_it_gives():
    rows = np.arange(9.0)

    @dataclass(frozen=True)
    class Database(Source):
        def series(self):
            return Panel.of({"": rows.copy()}, times=pd.date_range("2020", periods=9))

    before = Database().fingerprint()
    assert Database().fingerprint() == before
    rows[3] = 0
    assert Database().fingerprint() != before


def test_only_near_names_are_suggested_and_few_are_listed():
    keys = ["model.width", "model.depth", "trainer.epochs", *(f"task.key_{n}" for n in range(20))]
    assert suggest("model.widht", keys) == "Did you mean 'model.width'?"
    assert suggest("epochs", keys) == suggest("traner.epochs", keys) == "Did you mean 'trainer.epochs'?"
    assert suggest("model.heads", keys).endswith("task.key_6 and 13 more.")
    assert "'model.width'" not in suggest("model.width", keys)
