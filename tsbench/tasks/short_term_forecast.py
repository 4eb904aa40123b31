"""Forecast the last horizon of each of many short series with one model."""

import logging
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from tsbench.data.kinds import Panel
from tsbench.data.scaling import Scaler, naive_error, series_mean
from tsbench.data.seasonality import seasonal_indices
from tsbench.errors import UserError
from tsbench.models.base import Estimator
from tsbench.models.estimators.last_value import LastValue
from tsbench.models.estimators.naive2 import Naive2
from tsbench.models.estimators.seasonal_naive import SeasonalNaive
from tsbench.samples.windows import Rows, Windows, between, latest_share
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.metrics import Scores
from tsbench.spec import Batch, Spec
from tsbench.tasks import series
from tsbench.tasks.base import Record, Share, example_rows
from tsbench.tasks.cells import DRAWS, ArrayFiles, CellScores
from tsbench.tasks.forecast import Features, Forecast, select_channels

log = logging.getLogger(__name__)


class SeriesEnds(Windows):
    """One window a series. The published protocol passes padding off as observed zeros."""

    def __init__(self, rows: Rows, spec: Spec, origins: np.ndarray, panel: Panel, hides_padding: bool) -> None:
        owners = np.searchsorted(panel.bounds, origins) - 1
        starts = panel.bounds[owners]
        super().__init__(rows, spec, origins, (starts, panel.bounds[owners + 1]))
        self.hides_padding = hides_padding
        self.owners = owners
        indices = np.ones((len(origins), spec.season, spec.channels), np.float32)
        for window, channel in np.ndindex(len(origins) * (spec.season > 1), spec.channels):
            history = panel.values[starts[window] : origins[window], channel]
            indices[window, :, channel] = seasonal_indices(history, spec.season)
        self.indices = torch.from_numpy(indices)

    def batch(self, rows: Tensor) -> Batch:
        batch = super().batch(rows)
        observed = batch.inputs.observed | self.hides_padding
        return batch._replace(inputs=batch.inputs._replace(observed=observed, indices=self.indices[rows]))


class RandomCuts(Windows):
    """Each sample is a series, cut afresh somewhere within `reach` rows of its end."""

    def __init__(
        self,
        rows: Rows,
        spec: Spec,
        starts: np.ndarray,
        ends: np.ndarray,
        reach: int,
        count: int,
        hides_padding: bool,
    ) -> None:
        super().__init__(rows, spec, ends, (starts, ends))
        self.choices = torch.from_numpy(np.minimum(reach, ends - starts - 1))
        self.count, self.hides_padding = count, hides_padding

    def __len__(self) -> int:
        return self.count

    def batch(self, rows: Tensor) -> Batch:
        assert self.limits is not None
        owners = rows % len(self.origins)
        back = 1 + (torch.rand(len(rows), device=self.device) * self.choices[owners]).long()
        inputs, future, mask = self.gather(self.origins[owners] - back, self.limits[owners])
        return Batch(inputs._replace(observed=inputs.observed | self.hides_padding), future, mask, rows)


@dataclass
class ShortTermForecast(Forecast):
    lookback: PositiveInt | None = None
    horizon: PositiveInt | None = None
    lookback_horizons: PositiveInt = 2
    features: Features | None = None
    train_fraction: Share = 1.0
    loss: Literal["smape", "mape", "mase", "mse", "smape_mase"] = "smape"
    reach: PositiveFloat | None = None
    epoch_windows: PositiveInt | None = None

    kind = "collection"
    shown = ("smape", "mase", "owa", "crps", "coverage_90")
    criterion = "smape"

    def prepare(self, data: Panel) -> None:
        panel, outputs = select_channels(data, self.features)
        if not (horizon := self.horizon or panel.horizon):
            raise UserError("This data names no horizon; set task.horizon.")
        if panel.horizon and horizon < panel.horizon:  # test on the start of the official test values, never later
            to_end = np.repeat(panel.bounds[1:], panel.lengths) - np.arange(len(panel.values))
            panel = panel.with_rows(to_end > panel.horizon - horizon)
        usable = panel.lengths >= 2 * horizon + 2
        if not usable.any():
            raise UserError(
                f"A horizon of {horizon} needs series of {2 * horizon + 2} rows and the longest has "
                f"{panel.lengths.max()}; lower task.horizon."
            )
        if not usable.all():
            log.warning("Left out %d series of under %d rows.", (~usable).sum(), 2 * horizon + 2)
        starts, rows = panel.bounds[:-1], len(panel.values)
        test = np.maximum(panel.bounds[1:] - horizon, starts)
        val = test if self.published else np.maximum(test - horizon, starts)
        first = np.maximum(np.minimum(latest_share(starts, val, self.train_fraction), val - 2), starts)
        training = between(first, val, rows)
        series.require_observed(panel, training, "training")
        self.panel, self.scaler = panel, self._fit_scaler(panel, training)
        lookback = self.lookback or self.lookback_horizons * horizon
        loss = "smape_published" if self.published and self.loss == "smape" else self.loss
        self.spec = Spec(
            "future",
            lookback,
            horizon,
            len(panel.columns),
            outputs,
            season=panel.season,
            loss=loss,
            has_indices=True,
        )
        self.state = series.state_of(panel, self.scaler)
        shared, reach = Rows(panel, self.scaler, self.spec), int((self.reach or panel.reach or 10) * horizon)
        count = int(usable.sum()) * -(-(self.epoch_windows or 1) // int(usable.sum()))
        self.samples = {
            "train": RandomCuts(shared, self.spec, first[usable], val[usable], max(1, reach), count, self.published)
        }
        self.naive_errors, self.naive2 = {}, {}
        for split, part, origins in (("val", "validation", val), ("test", "test", test)):
            series.require_observed(
                panel, between(origins, origins + horizon * usable, rows), part, slice(-outputs, None)
            )
            self.samples[split] = SeriesEnds(shared, self.spec, origins[usable], panel, self.published)
            self.naive_errors[split] = naive_error(panel, between(starts, origins, rows), panel.season)[:, -outputs:]
            forecasts = [Naive2(self.spec)(batch.inputs) for batch in self.samples[split].batches(4096)]
            self.naive2[split] = self._competition_scores(split, torch.cat(forecasts)[..., -outputs:])

    def _fit_scaler(self, panel: Panel, rows: np.ndarray) -> Scaler:
        return Scaler.by_naive_error(panel, rows)

    def _windows_after(self, panel: Panel, rows: Rows) -> Windows:
        series.require_rows(panel, 2)
        return SeriesEnds(rows, self.spec, panel.bounds[1:], panel, self.published)

    def baselines(self) -> dict[str, Estimator]:
        spec = self.spec
        return {"naive2": Naive2(spec), "seasonal_naive": SeasonalNaive(spec), "last_value": LastValue(spec)}

    def _unscaled(self, split: str, scaled: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """Forecasts and truths, [series, H, O], in the data's units."""
        windows = self.samples[split]
        assert isinstance(windows, SeriesEnds)
        origins = windows.origins.cpu().numpy()
        truth = self.panel.values[origins[:, None] + np.arange(self.spec.horizon), -self.spec.outputs :]
        return (scaled * self._units(self.panel, self.scaler, origins)[1]).numpy(), truth

    def _competition_scores(self, split: str, scaled: Tensor) -> Scores:
        """Each is a mean over the horizon first and over series second."""
        forecast, truth = self._unscaled(split, scaled)
        windows = self.samples[split]
        assert isinstance(windows, SeriesEnds)
        error, naive = np.abs(forecast - truth), self.naive_errors[split][windows.owners, None]
        size = np.abs(forecast) + np.abs(truth)
        cells = {
            "smape": (200 * error, np.where(size == 0, 1, size)),
            "mape": (100 * error, np.where(truth == 0, np.nan, np.abs(truth))),
            "mase": (error, np.where(naive > 0, naive, np.nan)),
        }
        scores, bounds = {}, np.arange(len(truth) + 1) * self.spec.horizon
        for name, (numerator, denominator) in cells.items():
            counted = ~np.isnan(truth + denominator).reshape(bounds[-1], -1)
            if counted.any():
                means = series_mean((numerator / denominator).reshape(counted.shape), counted, bounds)
                scores[name] = float(means[counted.reshape(truth.shape).any(1)].mean())
        return scores

    def score(self, evaluate: Evaluator, split: str, record: Record | None = None) -> Scores:
        windows, cells, points = self.samples[split], CellScores(), []
        assert isinstance(windows, SeriesEnds)
        examples = example_rows(len(windows))
        for batch, prediction in evaluate(windows, DRAWS):
            cells.add_batch(batch, prediction)
            points.append(prediction.point)
            for index, row in enumerate(batch.rows.tolist() if record else []):
                if record and row in examples:
                    record.charts.append(
                        self._chart(self.panel, self.scaler, int(windows.origins[row]), prediction, index, -1)
                    )
        scores, naive2 = self._competition_scores(split, torch.cat(points)), self.naive2[split]
        if naive2["smape"] and naive2.get("mase"):
            scores["owa"] = (scores["smape"] / naive2["smape"] + scores["mase"] / naive2["mase"]) / 2
        if record:
            forecast, truth = map(torch.from_numpy, self._unscaled(split, torch.cat(points)))
            ArrayFiles(record.folder, tuple(truth.shape)).append(forecast, truth, ~truth.isnan())
        return scores | {name: value for name, value in cells.scores().items() if name in self.shown}
