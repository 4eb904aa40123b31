"""Scores of the cells that were hidden in windows."""

from dataclasses import dataclass

import numpy as np
import torch

from tsbench.chart import Chart
from tsbench.data import terms
from tsbench.data.kinds import Panel
from tsbench.data.rows import series_at
from tsbench.data.scaling import Scaler
from tsbench.errors import UserError
from tsbench.samples.masked_windows import MaskedWindows
from tsbench.scoring.base import Calibration, Record, Scorer, examples_in, hash_of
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
from tsbench.scoring.metrics import Scores


@dataclass(frozen=True)
class ImputationScorer(Scorer):
    samples: MaskedWindows
    unit: Scaler
    all_arrays: bool = False

    def targets(self) -> str:
        windows = self.samples
        return hash_of(windows.origins.cpu(), windows.spec.lookback, windows.pattern[:4096].cpu(), self.unit.std)

    def score(self, evaluate: Evaluator, calibration: Calibration, record: Record | None = None) -> Scores:
        windows, cells, losses = self.samples, CellScores(), []
        panel, length, channels = windows.rows.panel, windows.spec.lookback, windows.spec.channels
        ends = windows.origins.cpu().numpy()
        arrays = record and ArrayFiles(record, (len(windows), length, channels), 1 if self.all_arrays else length)
        for (_, target, mask, rows), prediction in evaluate(windows, DRAWS):
            series = series_at(panel, ends[rows.numpy()] - 1)
            units = windows.rows.scaler.at(series)
            unit = unit_of(self.unit.std[series], units.std)
            losses.append(cells.add_errors(prediction.point - target, mask, unit))
            if prediction.samples is not None:
                ordered = prediction.samples.sort(1).values
                low, high = (sample_quantile(ordered, level) for level in band_levels(90))
                cells.add_samples(ordered, target, mask, unit)
                cells.add_coverage(90, low, high, target, mask)
            if record and arrays:
                arrays.append(rows, prediction.point, target, mask)
                for index in examples_in(rows, len(windows)):
                    filled = units.restore(prediction.point.masked_fill(~mask, torch.nan))[index]
                    channel = -1 - len(record.charts) % channels
                    record.charts.append(fill_chart(panel, int(ends[rows[index]]) - length, filled, channel))
        if not (scores := cells.scores()):
            raise UserError("task.mask_rate hides no cell of the validation or test windows; raise it.")
        if record:
            save_metrics_array(record.folder, scores)
            record.save_losses("mse", torch.cat(losses).numpy(), length)
        return scores


def fill_chart(panel: Panel, start: int, filled: np.ndarray, channel: int) -> Chart:
    chart, x = terms.chart_axis(panel, panel.columns[channel], start, np.arange(len(filled)))
    chart.line("true", x, panel.values[start : start + len(filled), channel])
    chart.line("filled", x, filled[:, channel])
    return chart
