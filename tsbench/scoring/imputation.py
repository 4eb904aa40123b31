"""Scores of the cells that were hidden in windows, or that the user marked."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from tsbench.chart import Chart
from tsbench.data import terms
from tsbench.data.kinds import Panel
from tsbench.data.rows import series_at
from tsbench.data.scaling import Scaler
from tsbench.errors import UserError
from tsbench.progress import with_progress
from tsbench.samples.masked_windows import MaskedWindows
from tsbench.scoring.base import EXAMPLES, Calibration, Record, Scorer, examples_in, hash_of
from tsbench.scoring.cells import (
    DRAWS,
    ArrayFiles,
    CellScores,
    band_levels,
    sample_quantile,
    save_metrics_array,
    unit_of,
)
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.fills import Floor, fill_gaps
from tsbench.scoring.metrics import Scores
from tsbench.spec import Samples


@dataclass(frozen=True)
class ImputationScorer(Scorer):
    samples: MaskedWindows
    unit: Scaler
    floor: Floor
    all_arrays: bool = False

    def targets(self) -> str:
        windows = self.samples
        return hash_of(windows.origins.cpu(), windows.spec.lookback, windows.pattern[:4096].cpu(), self.unit.std)

    def score(self, evaluate: Evaluator, calibration: Calibration, record: Record | None = None) -> Scores:
        windows, cells, losses = self.samples, CellScores(), []
        panel, length, channels = windows.rows.panel, windows.spec.lookback, windows.spec.channels
        ends = windows.origins.cpu().numpy()
        arrays = record and ArrayFiles(record, (len(windows), length, channels), 1 if self.all_arrays else length)
        batches = evaluate.batches_in(windows)
        for (inputs, target, mask, rows), prediction in with_progress(evaluate(windows, DRAWS), batches, "Scoring"):
            series = series_at(panel, ends[rows.numpy()] - 1)
            units = windows.rows.scaler.at(series)
            unit = unit_of(self.unit.std[series], units.std)
            floor = self.floor.of_windows(inputs.values, inputs.observed, units)
            point = prediction.point.maximum(floor)
            losses.append(cells.add_errors(point - target, mask, unit))
            if prediction.samples is not None:
                ordered = prediction.samples.sort(1).values.maximum(floor[:, None])
                low, high = (sample_quantile(ordered, level) for level in band_levels(90))
                cells.add_samples(ordered, target, mask, unit)
                cells.add_coverage(90, low, high, target, mask)
            if record and arrays:
                arrays.append(rows, point, target, mask)
                for index in examples_in(rows, len(windows)):
                    filled = units.restore(point.masked_fill(~mask, torch.nan))[index]
                    channel = -1 - len(record.charts) % channels
                    record.charts.append(fill_chart(panel, int(ends[rows[index]]) - length, filled, channel))
        if not (scores := cells.scores()):
            raise UserError("task.mask_rate hides no cell of the validation or test windows; raise it.")
        if record:
            save_metrics_array(record.folder, scores)
            record.save_losses("mse", torch.cat(losses).numpy(), length)
        return scores


@dataclass(frozen=True)
class MarkedScorer(Scorer):
    """All marked cells are hidden at once, and filled as `predict` would fill them."""

    samples: Samples  # windows of the same data; the score does not come from them
    panel: Panel
    marked: np.ndarray
    scaler: Scaler
    unit: Scaler
    floor: Floor

    def targets(self) -> str:
        return hash_of(self.marked, self.unit.std)

    def score(self, evaluate: Evaluator, calibration: Calibration, record: Record | None = None) -> Scores:
        panel, (rows, channels) = self.panel, np.nonzero(self.marked)
        shown = replace(panel, values=np.where(self.marked, np.nan, panel.values))
        filled = np.where(self.marked, fill_gaps(evaluate, shown, self.scaler, self.floor), np.nan)
        misses = (filled - panel.values)[self.marked]
        scaled = misses / self.unit.filled().std[series_at(panel, rows), channels]
        if record:
            cells = {"column": np.array(panel.columns)[channels], "true": panel.values[self.marked]}
            record.tables["marked"] = terms.keys(panel, rows).assign(**cells, filled=filled[self.marked])
            record.charts += gap_charts(panel, filled, evaluate.predictor.spec.lookback)
            record.save_losses("mse", scaled**2, block=len(np.unique(channels)))
        scores: Scores = {}
        for suffix, errors in {"": scaled, "_original": misses}.items():
            mse, mae = float(np.square(errors).mean()), float(np.abs(errors).mean())
            scores |= {f"mse{suffix}": mse, f"mae{suffix}": mae, f"rmse{suffix}": mse**0.5}
        return scores


def gap_charts(panel: Panel, filled: np.ndarray, length: int) -> list[Chart]:
    """The rows around the first fill of a few channels."""
    charts, has_fill = [], ~np.isnan(filled)
    for channel in np.flatnonzero(has_fill.any(0))[:EXAMPLES]:
        row = int(has_fill[:, channel].argmax())
        first, end = panel.bounds[series_at(panel, row) + np.arange(2)]
        start = max(first, row - length // 2)
        charts.append(fill_chart(panel, start, filled[start : min(end, start + length)], channel))
    return charts


def fill_chart(panel: Panel, start: int, filled: np.ndarray, channel: int) -> Chart:
    chart, x = terms.chart_axis(panel, panel.columns[channel], start, np.arange(len(filled)))
    chart.line("true", x, panel.values[start : start + len(filled), channel])
    chart.line("filled", x, filled[:, channel])
    return chart
