"""Pedestrian tracks: rows of frame, id, x, y."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsbench.data.kinds import Recording, Scenes
from tsbench.data.reading.cells import Table
from tsbench.errors import UserError, listed

MOST_LOST_FRAMES = 3
ROLES = (
    ("frame", "frame id", "frame number", "t", "time", "timestamp", "step"),
    ("id", "pedestrian", "pedestrian id", "ped", "ped id", "person", "person id", "track id", "agent id", "agent"),
    ("x", "pos x", "x pos", "position x"),
    ("y", "pos y", "y pos", "position y"),
)


def _role_columns(table: Table, names: list[str] | None) -> list[str]:
    if len(table.columns) < 4:
        raise UserError(f"{table.name} has {len(table.columns)} columns; trajectories need 4: frame, id, x, y.")
    if names:
        return [table.column(name) for name in names]
    named = [table.find(role) for role in ROLES]
    rest = [column for column in table.columns if column not in named]
    if len(table.columns) > 4 and None in named:
        raise UserError(
            f"{table.name} has {len(table.columns)} columns; name those of frame, id, x and y with "
            f"dataset.columns=[...], from: {listed(table.columns)}."
        )
    return [column or rest.pop(0) for column in named]


def to_recording(table: Table, names: list[str] | None = None) -> Recording:
    columns = _role_columns(table, names)
    frames, x, y = (table.numbers(columns[role]) for role in (0, 2, 3))
    table.require(~np.isnan(frames), columns[0], "is not a frame number.")
    people, ids = pd.factorize(table.text(columns[1]).str.removesuffix(".0"))
    order = np.lexsort((frames, people))
    frames, people, positions = frames[order], people[order], np.column_stack([x, y])[order]
    steps = np.where(np.diff(people) == 0, np.diff(frames), np.nan)
    if (steps == 0).any():
        row = int((steps == 0).argmax())
        first, second = table.cells.index[order[row : row + 2]]
        raise UserError(
            f"{table.name}, line {second}: pedestrian {ids[people[row]]} is already in frame {frames[row]:g} "
            f"on line {first}. Keep one row for each frame and id."
        )
    sizes, counts = np.unique(steps[steps > 0].round(6), return_counts=True)
    step = float(sizes[counts.argmax()]) if len(sizes) else 1.0
    header = columns if table.has_header else [role[0] for role in ROLES]
    recording = Recording(table.name, frames, people, positions, step, list(ids), tuple(header))
    return recording.with_rows(~np.isnan(positions).any(1))  # a missing position is a gap in the track


def bridge_gaps(recording: Recording) -> Recording:
    """Draw a straight line over a few lost frames. It looks ahead, so it serves predictions and never scores."""
    steps = np.rint(np.diff(recording.frames) / recording.step).astype(np.int64)
    bridged = (np.diff(recording.people) == 0) & (steps > 1) & (steps <= MOST_LOST_FRAMES + 1)
    if not bridged.any():
        return recording
    places = np.r_[0, np.cumsum(np.where(bridged, steps, 1))]
    rows = np.arange(places[-1] + 1)
    frames, people, x, y = (
        np.interp(rows, places, known) for known in (recording.frames, recording.people, *recording.positions.T)
    )
    return replace(recording, frames=frames, people=people.astype(np.int64), positions=np.column_stack([x, y]))


def split_in_time(recordings: list[Recording], shares: tuple[float, float]) -> Scenes:
    """Cut each recording at these shares of its frames, so that no window lies in two parts."""
    parts: list[list[Recording]] = [[], [], []]
    for recording in recordings:
        distinct = np.unique(recording.frames)
        cuts = np.r_[distinct, np.inf][[int(share * len(distinct)) for share in shares]]
        for index, part in enumerate(parts):
            part.append(recording.with_rows(np.searchsorted(cuts, recording.frames, "right") == index))
    return Scenes(*parts)
