"""Each calendar is recognised, has no invented rows, and is continued as pandas continues it."""

import numpy as np
import pandas as pd
import pytest

from tests.data.test_layouts import saved
from tsbench import UserError
from tsbench.data import terms
from tsbench.data.steps import Step


def dates(freq, rows=100, start="2019-01-07"):
    return pd.date_range(start, periods=rows, freq=freq)


def when(times, condition):
    return times[condition(times)]


def table_of(times, name="date"):
    return pd.DataFrame({name: times, "y": np.random.default_rng(0).normal(size=len(times))})


def following(panel, count):
    return terms.keys(panel, np.full(count, len(panel.values) - 1), np.arange(count) + 1)


CALENDARS = {
    "1h Mon-Fri 09:00-17:00": when(dates("h", 600), lambda t: (t.day_of_week < 5) & t.hour.isin(range(9, 18))),
    "1h Mon-Sun 06:00-21:00": when(dates("h", 150), lambda t: t.hour.isin(range(6, 22))),
    "1h Mon-Fri 00:00-23:00": when(dates("h", 600), lambda t: t.day_of_week < 5),
    "1h Mon-Fri 09:30-11:30 14:30-17:30 Sat 09:30-11:30": when(
        dates("h", 1000, "2019-01-07 00:30"),
        lambda t: (
            (t.hour.isin(range(9, 12)) & (t.day_of_week < 6)) | (t.hour.isin(range(14, 18)) & (t.day_of_week < 5))
        ),
    ),
    "1h Mon-Sun 07:00-07:00 14:00-14:00 21:00-21:00": when(dates("h", 900), lambda t: t.hour.isin([7, 14, 21])),
    "1D Mon-Sat": when(dates("D"), lambda t: t.day_of_week < 6),
    "1D Mon-Thu Sun": when(dates("D"), lambda t: ~t.day_of_week.isin([4, 5])),
    "1D Mon Wed Fri": when(dates("D"), lambda t: t.day_of_week.isin([0, 2, 4])),
    "1B": dates("B"),
    "28D": dates("28D"),
    "14D": dates("14D"),
    "1BME": dates("BME"),
    "3BMS": dates("BQS"),
    "1WOM-3FRI": dates("WOM-3FRI"),
    "1M": dates("MS") + pd.Timedelta(days=19),
    "1M 30": pd.DatetimeIndex([pd.Timestamp("2018-12-30") + pd.DateOffset(months=n) for n in range(99)]),
    "1M 1 15": dates("SMS"),
    "1M 15 31": dates("SME"),
    "1M 1 11 21": when(dates("D", 900), lambda t: t.day.isin([1, 11, 21])),
}


@pytest.mark.parametrize("step", CALENDARS)
def test_a_calendar_is_found_and_continued(step):
    times = CALENDARS[step]
    panel = saved(table_of(times[:-12]).drop(index=20)).series()
    assert (panel.step, str(Step.parse(step))) == (step, step)
    assert (list(panel.times), list(following(panel, 12).date)) == (list(times[:-12]), list(times[-12:]))
    short = saved(table_of(times[-15:-12]), "short.csv").series(panel.layout)
    assert list(following(short, 12).date) == list(times[-12:])


def test_cycles():
    cycles = {"1h": (24, 168, 8736), "1D": (7, 364), "1B": (5, 260), "7D": (52,), "1MS": (12,), "SMS": (24,)}
    cycles |= {"1h Mon-Fri 09:00-17:00": (9, 45, 2340), "1D Mon-Sat": (6, 312), "12MS": ()}
    assert {step: Step.parse(step).cycles for step in cycles} == cycles


@pytest.mark.parametrize("seed", range(10))
def test_chance_gaps_and_outages_are_no_schedule(seed):
    random = np.random.default_rng(seed)
    for freq, rows in (("h", 400), ("D", 120)):
        kept = random.random(rows) < random.uniform(0.4, 1)
        kept[(outage := random.integers(rows // 2)) : outage + 30] = False
        assert saved(table_of(dates(freq, rows)[kept])).series().step == f"1{freq}"


def test_holidays_and_the_odd_saturday_leave_a_schedule_whole():
    times = dates("B", 200).delete([30, 90]).append(pd.DatetimeIndex(["2019-03-09"])).sort_values()
    panel = saved(table_of(times)).series()
    assert (panel.step, len(panel.times), set(times) <= set(panel.times)) == ("1B", 201, True)


def test_market_hours_keep_to_the_wall_clock_when_it_changes():
    times = when(dates("30min", 900, "2024-03-01"), lambda t: (t.day_of_week < 5) & t.hour.isin(range(10, 16)))
    times = times.tz_localize("America/New_York")
    panel = saved(table_of(times)).series()
    assert (panel.step, list(terms.keys(panel, np.arange(len(times))).date)) == (
        "30min Mon-Fri 10:00-15:30",
        list(times),
    )


def test_each_row_keeps_its_offset():
    table = table_of(pd.date_range("2024-01-01", periods=330, tz="Europe/Berlin"))
    panel = saved(table).series()
    assert terms.keys(panel, np.arange(330)).to_csv(index=False) == table[["date"]].to_csv(index=False)


@pytest.mark.parametrize(
    ("spellings", "options"),
    [
        ({"week": "%G%V"}, {}),
        ({"when": "%G%V"}, {"date_format": "%G%V"}),
        ({"when": "%G-W%V"}, {}),
        ({"when": "%G-%V"}, {}),
        ({"year": "%G", "week": "%V"}, {}),
        ({"a": "%G", "b": "%V"}, {"time": ["a", "b"]}),
    ],
    ids=str,
)
def test_weeks_come_back_as_weeks(spellings, options):
    weeks = pd.DataFrame({name: dates("7D", 106).strftime(spelling) for name, spelling in spellings.items()})
    panel = saved(weeks[:103].assign(y=1.5), **options).series()
    assert len(panel.values) == 103
    assert (
        following(panel, 3).astype(str).to_numpy().tolist()
        == weeks[103:].map(lambda x: x.lstrip("0")).to_numpy().tolist()
    )


@pytest.mark.parametrize("spelling", ["%d.%m.%Y;%H.%M.%S", "%d/%m/%Y %H.%M.%S", "%Y-%m-%d;%H", "%Y%m%d;%H%M"])
def test_clocks(spelling):
    times = dates("h", 300, "2021-05-10 18:00")
    header = "Tag;Zeit;y\n" if ";" in spelling else "Zeit;y\n"
    assert list(saved(header + "".join(f"{time:{spelling}};1,5\n" for time in times)).series().times) == list(times)


def test_times_of_day_alone_run_past_midnight():
    times = dates("min", 100, "1970-01-01 23:00")
    assert list(saved(table_of(times.strftime("%H:%M"), "time")).series().times) == list(times)


@pytest.mark.parametrize("freq", ["33333us", "h", "B", "7D"])
@pytest.mark.parametrize("stray", ["9999-12-31 00:00:00", "1600-01-03 00:00:00"])
def test_a_stray_date_is_named(freq, stray):
    table = table_of(dates(freq).astype(str))
    table.loc[50, "date"] = stray
    with pytest.raises(UserError, match="line 52"):
        saved(table).series()


def test_rounded_milliseconds():
    panel = saved(table_of((np.arange(300) * 1000 / 30).round().astype(int), "ms")).series()
    assert list(following(panel, 3).ms) == [10000, 10033, 10067]


@pytest.mark.parametrize(("rate", "decimals"), [(30, 3), (30, 2), (256, 3), (256, 6), (100, 2)])
def test_rounded_seconds(rate, decimals):
    seconds = (np.arange(7, 2007) / rate).round(decimals)
    panel = saved(table_of(seconds[:-5], "time").drop(index=50)).series()
    assert (float(panel.step), len(panel.values)) == (pytest.approx(1 / rate), 1995)
    np.testing.assert_allclose(following(panel, 5).time, seconds[-5:], rtol=0, atol=1.1e-6)
    stamps = pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")
    assert Step.parse(saved(table_of(stamps)).series().step).length / pd.Timedelta("1s") == pytest.approx(1 / rate)


@pytest.mark.parametrize("period", [59.5, 60, 60.5])
def test_a_drifting_clock(period):
    seconds = (np.arange(500) * period + np.random.default_rng(0).uniform(-2, 2, 500)).round()
    times = pd.Timestamp("2024-01-01 08:00") + pd.to_timedelta(seconds, "s")
    panel = saved(table_of(times)).series()
    assert (panel.step, list(panel.times)) == ("1min", list(times))
    snapped = saved(table_of(times), step="1min").series()
    assert list(snapped.times) == list(pd.date_range("2024-01-01 08:00", times[-1].round("min"), freq="min"))
    assert np.isfinite(snapped.values).sum() >= min(500, len(snapped.values)) - 2


def test_series_with_different_steps_each_keep_their_own():
    times = {"a": dates("D", 60), "b": dates("7D", 20), "c": dates("MS", 20), "d": dates("h", 20)}
    panel = saved(pd.concat(table_of(part[:-1]).assign(id=name) for name, part in times.items())).series()
    assert (panel.step, np.isnan(panel.values).any()) == ("1D", False)
    assert list(terms.keys(panel, panel.bounds[1:] - 1, 1, panel.step).date) == [part[-1] for part in times.values()]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({}, "line 12.*does not fit steps of 1h"),
        ({"step": "1h Noday"}, "is no time step"),
        ({"date_format": "%G%j"}, "date_format=%G%j cannot be used"),
    ],
)
def test_what_prevents_a_grid_is_named(options, complaint):
    table = table_of(dates("h"))
    table.loc[10, "date"] += pd.Timedelta("28min")
    with pytest.raises(UserError, match=complaint):
        saved(table, **options).series()
