"""The .ts format of the UEA archive and the .tsf format of the Monash repository."""

import logging
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tsbench.data.kinds import Cases, Panel
from tsbench.data.limits import MAX_GROWTH, check_shape
from tsbench.data.reading.delimited import read_text
from tsbench.data.steps import Step
from tsbench.errors import UserError

log = logging.getLogger(__name__)
# What a unit's name starts with, in frequencies such as `daily` and `15_minutes`.
FREQUENCIES = {"year": "12M", "quarter": "3M", "month": "1M", "week": "7D", "da": "1D", "hour": "1h"}
FREQUENCIES |= {"half_hour": "30min", "minute": "1min", "second": "1s"}


def _sections(path: Path) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The header's tags with their text, and the data lines, each with the words that locate it."""
    tags: list[tuple[str, str]] = []
    lines = (line.strip() for line in read_text(path).splitlines())
    numbered = ((f"{path.name}, line {n}", line) for n, line in enumerate(lines, 1) if line and line[0] not in "#%")
    for place, line in numbered:
        if line[0] != "@":
            raise UserError(f"{place}: data before the @data line. Is this a {path.suffix} file?")
        tag, text = [*line[1:].split(maxsplit=1), "", ""][:2]
        if tag.lower() == "data":
            break
        tags.append((tag.lower(), text))
    if not (data := list(numbered)):
        raise UserError(f"{path.name} has no series after a @data line.")
    return tags, data


def parse_values(text: str, place: str) -> np.ndarray:
    try:
        values = np.array(text.replace("?", "nan").split(","), float)
    except ValueError as error:
        raise UserError(f"{place}: {str(error)[:80]}. Is the line cut short?") from error
    if np.isinf(values).any():
        raise UserError(f"{place}: a value is infinite; write ? for a missing one.")
    return values


def _rows_of(stamps: list[str], place: str) -> np.ndarray:
    """The row of each time stamp: on the stamps' grid if they have one, else in their order."""
    ticks = (pd.to_numeric(pd.Series(stamps), errors="coerce") * 1e6).round()
    if ticks.hasnans:
        ticks = pd.to_datetime(pd.Series(stamps).str.strip(), format="mixed", errors="coerce", utc=True)
    if ticks.hasnans:
        raise UserError(f"{place}: '{stamps[ticks.isna().argmax()]}' is neither a number nor a date.")
    distinct, ranks = np.unique(ticks.astype(np.int64), return_inverse=True)
    rows = (distinct - distinct[0]) // max(1, np.gcd.reduce(distinct - distinct[0]))
    return rows[ranks] if rows[-1] <= MAX_GROWTH * len(distinct) else ranks


def read_ts(path: Path) -> Cases:
    listed, data = _sections(path)
    tags = dict(listed)
    if tags.get("targetlabel", "").lower() == "true":
        raise UserError(f"{path.name} is a regression file (@targetLabel true); classification needs class labels.")
    labelled, *classes = tags.get("classlabel", "false").split() or ["false"]
    cases: dict[str, np.ndarray] = {}
    labels = []
    channels = int(tags["dimensions"]) if tags.get("dimensions", "").isdigit() else None
    equal = tags.get("equallength", "").lower() == "true"
    length = int(tags["serieslength"]) if equal and tags.get("serieslength", "").isdigit() else None
    for place, line in data:
        stamps = []
        if tags.get("timestamps", "").lower() == "true":
            stamps, line = re.findall(r"\(([^()]*),[^(),]*\)", line), re.sub(r"\([^()]*,([^(),]*)\)", r"\1", line)
        fields = line.split(":")
        if labelled.lower() == "true":
            labels.append(fields.pop().strip())
            if not fields or (classes and labels[-1].lower() not in map(str.lower, classes)):
                raise UserError(f"{place}: it does not end in one of the classes of @classLabel. Is it cut short?")
        if len(fields) != (channels := channels or len(fields)):
            raise UserError(f"{place}: {len(fields)} channels where {channels} are expected.")
        series = [parse_values(text, place) if text.strip() else np.empty(0) for text in fields]
        if equal and not stamps and set(map(len, series)) != {length := length or len(series[0])}:
            raise UserError(f"{place}: a channel does not have the {length} values that @equalLength promises.")
        sizes = list(map(len, series))
        rows = _rows_of(stamps, place) if stamps else np.concatenate([np.arange(size) for size in sizes])
        if len(rows) != sum(sizes) or not len(rows):
            raise UserError(f"{place}: it has no values, or some that are not written as (time,value).")
        case = np.full((rows.max() + 1, channels), np.nan)
        case[rows, np.repeat(np.arange(channels), sizes)] = np.concatenate(series)
        cases[str(len(cases))] = case
    panel = Panel.of(cases)
    return Cases(replace(panel, layout={"time": [], "id": ["case"], "columns": panel.columns}), labels)


def read_tsf(path: Path) -> Panel:
    listed, data = _sections(path)
    tags, attributes = dict(listed), [text.split()[-1] for tag, text in listed if tag == "attribute" and text]
    series: dict[str, np.ndarray] = {}
    starts = []
    for place, line in data:
        *fields, values = line.split(":")
        if len(fields) != len(attributes):
            raise UserError(f"{place}: {len(fields)} attributes where {len(attributes)} are declared.")
        if (name := fields[0] if fields else str(len(series))) in series:
            raise UserError(f"{place}: a second series named {name}.")
        series[name] = parse_values(values, place)
        starts.append(fields[attributes.index("date")] if "date" in attributes else None)
    horizon = int(tags["horizon"]) if tags.get("horizon", "").isdigit() else None
    panel = Panel.of(series, ["y"], horizon=horizon, layout={"time": [], "id": ["unique_id"], "columns": ["y"]})
    check_shape(path.name, *panel.values.shape)
    frequency = tags.get("frequency", "").lower()
    if not (match := re.match(rf"(?:([1-9]\d*)_)?({'|'.join(FREQUENCIES)})", frequency)):
        if frequency:
            log.warning("%s: @frequency %s is unknown, so the rows are only counted.", path.name, frequency)
        return panel
    unit = Step.parse(FREQUENCIES[match[2]])
    step = Step(int(match[1] or 1) * unit.count, unit.unit)
    if "date" not in attributes:
        return replace(panel, season=step.season)
    start = pd.to_datetime(starts, format="%Y-%m-%d %H-%M-%S", errors="coerce")
    if start.hasnans:
        raise UserError(f"{data[start.isna().argmax()][0]}: the start is not written like 1990-01-01 00-00-00.")
    if step.unit == "M" and (start.day == 1).all():
        step = Step(step.count, "MS")
    owner = panel.series_of_row
    times = step.advance(start[owner], np.arange(len(owner)) - panel.bounds[owner])
    return replace(panel, times=times, step=str(step), season=step.season, layout=panel.layout | {"time": ["ds"]})
