"""Files as people save them give the clean file's values, or a sentence that says where they are wrong."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.timing import prepared
from tests.helpers import TINY, sales, sample_file, train
from tsbench import UserError
from tsbench.data.reading.archives import read_ts, read_tsf
from tsbench.data.reading.file import File
from tsbench.data.sources.m4 import read_rows
from tsbench.data.steps import Step

CLEAN = sales(60)
TEXT = CLEAN.to_csv(index=False)


def read(text, name="f.csv", encoding="utf-8", **options):
    Path(name).write_bytes(text.encode(encoding))
    return File(Path(name), **options).series()


def dated(spelling):
    return CLEAN.to_csv(index=False, date_format=spelling)


def written(function, sep=","):
    return CLEAN.assign(sales=CLEAN.sales.map(function)).to_csv(index=False, sep=sep)


MESSY = {
    "semicolons and decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "aligned with spaces": CLEAN.to_string(index=False),
    "spaces after commas": TEXT.replace(",", " , "),
    "BOM and CRLF": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "title and notes": f"Sales report\nExported:,2024-05-06\n\n{TEXT}\nSource: the till\n",
    "padded title and total": f"Sales report,,\n,,\n{TEXT}Total,1,2\n",
    "empty rows and columns": "," + TEXT.replace("\n", ",\n\n,"),
    "a row of units": TEXT.replace("\n", "\n,EUR,-\n", 1),
    "row numbers": CLEAN.to_csv(),
    "descending": CLEAN[::-1].to_csv(index=False),
    "shuffled, with an exact repeat": pd.concat([CLEAN, CLEAN[:1]]).sample(frac=1, random_state=0).to_csv(index=False),
    "time last": CLEAN[["sales", "visits", "date"]].to_csv(index=False),
    "a text column": CLEAN.assign(note="ok").to_csv(index=False),
    "dollars": written("${:,.2f}".format),
    "euros": CLEAN.assign(sales=CLEAN.sales.map(lambda x: f"{x:_.2f} €".replace(".", ",").replace("_", "."))).to_csv(
        index=False, sep=";", decimal=","
    ),
    "date parts": CLEAN.assign(Year=2021, Month=CLEAN.date.dt.month, Day=CLEAN.date.dt.day)
    .drop(columns="date")
    .to_csv(index=False),
} | {
    spelling: dated(spelling)
    for spelling in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y%m%d", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT%H:%MZ")
}


@pytest.mark.parametrize("kind", MESSY)
def test_a_messy_file_equals_its_clean_twin(kind):
    panel = read(MESSY[kind])
    assert panel.columns == ["sales", "visits"]
    np.testing.assert_array_equal(panel.values, CLEAN[panel.columns])
    assert list(panel.times) == list(CLEAN.date)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_encodings(encoding):
    assert read(TEXT.replace("visits", "Température °C"), encoding=encoding).columns[1] == "Température °C"


def test_other_formats():
    CLEAN.to_parquet("f.parquet")
    CLEAN.to_excel("f.xlsx", index=False, startrow=2)
    np.save("f.npy", CLEAN[["sales", "visits"]])
    for name in ("f.parquet", "f.xlsx", "f.npy"):
        np.testing.assert_array_equal(File(Path(name)).series().values, CLEAN[["sales", "visits"]])


def test_gaps_are_missing_and_never_zero():
    table = CLEAN.astype({"sales": object}).drop(index=[5, 6])
    table.loc[[10, 11, 12, 13], "sales"] = "N/A", "", -999, "-"
    panel = read(table.to_csv(index=False), missing=-999)
    assert np.flatnonzero(np.isnan(panel.values[:, 0])).tolist() == [5, 6, 10, 11, 12, 13]


@pytest.mark.parametrize("freq", ["s", "15min", "3h", "D", "B", "W", "MS", "ME", "BME", "QS", "QE", "YS", "YE"])
def test_every_frequency_is_inferred_and_continued(freq):
    table = sales(63, freq, "1950-01-01")
    run = train("model=last_value task.horizon=3", data=table[:60].drop(index=20))
    assert list(run.predict(table[:60]).date) == list(table.date[60:])


def test_clock_changes():
    table = sales(100, "h").assign(date=pd.date_range("2021-10-29", periods=100, freq="h", tz="Europe/Berlin"))
    naive = table.to_csv(index=False, date_format="%Y-%m-%d %H:%M")
    for panel in (read(table.to_csv(index=False)), read(naive, timezone="Europe/Berlin")):
        np.testing.assert_array_equal(panel.values[:, 0], table.sales)
        assert list(panel.times.hour) == list(table.date.dt.hour)
    with pytest.raises(UserError, match=r"dataset\.timezone"):
        read(naive)
    assert list(train("model=last_value task.horizon=20", data=table).predict(table[:40]).date) == list(
        table.date[40:60]
    )


def test_date_and_time_in_separate_columns():
    table = sales(60, "30min")
    panel = read(table.assign(clock=table.date.dt.strftime("%I:%M %p"), date=table.date.dt.date).to_csv(index=False))
    assert (list(panel.times), Step.parse(panel.step).season) == (list(table.date), 48)


def test_a_total_under_rows_without_times_is_left_out():
    numbered = CLEAN.drop(columns="date").to_csv(index_label="row")
    np.testing.assert_array_equal(read(f"{numbered}Total,90000,4800\n").values, read(numbered).values)


def test_spellings_of_a_class_are_one_class():
    table = sample_file("classification")[0]
    table.assign(label=table.label.mask(table.case == "c02", " FAST")).to_csv("cases.csv", index=False)
    assert set(File(Path("cases.csv")).labelled_cases().labels) == {"fast", "slow"}


def test_long_rows_become_series():
    table = sample_file("short_term_forecast")[0].sample(frac=1, random_state=0)
    table.loc[3, "shop"] = "Shop\xa00 "
    panel = read(table.to_csv(index=False))
    assert (panel.layout["id"], panel.lengths.tolist()) == (["shop"], [60, 65, 70, 75, 80, 85])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "empty"),
        ("date,sales\n", "no rows"),
        (TEXT.replace(str(CLEAN.sales[7]), "12x4"), "line 9, column 'sales': '12x4'"),
        (TEXT.replace("2021-01-09", "2021-13-45"), "line 10, column 'date'"),
        (TEXT.replace("2021-01-09", "2021-01-08"), "line 10.*repeats the time of line 9"),
        (TEXT.replace("2021-01-09,", "2021-01-09,1,"), "line 10: 4 fields"),
        (TEXT[: TEXT.rindex(",")], "line 61: 2 fields"),
        (CLEAN[:10].to_csv(index=False, date_format="%d/%m/%Y"), "day_first"),
        ("date;n\n2021-01-01;1.234\n2021-01-02;2.345\n", "dataset.decimal"),
        (
            sales(60, "s").to_csv(index=False).replace("2021-01-01 00:00:30", "2201-01-01 00:00:30"),
            "line 32.*mistyped",
        ),
        (TEXT.replace("visits", "sales"), "two columns named"),
    ],
    ids=range(11),
)
def test_a_broken_or_ambiguous_file_is_named(text, complaint):
    with pytest.raises(UserError, match=complaint):
        read(text)


def test_a_short_file_gets_a_look_back_that_fits_or_a_count(cli):
    CLEAN.to_csv("f.csv", index=False)
    assert "Look-back 14, to fit" in cli("dataset=file dataset.path=f.csv model=ridge task.horizon=5 plots=false")
    assert "about 290 rows" in cli("dataset=file dataset.path=f.csv", status=1)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("0\t1\t0.5\n10\t1\t0.6\n", "walk.txt has 3 columns"),
        ("0\t1\t0.5\t1.5\n10\t1\t0.6\t1.5\n20\t1\tabc\t1.5\n30\t1\t0.7\t1.5\n", "walk.txt, line 3"),
        ("0\t1\t0.5\t1.5\n10\t1\t0.6\t1.5\n10\t1.0\t0.7\t1.5\n", "walk.txt, line 3.*line 2"),
        (
            "".join(f"{10 * i}\t1\t{i / 2}\t1.5\n" for i in range(90) if i % 15),
            r"walk.txt has no track of 20.*longest has 14",
        ),
    ],
    ids=range(4),
)
def test_broken_tracks_are_named(text, complaint):
    Path("walk.txt").write_text(text)
    with pytest.raises(UserError, match=complaint):
        prepared("task=trajectory dataset=file dataset.path=walk.txt")


@pytest.mark.parametrize("seed", range(8))
def test_archive_formats_round_trip_and_name_a_truncated_line(seed):
    random = np.random.default_rng(seed)
    cases = [random.normal(size=(random.integers(2, 9), 2)) * 10.0 ** random.integers(-5, 5) for _ in range(5)]
    cases[1][0, 0] = np.nan
    texts = [[",".join(map(str, channel)).replace("nan", "?") for channel in case.T] for case in cases]
    files = {
        "a.ts": (
            "@classLabel true a-1 B\n@data",
            [f"{':'.join(text)}:a-1" for text in texts],
            lambda path: read_ts(path).panel.values[:, 0],
        ),
        "a.tsf": (
            "@attribute name string\n@data",
            [f"T{i}:{t[0]}" for i, t in enumerate(texts)],
            lambda path: read_tsf(path).values[:, 0],
        ),
        "a.csv": (
            "," * 9 + "\n",
            [f"Y{i},{t[0]}".replace("?", "nan") + "," * (8 - t[0].count(",")) for i, t in enumerate(texts)],
            lambda path: np.concatenate(list(read_rows(path).values())),
        ),
    }
    for name, (header, lines, parse) in files.items():
        Path(name).write_text("\n".join([header, *lines]))
        np.testing.assert_array_equal(parse(Path(name)), np.concatenate(cases)[:, 0])
        Path(name).write_text("\n".join([header, *lines[:-1], lines[-1][: lines[-1].index(",") + 1]]))
        with pytest.raises(UserError, match=f"{name}, line 7"):
            parse(Path(name))


def test_benchmarks_in_their_documented_layouts():
    random = np.random.default_rng(0)
    for folder in ("PSM", "SWaT", "SMD", "m4"):
        Path(folder).mkdir()
    rows, labels = (
        pd.DataFrame(random.normal(size=(300, 3))).add_prefix("feature_"),
        np.arange(300) // 10 == 20,
    )
    tables = {
        "train": rows.mask(rows > 2),
        "test": rows.add(9 * labels, axis=0),
        "test_label": pd.DataFrame({"label": 1 * labels}),
    }
    for name, table in tables.items():
        table.to_csv(f"PSM/{name}.csv", index_label="timestamp_(min)")
        np.save(f"SMD/SMD_{name}.npy", table.squeeze())
    rows.assign(label=0).to_csv("SWaT/swat_train2.csv", index=False)
    tables["test"].assign(label=1 * labels).to_csv("SWaT/swat2.csv", index=False)
    for dataset in ("psm", "swat", "smd"):
        assert train(f"task=anomaly_detection dataset={dataset} data_dir=. model=mean").result["metrics"]["test"][
            "pr_auc"
        ] == pytest.approx(1)
    quarters = pd.DataFrame(np.outer([1, 2], np.tile([5, 9, 2, 4], 12)), index=["Q1", "Q2"])
    quarters.iloc[:, :40].to_csv("m4/Quarterly-train.csv", quoting=1)
    quarters.iloc[:, 40:].to_csv("m4/Quarterly-test.csv", quoting=1)
    result = train("task=short_term_forecast dataset=m4 dataset.group=quarterly data_dir=. model=naive2").result
    assert result["metrics"]["test"]["smape"] == pytest.approx(0, abs=1e-3)


def test_tiny_classes_and_an_overlong_test_case():
    header = "@classLabel true a b c new\n@data\n"
    Path("train.ts").write_text(header + "1,2,3:a\n3,2,1:b\n3,1,0:b\n0,5,0:c\n")
    Path("test.ts").write_text(header + "1,1.5,2,2.5,3:a\n3,?,1:b\n9,9:new\n")
    line = "task=classification dataset=file dataset.path=train.ts dataset.test_path=test.ts"
    assert train(f"{line} {TINY}").result["windows"] == {"train": 3, "val": 1, "test": 3}
    assert train(f"{line} model=rocket").result["metrics"]["test"]["accuracy"] == pytest.approx(2 / 3)


def test_downloads_are_checked_before_they_are_kept(cli):
    Path("site").mkdir()
    Path("site/f.csv").write_text(TEXT.replace("visits", "OT"))
    digest = hashlib.sha256(Path("site/f.csv").read_bytes()).hexdigest()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="site")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/f.csv"
        line = f"dataset=exchange data_dir=data model=last_value task.horizon=3 plots=false dataset.url={url}"
        assert "60 rows of 2 channels" in cli(line, status=1)
        assert "hash" in cli(f"{line} dataset.shape=[60,2] +dataset.sha256=a{'0' * 63}", status=1)
        assert not list(Path("data/exchange_rate").iterdir())
        cli(f"{line} dataset.shape=[60,2] +dataset.sha256={digest}")
        server.shutdown()
    cli(line)
    assert f"Save {url} as {Path('empty/exchange_rate/exchange_rate.csv').resolve()}" in cli(
        f"{line} data_dir=empty", status=1
    )
