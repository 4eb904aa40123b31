"""Gathers what the trees read of a history: one window for each origin and target."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tsbench.history import History
from tsbench.models.boosting.gappy import mean_of, spread_of
from tsbench.spec import Spec

LONGEST_NEAR_CYCLE = 200
LONGEST_WINDOW = 672  # four weeks of hours
TURNS_BACK = 3


class Reach(NamedTuple):
    """How far back the trees look."""

    length: int  # of the window
    near_cycles: list[int]  # those that the window holds at least twice
    far_cycles: list[int]  # the others, of which only the rows around the same point of earlier turns are read
    season: int  # the shortest near cycle, or 1

    @classmethod
    def of(cls, spec: Spec) -> "Reach":
        cycles = [cycle for cycle in spec.cycles or (spec.season,) if cycle > 1]
        longest = max((cycle for cycle in cycles if cycle <= LONGEST_NEAR_CYCLE), default=1)
        length = max(32, min(max(8 * longest, 4 * spec.horizon), LONGEST_WINDOW))
        length += -length % longest
        near = [cycle for cycle in cycles if 2 * cycle <= length]
        return cls(length, near, [cycle for cycle in cycles if cycle not in near], min(near, default=1))

    @property
    def margin(self) -> int:
        """Rows on each side of the horizon that are read in earlier turns of a far cycle."""
        return 2 * min(max(self.season, 4), 48)


class Windows(NamedTuple):
    values: np.ndarray  # [B, L], each with at least one value
    earlier: list[list[np.ndarray]]  # for each far cycle and turn back, [B, margin + H + margin]
    past: np.ndarray  # [B, L, P] covariates
    known: np.ndarray  # [B, L + H, K] the user's covariates
    calendar: np.ndarray  # [B, H, fields]
    constants: np.ndarray  # [B, S + 1] static covariates, and which target this is


def channels_of(history: History, channels: slice) -> History:
    """The same windows, which gather only some channels."""
    return replace(history, archive=replace(history.archive, values=history.archive.values[:, channels]))


def by_target(values: np.ndarray) -> np.ndarray:
    """[B, n, targets] -> [B * targets, n]"""
    return values.transpose(0, 2, 1).reshape(-1, values.shape[1]).astype(float)


def gather(history: History, spec: Spec, targets: slice) -> Windows:
    """`targets` are channels. The windows of one origin lie together."""
    reach, own = Reach.of(spec), channels_of(history, targets)
    values = by_target(own.last(reach.length))
    empty = np.isnan(values).all(1)
    if empty.any():
        latest = by_target(history.last(1, filled=True)[..., targets])
        values[empty, -1] = np.nan_to_num(latest[empty, 0])
    around = np.arange(-reach.margin, spec.horizon + reach.margin)
    turns = range(1, TURNS_BACK + 1)
    earlier = [[by_target(own.at(turn * cycle - around)) for turn in turns] for cycle in reach.far_cycles]

    is_calendar = np.array([covariate.calendar for covariate in spec.known], bool)
    first_step = 0 if is_calendar.all() else -reach.length
    known = history.known(np.arange(first_step, spec.horizon))
    past = channels_of(history, slice(spec.channels - spec.outputs)).last(reach.length)
    shared = (past, known[..., ~is_calendar], known[:, -spec.horizon :, is_calendar], history.static)
    numbers = np.arange(spec.channels)[targets]
    past, known, calendar, static = (np.repeat(part.astype(float), len(numbers), axis=0) for part in shared)
    constants = np.column_stack([static, np.tile(numbers, len(history))])
    return Windows(values, earlier, past, known, calendar, constants)


def leads_of(history: History, spec: Spec) -> np.ndarray:
    """[P] by how many steps each past covariate's changes best foretell the targets'."""
    count, reach = spec.channels - spec.outputs, Reach.of(spec)
    if count == 0:
        return np.zeros(0, int)
    rows = int(np.clip(history.lengths.max(), 2 * reach.length, 4 * LONGEST_WINDOW))
    stride = 1 + len(history) * rows * spec.channels // 2**20
    changes = np.diff(history.take(slice(None, None, stride)).last(rows).astype(float), axis=1)
    changes = changes[:, reach.season :] - changes[:, : -reach.season]
    changes = np.nan_to_num((changes - mean_of(changes)) / spread_of(changes))
    covariates, targets = changes[..., :count], changes[..., count:]
    strengths = []
    for lead in range(1, reach.length // 2):
        products = np.tensordot(covariates[:, :-lead], targets[:, lead:], axes=([0, 1], [0, 1]))
        strengths.append(np.square(products).sum(1))
    return 1 + np.argmax(strengths, axis=0)
