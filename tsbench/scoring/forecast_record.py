"""The arrays, tables and charts that a test of forecasts leaves."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from tsbench.data import terms
from tsbench.data.scaling import Units
from tsbench.samples.forecast_windows import HeldOutWindows
from tsbench.scoring.base import Record, examples_in
from tsbench.scoring.cells import ArrayFiles
from tsbench.scoring.forecast_tables import backtest_table, forecast_chart, forecast_columns
from tsbench.scoring.forecasts import Forecast


class ForecastRecord:
    def __init__(
        self, record: Record, windows: HeldOutWindows, levels: list[float], overlapping: bool, all_arrays: bool
    ) -> None:
        self.record, self.windows, self.levels, self.overlapping = record, windows, levels, overlapping
        self.panel, self.spec = self.windows.rows.panel, self.windows.spec
        self.overlap = self.spec.horizon if overlapping else 1
        shape = (len(self.windows), self.spec.horizon, self.spec.outputs)
        self.arrays = ArrayFiles(record, shape, 1 if all_arrays else self.overlap)
        self.columns: list[pd.DataFrame] = []

    def add(self, forecast: Forecast, score_units: Units) -> None:
        _, target, mask, windows = forecast.batch
        predicted, truth = (self._as_saved(values, forecast.units, score_units) for values in (forecast.point, target))
        self.arrays.append(windows, predicted, truth, mask)
        if not self.overlapping:
            names = self.panel.columns[-self.spec.outputs :]
            self.columns.append(forecast_columns(forecast, names, self.levels, "_forecast"))
        for index in examples_in(windows, len(self.windows)):
            origin = int(self.windows.host_origins[windows[index]])
            channel = -1 - len(self.record.charts) % self.spec.outputs
            self.record.charts.append(forecast_chart(self.panel, origin, forecast, index, channel, self.levels))

    def _as_saved(self, values: Tensor, units: Units, score_units: Units) -> Tensor:
        """Overlapping windows are saved in the scores' unit, and others in the data's."""
        if not self.overlapping:
            return torch.from_numpy(units.restore(values))
        mean, std = score_units
        if np.array_equal(std, units.std):
            return values
        return torch.from_numpy((units.restore(values) - mean[:, None]) / np.nan_to_num(std, nan=1)[:, None])

    def add_tables(self, naive_errors: np.ndarray) -> None:
        """Of windows that lie end to end."""
        origins, ends, outputs = self.windows.host_origins, self.windows.host_ends, self.spec.outputs
        columns = pd.concat(self.columns, ignore_index=True)
        self.record.tables["backtest"] = backtest_table(self.panel, origins, ends, columns, outputs)
        cells = self._cell_scores(columns, naive_errors)
        by_series = cells.groupby(np.repeat(self.windows.series, self.spec.horizon)).mean()
        ids = terms.keys(self.panel, self.panel.bounds[by_series.index]).iloc[:, :-1].reset_index(drop=True)
        self.record.tables["scores_by_series"] = pd.concat([ids, by_series.reset_index(drop=True)], axis=1)
        by_step = cells.groupby(cells.index % self.spec.horizon + 1).mean()
        self.record.tables["scores_by_step"] = by_step.reset_index(names="step")

    def _cell_scores(self, columns: pd.DataFrame, naive_errors: np.ndarray) -> pd.DataFrame:
        """A row for each window and step, averaged over the targets."""
        horizon, names = self.spec.horizon, self.panel.columns[-self.spec.outputs :]
        rows = (self.windows.host_origins[:, None] + np.arange(horizon)).ravel()
        inside = rows < np.repeat(self.windows.host_ends, horizon)
        truth = np.where(inside[:, None], self.panel.values[rows * inside, -len(names) :], np.nan)

        def column(ending: str) -> np.ndarray:
            return columns[[name + ending for name in names]].to_numpy()

        error = column("_forecast") - truth
        scores = {"mase": np.abs(error) / naive_errors.repeat(horizon, 0)}
        scores |= {"mae_original": np.abs(error), "bias": error}
        for level in self.levels:
            if f"{names[0]}_lower_{level:g}" in columns:
                covered = (column(f"_lower_{level:g}") <= truth) & (truth <= column(f"_upper_{level:g}"))
                scores[f"coverage_{level:g}"] = np.where(np.isnan(truth), np.nan, covered)
        return pd.DataFrame({name: pd.DataFrame(values).mean(axis=1) for name, values in scores.items()})
