"""The .ts format of the UEA archive and the .tsf format of the Monash repository."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tsbench.data.kinds import Cases, Panel
from tsbench.data.limits import check_shape
from tsbench.data.reading.delimited import read_text
from tsbench.data.steps import Step
from tsbench.errors import UserError

FREQUENCIES = {
    "yearly": "12M",
    "quarterly": "3M",
    "monthly": "1M",
    "weekly": "7D",
    "daily": "1D",
    "hourly": "1h",
    "half_hourly": "30min",
    "10_minutes": "10min",
    "minutely": "1min",
    "4_seconds": "4s",
}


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
        if tags.get("timestamps", "").lower() == "true":
            line = re.sub(r"\([^()]*,([^(),]*)\)", r"\1", line)
        fields = line.split(":")
        if labelled.lower() == "true":
            labels.append(fields.pop().strip())
            if not fields or (classes and labels[-1].lower() not in map(str.lower, classes)):
                raise UserError(f"{place}: it does not end in one of the classes of @classLabel. Is it cut short?")
        if len(fields) != (channels := channels or len(fields)):
            raise UserError(f"{place}: {len(fields)} channels where {channels} are expected.")
        series = [parse_values(text, place) for text in fields]
        if equal and set(map(len, series)) != {length := length or len(series[0])}:
            raise UserError(f"{place}: a channel does not have the {length} values that @equalLength promises.")
        case = np.full((max(map(len, series)), channels), np.nan)
        for channel, values in enumerate(series):
            case[: len(values), channel] = values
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
    if (frequency := tags.get("frequency", "").lower()) not in FREQUENCIES:
        return panel
    step = Step.parse(FREQUENCIES[frequency])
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
