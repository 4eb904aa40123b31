import logging
import warnings
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from tests.reporting.made_up import RUNS, write_run
from tsbench.chart import Chart
from tsbench.reporting import canvas
from tsbench.reporting.date_ticks import date_ticks
from tsbench.reporting.drawing import draw

EPOCH = pd.Timestamp(0).as_unit("s")


@pytest.fixture
def figures(monkeypatch):
    """Each figure that is saved."""
    saved, save = [], Figure.savefig

    def save_and_keep(figure, *arguments, **options):
        save(figure, *arguments, **options)
        saved.append(figure)

    monkeypatch.setattr(Figure, "savefig", save_and_keep)
    return saved


def days(start, periods, freq):
    return np.asarray((pd.date_range(start, periods=periods, freq=freq) - EPOCH) / pd.Timedelta(days=1))


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (days("2017-12-29", 120, "h"), ["29 Dec\n2017", "30 Dec", "31 Dec", "1 Jan\n2018", "2 Jan"]),
        (days("2018-12-31", 3, "YE"), ["2018", "2019", "2020"]),
        (days("2020-11-30", 9, "ME"), ["Nov\n2020", "Jan\n2021", "Mar", "May", "Jul"]),
        (days("2024-02-28", 3, "D"), ["28 Feb\n2024", "29 Feb", "1 Mar"]),
        (
            days("2024-03-01 22:00", 17, "15min")[::4],
            ["22:00\n1 Mar 2024", "23:00", "00:00\n2 Mar 2024", "01:00", "02:00"],
        ),
    ],
)
def test_dates_are_labelled_as_they_are(x, expected):
    assert date_ticks(x)[1] == expected


@pytest.mark.parametrize("freq", ["100ms", "s", "min", "h", "D", "B", "W", "MS", "QE"])
def test_every_tick_reads_as_the_time_at_which_it_stands(freq):
    random = np.random.default_rng(0)
    for _ in range(15):
        x = days(pd.Timestamp("1960-01-01") + pd.Timedelta(days=random.integers(25_000)), random.integers(2, 500), freq)
        ticks, labels = date_ticks(x)
        assert 2 <= len(ticks) <= 10
        context = ""
        for tick, label in zip(ticks, labels, strict=True):
            upper, _, lower = label.partition("\n")
            context = lower or context
            text = f"{context} {upper}" if ":" in upper else f"{upper} {context}"
            period, time = pd.Period(text.strip()), (EPOCH + pd.Timedelta(days=tick)).round("ms")
            assert period.start_time <= time <= period.end_time


def test_a_forecast_names_its_level_in_a_legend_that_covers_no_data(figures):
    chart = Chart("sales", "date", band=[[19_002], [1], [3]], band_level=80)
    chart.line("observed", [19_000, 19_001], [1, 2])
    chart.line("predicted", [19_002], [2])
    draw([chart, chart], BytesIO())
    (figure,) = figures
    (legend,) = figure.legends
    assert [text.get_text() for text in legend.get_texts()] == ["observed", "predicted", "80 % interval"]
    assert not any(legend.get_window_extent().overlaps(axes.get_tightbbox()) for axes in figure.axes)
    assert figure.axes[0].lines[1].get_marker() == "o"  # a line of one step would not show


def test_a_model_keeps_its_colour_when_the_ranking_changes(cli, figures):
    for dataset, scores in {"etth1": (0.1, 0.2), "weather": (0.2, 0.1)}.items():
        for model, score in zip("ab", scores, strict=True):
            folder = write_run(model, score, dataset=dataset)
            folder.write("charts", [{"title": "", "lines": {"predicted": [[0, 1], [0, score]]}}])
    cli("report", RUNS)
    lines = [line for figure in figures for axes in figure.axes for line in axes.lines if line.get_label() in "ab"]
    colours = {(line.get_label(), line.get_color()) for line in lines}
    assert (len(lines), len(colours), len({colour for _, colour in colours})) == (8, 2, 2)


def test_a_logarithmic_axis_is_labelled_with_plain_numbers(cli, figures):
    for power in range(10):
        write_run("a", 0.5, config={"optimizer.lr": 0.1 / 2**power})
    cli("report", RUNS)
    assert "0.001" in [label.get_text() for label in figures[0].axes[0].get_xticklabels()]


def test_characters_without_a_font_give_one_sentence_and_no_warning(monkeypatch, caplog):
    monkeypatch.setattr(canvas, "_fonts", lambda: ["DejaVu Sans"])
    monkeypatch.setattr(canvas, "log", logging.getLogger("drawing"))
    canvas._advise_a_font.cache_clear()
    chart = Chart("销售额")
    chart.line("東京", [0, 1], [0, 1])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        draw([chart], BytesIO())
    assert caplog.text.count("Noto Sans CJK") == 1
