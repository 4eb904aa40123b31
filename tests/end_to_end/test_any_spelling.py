"""However a table is written, training, saving, loading and predict give the clean table's answer."""

import os
from contextlib import suppress
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest

import tsbench
from tests.data.test_calendars import CALENDARS, dates
from tests.helpers import train

SEEDS = range(int(os.environ.get("TSBENCH_TEST_SEEDS", "5")))
RUNS = {
    "forecast": "model=ridge task.horizon=3",
    "long_term_forecast": "model=ridge task.horizon=3 task.lookback=8",
    "short_term_forecast": "model=last_value task.horizon=3",
    "imputation": "model=interpolation task.lookback=8",
    "anomaly_detection": "model=pca task.lookback=4",
    "classification": "model=rocket",
    "trajectory": "model=constant_velocity task.lookback=4 task.horizon=3",
}
TIMES = [dates(freq) for freq in ("15min", "h", "D", "7D", "MS", "ME")] + list(CALENDARS.values())
DAY_SPELLINGS = ("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y")
CLOCK_SPELLINGS = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%H.%M.%S")
NAMES = ("North / East", "00501", "aB3x", "Ab3X", "Zürich", 'the "old", one')


def clean_table(task, random):
    """The table, its columns of values, and the times that follow it."""
    noise = np.random.default_rng(random.randrange(2**32))
    if task == "trajectory":
        person, step = np.indices((30, 10)).reshape(2, -1)
        x, y = noise.normal(0.4, 0.1, (2, 30, 10)).cumsum(2).reshape(2, -1).round(2)
        return pd.DataFrame({"frame": 10 * (3 * person + step), "id": person, "x": x, "y": y}), ["x", "y"], None
    channels, following = random.choice([["value"], ["heat", "flow"]]), None
    if task == "classification":
        case, step = np.indices((20, 12)).reshape(2, -1)
        table = pd.DataFrame({"case": [f"c{n:02}" for n in case], "t": step, "label": np.where(case % 2, "up", "down")})
        signal = step * (case % 2 - 0.5)
    else:
        times = random.choice(TIMES)[:150]
        names = sorted(random.sample(NAMES, random.choice([1, 3])))
        table = pd.MultiIndex.from_product([names, times[:-3]], names=["place", "date"]).to_frame(index=False)
        table, following = table.drop(columns="place") if len(names) == 1 else table, times[-3:]
        signal = 5 * np.sin(np.arange(len(table)))
    for channel in channels:
        table[channel] = (50 + signal + noise.normal(size=len(table))).round(2)
    table.loc[random.sample([5, 16, 27, 38], random.choice([0, 2, 4])), channels] = np.nan
    return table, channels, following


def spell_dates(table, random):
    spelling = random.choice(DAY_SPELLINGS)
    options = f"dataset.day_first={spelling.startswith('%d')}" if table.date.dt.day.max() <= 12 else ""
    days = table.date.dt.strftime(spelling)
    if (table.date == table.date.dt.normalize()).all():
        return table.assign(date=days), options
    clocks = table.date.dt.strftime(random.choice(CLOCK_SPELLINGS[: 4 if "b" not in spelling.lower() else 3]))
    if random.random() < 0.5:
        return table.assign(date=days, clock=clocks), options
    return table.assign(date=days + " " + clocks), options


def lay_out(table, channels, random):
    """Times across the header, or long rows in any order and perhaps without the empty ones."""
    time = "date" if "date" in table else "t"
    if channels == ["value"] and "clock" not in table and table.shape[1] > 2 and random.random() < 0.6:
        names = [name for name in table if name not in (time, "value")]
        wide = table.pivot(index=names, columns=time, values="value")[table[time].unique()]
        return (wide.add_prefix("t") if time == "t" else wide).reset_index()
    if random.random() < 0.4:
        table = table.dropna()
    if "frame" in table:  # pedestrians keep their order of appearance
        return random.choice([table, table.sort_values("frame", kind="stable")])
    table = table[random.choice([list(table), channels + [name for name in table if name not in channels]])]
    return random.choice([table, table[::-1], table.sample(frac=1, random_state=0)])


def write(table, channels, random):
    """The file, and the options that it needs."""
    table, options = spell_dates(table, random) if "date" in table else (table, "")
    table = lay_out(table, channels, random)
    match random.choice(["csv"] * 6 + ["parquet", "xlsx"]):
        case "parquet":
            table.to_parquet("f.parquet", index=False)
            return Path("f.parquet"), options
        case "xlsx":
            table.to_excel("f.xlsx", index=False, startrow=random.choice([0, 2]))
            return Path("f.xlsx"), options
    separator, decimal = random.choice([",.", ";,", ";.", "\t.", "\t,", "|."])
    # A code is told from data within a column, where it must repeat.
    gap = random.choice(["", "NA", "***", "#N/A"] + ["-999"] * (channels[0] in table))
    text = table.to_csv(index=False, sep=separator, decimal=decimal, na_rep=gap, quoting=random.choice([0, 0, 1]))
    text = random.choice(["", "", "Monthly export\n\n"]) + text + random.choice(["", "", "\nSource: our own\n"])
    encoding, newline = random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]), random.choice(["\n", "\r\n"])
    Path("f.csv").write_text(text, encoding, newline=newline)
    return Path("f.csv"), options


def through_a_saved_run(task, path, options):
    run = train(f"task={task} {RUNS[task]} dataset=file dataset.path={path} {options}")
    return run.result["metrics"]["test"], tsbench.load(run.path).predict(path)


def in_common_terms(answer):
    """A date and a clock are answered as one column, and cases in the file's order."""
    if "case" in answer:
        answer = answer.sort_values("case", ignore_index=True)
    if "datetime" in answer:
        answer = answer.drop(columns=["date", "clock"], errors="ignore")
    answer = answer.rename(columns={"datetime": "date"})
    return answer[sorted(answer)]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("task", RUNS)
def test_any_spelling_gives_the_clean_answer(task, seed):
    random = Random(f"{task} {seed}")
    table, channels, following = clean_table(task, random)
    table.to_csv("clean.csv", index=False)
    clean_scores, clean = through_a_saved_run(task, Path("clean.csv"), "")
    if "forecast" in task:
        assert list(clean.date.unique()) == list(following)
    elif task in ("imputation", "anomaly_detection"):
        assert list(clean.date) == list(table.date)
    if "place" in table:
        assert set(clean.place) == set(table.place)

    scores, answer = through_a_saved_run(task, *write(table, channels, random))
    assert scores == pytest.approx(clean_scores, rel=1e-3, abs=1e-5, nan_ok=True)
    pd.testing.assert_frame_equal(in_common_terms(answer), in_common_terms(clean), check_dtype=False, rtol=1e-3)


def damage(lines, random):
    row = random.randrange(len(lines))
    cells = lines[row].split(",")
    cells[random.randrange(len(cells))] = random.choice(["", "x", "1e400", "-0", '"', "9999-12-31", "1,2", "7"])
    return random.choice(
        [
            [*lines[:row], ",".join(cells), *lines[row + 1 :]],
            [*lines[:row], ",".join(cells), *lines[row:]],
            lines[: random.choice([1, 2, 3, 9])],
            lines[1:],
            lines + lines,
            [line.partition(",")[2] for line in lines],
            [line.rpartition(",")[0] for line in lines],
        ]
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("task", RUNS)
def test_a_damaged_file_is_answered_or_refused_in_words(task, seed):
    random = Random(f"damaged {task} {seed}")
    lines = clean_table(task, random)[0].to_csv(index=False).splitlines()
    for name in ("f.csv", "later.csv"):
        Path(name).write_text("\n".join(damage(lines, random)))
    with suppress(tsbench.UserError):
        run = train(f"task={task} {RUNS[task]} dataset=file dataset.path=f.csv")
        assert len(run.predict("later.csv"))
