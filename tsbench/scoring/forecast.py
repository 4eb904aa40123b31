"""Scores of forecasts of series."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from tsbench import masks
from tsbench.data.scaling import Scaler, Units, running_mean, seasonal_change
from tsbench.models.estimators.naive2 import Naive2
from tsbench.samples.forecast_windows import HeldOutWindows, scaled_zero
from tsbench.scoring.base import Calibration, Record, Scorer, hash_of
from tsbench.scoring.cells import CellScores, pinball, save_metrics_array, unit_of
from tsbench.scoring.evaluator import Evaluator, evaluator_of
from tsbench.scoring.forecast_record import ForecastRecord
from tsbench.scoring.forecasts import Forecast, forecasts
from tsbench.scoring.metrics import Scores

WQL_LEVELS = np.arange(1, 10) / 10


@dataclass(frozen=True)
class ForecastScorer(Scorer):
    samples: HeldOutWindows
    unit: Scaler  # of the scaled scores
    wanted: tuple[str, ...]  # scores that take another pass over the cells are worked out only if they are here
    leading: str  # the score that is kept for each window
    levels: list[float]
    overlapping: bool  # a window starts at every row; else they lie end to end
    all_arrays: bool = False

    def targets(self) -> str:
        windows = self.samples
        names = windows.rows.panel.columns[-windows.spec.outputs :]
        return hash_of(windows.host_origins, windows.host_ends, windows.spec.horizon, names, self.unit.std)

    def score(self, evaluate: Evaluator, calibration: Calibration, record: Record | None = None) -> Scores:
        cells, losses = CellScores(), []
        kept = record and ForecastRecord(record, self.samples, self.levels, self.overlapping, self.all_arrays)
        for forecast in forecasts(evaluate, self.samples, calibration):
            losses.append(self._add(forecast, cells)[self.leading])
            if kept:
                kept.add(forecast, self.units(forecast.batch.rows))
        scores = cells.scores()
        if "owa" in self.wanted and self._naive2["smape"] and self._naive2["mase"]:
            scores["owa"] = (scores["smape"] / self._naive2["smape"] + scores["mase"] / self._naive2["mase"]) / 2
        if record and kept:
            record.save_losses(self.leading, torch.cat(losses).numpy(), kept.overlap)
            if self.overlapping:
                save_metrics_array(record.folder, scores)
            else:
                kept.add_tables(self.naive_errors)
        return scores

    def _add(self, forecast: Forecast, cells: CellScores) -> dict[str, Tensor]:
        """Adds a batch's scores, and returns those that can lead for each of its windows."""
        _, target, mask, windows = forecast.batch
        error = masks.masked(forecast.point - target, mask)
        unit = unit_of(self.units(windows).std, forecast.units.std)
        by_window = {"mse": cells.add_errors(error, mask, unit)}
        if forecast.ordered_samples is not None:
            cells.add_samples(forecast.ordered_samples, target, mask, unit)
        for level in self.levels if forecast.has_quantiles else []:
            cells.add_coverage(level, *forecast.band(level), target, mask)

        std = torch.from_numpy(forecast.units.std).float()[:, None]
        if "mase" in self.wanted:
            naive = torch.from_numpy(self.naive_errors[windows.numpy()]).float()
            by_window["mase"] = _add_by_series(cells, "mase", error.abs().sum(1) * std[:, 0] / naive, mask)
        if "mae_original" in self.wanted:
            cells.add_original(error * std, mask)
        if not {"mape", "smape", "wql"} & set(self.wanted):
            return by_window
        truth = masks.masked(target - scaled_zero(forecast.units), mask)
        if "mape" in self.wanted:
            cells.add_percentages(error, truth, mask)
        if "smape" in self.wanted:
            size = truth.abs() + (truth + error).abs()
            by_window["smape"] = _add_by_series(cells, "smape", (200 * error.abs() / size).nan_to_num(0).sum(1), mask)
        if "wql" in self.wanted and forecast.has_quantiles:
            losses = torch.stack(
                [masks.masked(pinball(target - forecast.quantile(q), q), mask).sum(1) for q in WQL_LEVELS]
            )
            cells.add("wql", 2 * losses.mean(0) * std[:, 0], float((truth.abs() * std).sum()))
        return by_window

    def units(self, windows: Tensor) -> Units:
        """[B, O] of the scaled scores."""
        mean, std = self.unit.at(self.samples.series[windows.numpy()])
        return Units(mean[:, -self.samples.spec.outputs :], std[:, -self.samples.spec.outputs :])

    @cached_property
    def naive_errors(self) -> np.ndarray:
        """[windows, O] MASE's denominator: the mean change over a season before each window, or over a step if the
        history is shorter. NaN where there was none, unless that is so everywhere."""
        panel, last_rows = self.samples.rows.panel, self.samples.host_origins - 1
        values = panel.values[:, -self.samples.spec.outputs :]
        errors = running_mean(seasonal_change(values, panel), panel)[last_rows]
        if np.isnan(errors).any():
            stepwise = running_mean(seasonal_change(values, panel, 1), panel)[last_rows]
            errors = np.where(np.isnan(errors), stepwise, errors)
        return np.where(errors > 0, errors, np.nan if (errors > 0).any() else 1)

    @cached_property
    def _naive2(self) -> Scores:
        scorer = replace(self, wanted=("smape", "mase"))
        return {"mase": 0} | scorer.score(evaluator_of(Naive2(self.samples.spec), self.samples.device), {})


def _add_by_series(cells: CellScores, name: str, sums: Tensor, mask: Tensor) -> Tensor:
    """A mean over the horizon first, from its sums [B, O], and over windows and channels second."""
    means = sums / mask.sum(1)
    cells.add(name, means[~means.isnan()])
    return means.nanmean(1)
