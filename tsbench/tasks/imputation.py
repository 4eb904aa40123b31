"""Fill in hidden cells of a window. Only the hidden cells are scored."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field, PositiveInt
from torch import Tensor

from tsbench.chart import Chart
from tsbench.data import terms
from tsbench.data.kinds import Panel
from tsbench.data.reading.table import Table
from tsbench.data.scaling import Scaler, per_row
from tsbench.errors import UserError
from tsbench.models.base import Estimator
from tsbench.models.estimators.interpolation import Interpolation
from tsbench.samples.windows import Rows, Windows, between, covering, latest_share, ranges
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.metrics import Scores
from tsbench.spec import Batch, Spec
from tsbench.tasks import series
from tsbench.tasks.base import EXAMPLES, Answer, Record, Share, Task, example_rows
from tsbench.tasks.cells import DRAWS, ArrayFiles, CellScores

if TYPE_CHECKING:
    from tsbench.data.reading.file import File

log = logging.getLogger(__name__)
POOL = 2**22


class MaskedWindows(Windows):
    """A window's mask is a stretch of one long random pattern: always the same stretch, or one drawn afresh."""

    def __init__(
        self, rows: Rows, spec: Spec, origins: np.ndarray, rate: float, block: int, seed: int, fixed: bool
    ) -> None:
        super().__init__(rows, spec, origins)
        random, self.cells = np.random.default_rng(seed), spec.lookback * spec.channels
        self.pattern = torch.from_numpy(
            (random.random((POOL + self.cells) // block + 1, np.float32) < rate).repeat(block)
        )
        self.stretches = torch.from_numpy(random.integers(POOL, size=len(origins))) if fixed else None

    def batch(self, rows: Tensor) -> Batch:
        inputs, target, observed, _ = super().batch(rows)
        stretches = torch.randint_like(rows, POOL) if self.stretches is None else self.stretches[rows]
        hidden = (
            self.pattern.unfold(0, self.cells, 1)[stretches].view(len(rows), -1, self.spec.lookback).transpose(1, 2)
        )
        shown = observed & ~hidden
        return Batch(inputs._replace(values=target * shown, observed=shown), target, observed & hidden, rows)


@dataclass
class Imputation(Task):
    lookback: Annotated[int, Field(ge=2)] | None = None
    mask_rate: Annotated[float, Field(gt=0, lt=1)] = 0.25
    pattern: Literal["scattered", "blocks"] = "scattered"
    block: PositiveInt = 12
    train_fraction: Share = 1.0

    kind = "series"
    target = "window"
    shown = ("mse", "mae", "crps", "coverage_90")
    criterion = "mse"

    def prepare(self, data: Panel) -> None:
        starts, rows, channels = data.bounds[:-1], len(data.values), len(data.columns)
        length = self.lookback or max(2, min(96, int(data.lengths.max()) // 10))
        if not self.lookback and length < 96:
            log.info("Windows of %d rows, to fit the data; task.lookback sets another length.", length)
        borders = series.split_in_time(data, length)
        first = latest_share(starts, borders[0], self.train_fraction)
        borrowed = 0 if self.published else length  # the reference's windows start in the part before
        parts = {
            "train": ranges(first + length, borders[0] + 1),
            "val": ranges(np.maximum(borders[0] + borrowed, starts + length), borders[1] + 1),
            "test": ranges(np.maximum(borders[1] + borrowed, starts + length), borders[2] + 1),
        }
        if not all(map(len, parts.values())):
            raise UserError(
                f"Windows of {length} rows need a series of {int(length * (2 + 1 / self.train_fraction))} rows and "
                f"the longest has {data.lengths.max()}; lower task.lookback."
            )
        series.tell_split(data, first, borders)
        training = between(first, borders[0], rows)
        for part, begin, end in zip(series.PARTS.values(), (first, *borders), borders, strict=False):
            series.require_observed(data, between(begin, end, rows), part)
        self.panel, self.scaler = data, Scaler.standard(data, training)
        calendar = series.calendar_of(data)
        self.spec = Spec(
            "window",
            length,
            length,
            channels,
            channels,
            calendar=calendar,
            season=data.season,
            hidden_targets=True,
        )
        self.state = series.state_of(data, self.scaler)
        shared, block = Rows(data, self.scaler, self.spec), self.block if self.pattern == "blocks" else 1
        self.samples = {
            split: MaskedWindows(shared, self.spec, origins, self.mask_rate, block, seed, fixed=split != "train")
            for seed, (split, origins) in enumerate(parts.items())
        }

    def setting(self) -> dict[str, Any]:
        blocks = {"block": self.block} if self.pattern == "blocks" else {}
        return {"window": self.spec.lookback, "mask_rate": self.mask_rate} | blocks

    def baselines(self) -> dict[str, Estimator]:
        return {"interpolation": Interpolation(self.spec)}

    def score(self, evaluate: Evaluator, split: str, record: Record | None = None) -> Scores:
        windows, scores, length = self.samples[split], CellScores(), self.spec.lookback
        assert isinstance(windows, Windows)
        arrays = record and ArrayFiles(record.folder, (len(windows), length, self.spec.channels))
        examples = example_rows(len(windows))
        for batch, prediction in evaluate(windows, DRAWS):
            scores.add_batch(batch, prediction)
            if record and arrays:
                arrays.append(prediction.point, batch.target, batch.mask)
                for index, row in enumerate(batch.rows.tolist()):
                    if row in examples:
                        end, channel = int(windows.origins[row]), -1 - len(record.charts) % self.spec.channels
                        owner = np.searchsorted(self.panel.bounds, end) - 1
                        filled = prediction.point[index].masked_fill(~batch.mask[index], torch.nan).numpy()
                        filled = filled * self.scaler.std[owner] + self.scaler.mean[owner]
                        record.charts.append(_chart(self.panel, end - length, filled, channel))
        if not scores.scores():
            raise UserError(f"task.mask_rate={self.mask_rate} hides no cell of the {split} windows; raise it.")
        if arrays:
            arrays.finish(scores.scores())
        return scores.scores()

    def answer(self, evaluate: Evaluator, file: "File", draws: int) -> Answer:
        table, length = file.table(), self.spec.lookback
        panel = file.panel(table, self.state["layout"])
        terms.require_same_step(panel, self.state)
        series.require_rows(panel, length)
        gaps = np.isnan(panel.values)
        scaler = Scaler.standard(panel, np.ones(len(gaps), bool)).adopt(Scaler.from_state(self.state["scaler"]))
        ends = covering(panel.bounds[:-1], panel.bounds[1:], length, max(1, length // 2))
        # Where windows overlap, the one with more context on both sides counts for more.
        weight = np.minimum(np.arange(length) + 1, length - np.arange(length))[:, None]
        total, weights = np.zeros(gaps.shape), np.zeros((len(gaps), 1))
        for batch, prediction in evaluate(Windows(Rows(panel, scaler, self.spec), self.spec, ends)):
            for end, window in zip(ends[batch.rows.numpy()], prediction.point.numpy(), strict=True):
                total[end - length : end] += window * weight
                weights[end - length : end] += weight
        filled = np.where(gaps, total / weights * per_row(scaler.std, panel) + per_row(scaler.mean, panel), np.nan)
        charts = []
        for channel in np.flatnonzero(gaps.any(0))[:EXAMPLES]:
            start = int(ends[np.searchsorted(ends, gaps[:, channel].argmax(), "right")]) - length
            charts.append(_chart(panel, start, filled[start : start + length], channel))
        return Answer(_completed(table, panel, filled), charts)


def _chart(panel: Panel, start: int, filled: np.ndarray, channel: int) -> Chart:
    chart, x = terms.chart_axis(panel, panel.columns[channel], start, np.arange(len(filled)))
    chart.line("true", x, panel.values[start : start + len(filled), channel])
    chart.line("filled", x, filled[:, channel])
    return chart


def _completed(table: Table, panel: Panel, filled: np.ndarray) -> pd.DataFrame:
    """The user's table in order of time, with absent rows added, gaps filled and each fill flagged."""
    result = table.cells.reset_index(drop=True).reindex(panel.origins).reset_index(drop=True)
    keys = terms.keys(panel, np.arange(len(filled)))
    for position, name in enumerate(keys.columns if panel.layout["time"] else keys.columns[:-1]):
        if name in result:
            result[name] = keys[name]
        else:
            result.insert(position, name, keys[name])
    gaps = np.isnan(panel.values)
    result[[table.column(name) for name in panel.columns]] = np.where(gaps, filled, panel.values)
    flags = pd.DataFrame(gaps, columns=[f"{name}_filled" for name in panel.columns])
    return result.rename(columns={name: f"{name}_earlier" for name in flags}).join(flags)
