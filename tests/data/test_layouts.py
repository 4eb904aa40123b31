"""Which columns are the time and the ids, and which way round a table is."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tsbench import UserError
from tsbench.data import terms
from tsbench.data.reading.file import File

DAYS = pd.date_range("2023-01-02", periods=30)


def saved(table, name="f.csv", **options):
    Path(name).write_text(table if isinstance(table, str) else table.to_csv(index=False))
    return File(Path(name), **options)


def crossed(**keys):
    table = pd.MultiIndex.from_product(keys.values(), names=list(keys)).to_frame(index=False)
    random = np.random.default_rng(0)
    return table.assign(count=random.poisson(4, len(table)), amount=random.normal(50, 5, len(table)).round(2))


def shuffled(table):
    return table.sample(frac=1, random_state=0)


@pytest.mark.parametrize("time", ["t", "week", "ts", "time_id", "Periode"])
def test_a_counter_is_the_time_whatever_its_name(time):
    table = crossed(shop=["a", "b", "c"], **{time: range(1, 21)})
    panel = saved(shuffled(table)).series()
    assert (panel.layout["time"], panel.layout["id"]) == ([time], ["shop"])
    np.testing.assert_array_equal(panel.values, table[["count", "amount"]])


@pytest.mark.parametrize(
    "keys",
    [
        {"region": ["n", "s"], "family": ["x", "y", "z"]},
        {"filiale": [1, 2, 3], "artikel": [10, 20, 30, 40]},
        {"lat": [50.5, 51.5], "lon": [7.25, 8.25]},
        {"zip": ["00501", "02134"]},
    ],
    ids=str,
)
def test_ids_are_the_columns_that_make_a_grid(keys):
    table = crossed(**keys, date=DAYS)
    random = np.random.default_rng(1)
    table = table.assign(
        sky=random.choice(["sun", "rain", "fog"], len(table)), promo=random.integers(2, size=len(table))
    )
    panel = saved(shuffled(table)).series()
    assert (panel.layout["id"], panel.columns) == (list(keys), ["count", "amount", "promo"])


def test_a_sparse_export_keeps_its_ids():
    table = crossed(city=["a", "b", "c"], item=[1, 2, 3, 4], date=DAYS).sample(frac=0.4, random_state=0)
    assert saved(table).series().layout["id"] == ["city", "item"]


def test_a_measured_quantity_or_a_remark_is_never_an_id():
    table = crossed(date=DAYS, shift=range(2)).drop(columns="shift")
    table["remark"] = np.random.default_rng(0).choice(list("abcdefgh"), len(table))
    with pytest.raises(UserError, match=r"line 3.*line 2.*dataset\.duplicates"):
        saved(table).series()
    for how in ("sum", "mean", "last"):
        expected = table.groupby("date")[["count", "amount"]].agg(how)
        np.testing.assert_allclose(saved(table, duplicates=how).series().values, expected)


def test_receipts_are_summed_by_shop_and_day_and_prices_are_not():
    table = crossed(shop=["a", "b"], date=DAYS, hour=[9, 13, 17]).drop(columns="count").assign(price=2.5)
    table["date"] += pd.to_timedelta(table.pop("hour") * 60 + np.arange(len(table)) % 50, "min")
    panel = saved(table, step="1D", duplicates="sum").series()
    np.testing.assert_allclose(panel.values[:, 0], table.amount.to_numpy().reshape(-1, 3).sum(1))
    assert (set(panel.values[:, 1]), list(panel.times[:30])) == ({2.5}, list(DAYS))


def test_rows_that_differ_in_any_column_are_not_repeats():
    table = crossed(date=DAYS).assign(note="a")
    assert len(saved(pd.concat([table, table[3:4]])).series().values) == 30
    with pytest.raises(UserError, match=r"line 32.*line 5"):
        saved(pd.concat([table, table[3:4].assign(note="b")])).series()


def test_two_readings_are_both_named_unless_a_name_decides():
    with pytest.raises(UserError, match=r"time=\[a\]' 'dataset.id=\[b\].*time=\[b\]' 'dataset.id=\[a\]"):
        saved(crossed(a=range(10), b=range(12))).series()
    table = crossed(ordered=DAYS).assign(shipped=DAYS + pd.Timedelta(days=3))
    with pytest.raises(UserError, match=r"ordered.*shipped"):
        saved(table).series()
    assert saved(table.rename(columns={"shipped": "date"})).series().layout["time"] == ["date"]


def test_a_meter_that_rises_steadily_is_no_time():
    table = crossed(row=range(200)).drop(columns=["row", "count"])
    assert saved(table.assign(total=table.amount.cumsum().round())).series().columns == ["amount", "total"]


def test_a_cycle_or_a_measurement_with_a_name_of_time_is_no_time():
    table = crossed(year=range(5), month=range(1, 13)).drop(columns="year").rename(columns={"amount": "T"})
    assert saved(table).series().layout["time"] == []


@pytest.mark.parametrize(
    ("header", "following"),
    [
        ([str(year) for year in range(1990, 2002)], 2002),
        ([f"Y{year}" for year in range(1990, 2002)], 2002),
        ([f"{year} [YR{year}]" for year in range(1990, 2002)], 2002),
        ([f"{day.month}/{day.day}/23" for day in DAYS[10:22]], DAYS[22]),
        ([f"2020-{month:02}" for month in range(1, 13)], pd.Timestamp("2021-01-01")),
        ([f"d_{day}" for day in range(1, 13)], 13),
        ([str(day) for day in range(1, 13)], 13),
    ],
    ids=range(7),
)
def test_times_across_the_header(header, following):
    values = np.random.default_rng(0).integers(100, size=(4, 12))
    names = pd.DataFrame({"Province": ["", "East", "West", ""], "Country": ["Z", "B", "B", "A"]})
    if "1" in header[0][-1]:
        names = pd.DataFrame({"Country": list("ZBCA")})
    table = names.assign(Lat=[1.5, 2.5, 3.5, 4.5]).join(pd.DataFrame(values, columns=header))
    file = saved(f'"Data Source","Somewhere",\n\n{table.to_csv(index=False)}')
    panel = file.collection()
    np.testing.assert_array_equal(panel.with_columns(["value"]).values.ravel(), values.ravel())
    answer = terms.keys(file.collection(panel.layout), panel.bounds[1:] - 1, 1)
    assert answer.to_numpy().tolist() == [[*row, following] for row in names.to_numpy()]


def test_channels_named_by_years_stay_channels_beside_regular_dates():
    table = pd.DataFrame(np.eye(30)[:, :3], columns=["2019", "2020", "2021"]).assign(date=DAYS)
    assert saved(table).series().columns == ["2019", "2020", "2021"]


@pytest.mark.parametrize("style", ["numbered", "named cases", "two channels", "no header"])
def test_one_row_a_case(style):
    values, classes = np.random.default_rng(0).normal(size=(12, 20)).round(2), ["1.0", "2.0"] * 6
    table = pd.DataFrame(values).add_prefix("t").assign(label=classes)
    if style == "named cases":
        table = table.rename(columns=lambda name: name.replace("t", "reading_")).assign(name=list("lkjihgfedcba"))
    if style == "two channels":
        table.columns = [*(f"{axis}_{step}" for axis in "xy" for step in range(10)), "label"]
        values = values.reshape(12, 2, 10).transpose(0, 2, 1)
    file = saved(table.set_index("label").to_csv(header=False, sep="\t") if style == "no header" else table)
    cases = file.labelled_cases()
    assert cases.labels == classes
    unlabelled = saved(table.drop(columns="label").to_csv(index=False, header=style != "no header"), "new.csv")
    for panel in (cases.panel, unlabelled.labelled_cases(like=cases.panel.layout).panel):
        np.testing.assert_array_equal(panel.values.ravel(), values.ravel())


def test_cases_go_by_their_counter_and_not_by_the_day_of_recording():
    table = crossed(run=range(10), t=range(15)).drop(columns="count")
    table = table.assign(day=DAYS[table.run], label=np.where(table.run % 2, "Aa", "aa"))
    cases = saved(shuffled(table)).labelled_cases()
    np.testing.assert_array_equal(cases.panel.with_columns(["amount"]).values[:, 0], table.amount)
    assert cases.labels == ["aa", "Aa"] * 5


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Price,Close,Open\nTicker,ACME,ACME\nDate,,\n", ["Date", "Close", "Open"]),
        ("Price,Close,Close\nTicker,ACME,BOLT\nDate,,\n", ["Date", "ACME", "BOLT"]),
        ("date,heat,damp\nUTC,°C,%\n", ["date", "heat", "damp"]),
        ('date,"Sales\n(EUR)","Site\r\nvisits"\n', ["date", "Sales (EUR)", "Site visits"]),
        (",A,,B,\ndate,in,out,in,out\n", ["date", "A in", "A out", "B in", "B out"]),
    ],
    ids=range(5),
)
def test_headers_of_several_lines(header, names):
    values = np.random.default_rng(0).normal(size=(30, len(names) - 1))
    panel = saved(header + pd.DataFrame(values, DAYS).to_csv(header=False)).series()
    assert panel.layout["time"] + panel.columns == names
    np.testing.assert_array_equal(panel.values, values)


@pytest.mark.parametrize(
    "keys",
    [
        {"store": ["North / East", "North"], "item": ["East / Milk", "Milk"]},
        {"id": ["00501", "501", "1234567890123456789", "1234567890123456790"]},
        {"id": ["aB3x", "Ab3X", "ABC", "abc", "10 m²", "a  b", "NA"]},
    ],
    ids=range(3),
)
def test_ids_come_back_as_they_went_in(keys):
    table = crossed(**keys, date=DAYS[:4])
    panel = saved(table).series()
    answer = terms.keys(panel, np.arange(len(table))).assign(amount=panel.values[:, 1])
    assert sorted(answer.to_numpy().tolist()) == sorted(table[answer.columns].to_numpy().tolist())


def test_codes_that_differ_in_capitals_stay_apart_at_different_times_too():
    assert saved(crossed(date=DAYS).assign(id=["aB3x"] * 15 + ["Ab3X"] * 15)).series().ids == ["Ab3X", "aB3x"]


@pytest.mark.parametrize(
    ("columns", "second_start"),
    [
        (["date", "market"], "2023-02-01"),
        (["Filiale", "date"], "2023-02-01"),
        (["date", "Filiale"], "2021-06-01"),
        (["date", "item", "shop"], "2023-02-01"),
    ],
    ids=str,
)
def test_series_that_follow_one_another_keep_their_id(columns, second_start):
    parts = {"a": DAYS, "b": pd.date_range(second_start, periods=30)}
    items = ["x", "y"] if "item" in columns else ["x"]
    table = pd.concat(crossed(shop=[key], item=items, date=days) for key, days in parts.items())
    table = table.assign(market=table.shop, Filiale=table.shop)
    assert list(saved(table[[*columns, "amount"]]).series().lengths) == [30, 30] * len(items)


def test_series_on_their_own_clocks_keep_their_id():
    table = crossed(probe=["a", "b", "c"], time=pd.date_range("2023", periods=30, freq="10min"))
    table["time"] += pd.to_timedelta(np.random.default_rng(0).integers(9, size=90), "s")
    assert list(saved(table).series().lengths) == [30, 30, 30]


def test_phases_and_weekdays_of_one_series_are_no_ids():
    table = crossed(date=pd.bdate_range("2023", periods=60)).assign(phase=["before"] * 30 + ["after"] * 30)
    assert saved(table.assign(weekday=table.date.dt.day_name())).series().ids == [""]


@pytest.mark.parametrize("rows", [2, 3, 4])
def test_very_few_rows(rows):
    table = crossed(date=DAYS[:rows])
    assert saved(table).series().values.shape == (rows, 2)
    panel = saved(pd.concat([table.assign(shop="old"), table[-1:].assign(shop="new")])).series()
    assert (panel.ids, list(panel.lengths), panel.step) == (["new", "old"], [1, rows], "1D")


def test_future_rows_extend_and_fill_the_series():
    table = crossed(shop=[1, 2], date=DAYS[:10]).assign(event=["", "fair"] * 10, promo="no")
    file = saved(table)
    like = file.collection().layout | {"categorical": ["event"]}
    plan = pd.DataFrame({"DATE": ["11.01.2023", "13.01.2023"], "promo": [True, True], "event": ["ball", None]})
    for future in (plan, saved(pd.concat([plan.assign(shop=2), plan.assign(shop=1)]), "plan.csv").path):
        panel = File(file.path, day_first=True).collection(like, future)
        assert (panel.ids, list(panel.times[:12])) == (["1", "2"], list(DAYS[:12]))
        assert panel.categories == {"event": ["ball", "fair"]}
        np.testing.assert_array_equal(panel.values[-4:, 2:], [[np.nan, 0], [0, 1], [np.nan, np.nan], [np.nan, 1]])
        np.testing.assert_array_equal(panel.values[:10, 1], table.amount[:10])
