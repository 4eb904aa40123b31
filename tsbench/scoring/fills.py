"""Fills as users get them: for every gap of a panel, in the data's units, and never below the floor."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tsbench.data.extremes import without_extremes
from tsbench.data.kinds import Panel
from tsbench.data.rows import count_rows, covering, per_row, reduce_series, series_at
from tsbench.data.scaling import ENOUGH_VALUES, Scaler, Units
from tsbench.models.base import Estimator
from tsbench.progress import with_progress
from tsbench.samples.windows import Rows, Windows
from tsbench.scoring.evaluator import Evaluator, evaluator_of
from tsbench.spec import Inputs, Spec

LONGEST_WINDOW = 4096  # that a model of any length is given
WINDOW_PER_GAP = 4
DIGITS = 6  # that a fill keeps below the first of its channel's deviation


class Floor(NamedTuple):
    values: list[float | None]  # for each channel
    is_guess: bool  # a guess gives way where the data in hand goes below it

    def given(self, lowest: np.ndarray) -> np.ndarray:
        """[B, C] from the lowest values in hand."""
        floor = np.array([-np.inf if value is None else value for value in self.values])
        return np.where(self.is_guess & (lowest < floor), -np.inf, floor)

    def of_windows(self, values: Tensor, observed: Tensor, units: Units) -> Tensor:
        """[B, 1, C], scaled like the values."""
        lowest = values.masked_fill(~observed, torch.inf).amin(1).cpu()
        rounding = 1e-6 * (np.abs(units.mean) + units.std)
        floor = self.given(units.restore(lowest) + rounding)
        return torch.from_numpy((floor - units.mean) / units.std).float()[:, None]


def fill_gaps(evaluate: Evaluator, panel: Panel, scaler: Scaler, floor: Floor) -> np.ndarray:
    """[rows, channels], NaN but for the gaps. Lone extreme values are not shown to the model."""
    gaps, shown = np.isnan(panel.values), without_extremes(panel, np.ones(len(panel.values), bool))
    total, weights = np.zeros(gaps.shape), np.zeros((len(gaps), 1))
    for windows, evaluator in _windows(evaluate, shown, scaler):
        length, ends = windows.spec.lookback, windows.origins.numpy()
        starts = np.maximum(ends - length, panel.bounds[series_at(panel, ends - 1)])
        # Where windows overlap, the one with more context on both sides counts for more.
        weight = np.minimum(np.arange(length) + 1, length - np.arange(length))[:, None]
        for batch, prediction in with_progress(evaluator(windows), evaluator.batches_in(windows), "Filling"):
            for row, window in zip(batch.rows.numpy(), prediction.point.numpy(), strict=True):
                own = slice(starts[row] - ends[row], None)
                total[starts[row] : ends[row]] += window[own] * weight[own]
                weights[starts[row] : ends[row]] += weight[own]
    filled = scaler.at(panel.series_of_row).restore(total / weights.clip(1))
    return np.where(gaps, _finished(filled, shown, scaler, floor), np.nan)


def _finished(filled: np.ndarray, panel: Panel, scaler: Scaler, floor: Floor) -> np.ndarray:
    """Without digits that float32 cannot vouch for, constant where a channel is, and floored."""
    shift = per_row(10 ** (DIGITS - np.floor(np.log10(scaler.std))), panel)
    lowest, highest = (reduce_series(end, panel.values, panel.bounds, np.nan) for end in (np.fmin, np.fmax))
    constant = (lowest == highest) & (count_rows(~np.isnan(panel.values), panel.bounds) >= ENOUGH_VALUES)
    filled = np.where(per_row(constant, panel), per_row(lowest, panel), np.round(filled * shift) / shift)
    return np.maximum(filled, per_row(floor.given(lowest), panel))


def _windows(evaluate: Evaluator, panel: Panel, scaler: Scaler) -> Iterator[tuple[Windows, Evaluator]]:
    """Those that hold a gap. Where the model allows it, they are long enough to see across a series' longest gap."""
    model, trained, gaps = evaluate.predictor.model, evaluate.predictor.spec, np.isnan(panel.values)
    lengths = np.full(len(panel.ids), trained.lookback)
    if model.any_length:
        wanted = np.minimum(WINDOW_PER_GAP * _longest_gaps(panel), panel.lengths).clip(1, LONGEST_WINDOW)
        lengths = np.where(wanted > lengths, 2 ** np.ceil(np.log2(wanted)).astype(int), lengths)
    gaps_before = np.r_[0, gaps.any(1).cumsum()]
    for length in map(int, np.unique(lengths)):
        spec, chosen, evaluator = replace(trained, lookback=length, horizon=length), lengths == length, evaluate
        if length != trained.lookback:
            assert isinstance(model, Estimator)
            evaluator = evaluator_of(_Stretched(spec, model), evaluate.device)
        ends = covering(panel.bounds[:-1][chosen], panel.bounds[1:][chosen], length, max(1, length // 2))
        firsts = panel.bounds[series_at(panel, ends - 1)]
        needed = gaps_before[ends] > gaps_before[np.maximum(ends - length, firsts)]
        if needed.any():
            yield Windows(Rows(panel, scaler, spec), spec, ends[needed], (firsts[needed], ends[needed])), evaluator


def _longest_gaps(panel: Panel) -> np.ndarray:
    """[series] the most rows in a row without a value, in any channel that the series has."""
    seen, rows = ~np.isnan(panel.values), np.arange(len(panel.values))[:, None]
    before_series = panel.bounds[panel.series_of_row][:, None] - 1
    since = rows - np.maximum.accumulate(np.where(seen, rows, before_series))
    longest = reduce_series(np.maximum, since, panel.bounds, 0)
    return np.where(longest < panel.lengths[:, None], longest, 0).max(1)


class _Stretched(Estimator):
    """A model of any length, under the spec of longer windows."""

    def __init__(self, spec: Spec, model: Estimator) -> None:
        super().__init__(spec)
        self.model = model

    def forward(self, inputs: Inputs) -> Tensor:
        return self.model(inputs)
