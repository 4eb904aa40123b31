"""Forecast long series from every origin of the test period."""

import logging
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from pydantic import PositiveInt

from tsbench.data.kinds import Panel
from tsbench.data.scaling import Scaler
from tsbench.errors import UserError
from tsbench.models.base import Estimator
from tsbench.models.estimators.last_value import LastValue
from tsbench.models.estimators.seasonal_naive import SeasonalNaive
from tsbench.samples.windows import Rows, Windows, between, latest_share, ranges
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.metrics import Scores
from tsbench.spec import Spec
from tsbench.tasks import series
from tsbench.tasks.base import Record, Share, example_rows
from tsbench.tasks.cells import DRAWS, ArrayFiles, CellScores
from tsbench.tasks.forecast import Features, Forecast, select_channels

log = logging.getLogger(__name__)


@dataclass
class LongTermForecast(Forecast):
    lookback: PositiveInt | None = None
    horizon: PositiveInt | None = None
    usual_lookback: PositiveInt | None = None
    features: Features | None = None
    train_fraction: Share = 1.0
    loss: Literal["mse", "mae", "huber"] = "mse"

    kind = "series"
    shown = ("mse", "mae", "rmse", "crps", "coverage_90", "mae_original", "rmse_original", "mape")
    criterion = "mse"

    def prepare(self, data: Panel) -> None:
        panel, outputs = select_channels(data, self.features)
        horizon, starts, rows = self.horizon or panel.horizon or 96, panel.bounds[:-1], len(panel.values)
        borders = series.split_in_time(panel, horizon)
        first = latest_share(starts, borders[0], self.train_fraction)
        lookback = self._lookback(panel, horizon, int((borders[0] - first).max()))
        series.tell_split(panel, first, borders)
        training = between(first, borders[0], rows)
        series.require_observed(panel, training, "training")
        # A series that starts late is scaled by its first look-back, which is never a target.
        scaled_by = between(first, np.clip(starts + lookback, borders[0], panel.bounds[1:]), rows)
        self.panel, self.scaler = panel, self._fit_scaler(panel, scaled_by)
        calendar, channels = series.calendar_of(panel), len(panel.columns)
        self.spec = Spec(
            "future",
            lookback,
            horizon,
            channels,
            outputs,
            calendar=calendar,
            season=panel.season,
            loss=self.loss,
        )
        self.state = series.state_of(panel, self.scaler)
        shared, self.samples = Rows(panel, self.scaler, self.spec), {}
        for (split, part), begin, end in zip(series.PARTS.items(), (first + lookback, *borders), borders, strict=False):
            origins = ranges(np.maximum(begin, starts + lookback), end - horizon + 1)
            if not len(origins):
                raise UserError(f"No series has {lookback} + {horizon} rows for a {part} window; lower task.horizon.")
            series.require_observed(panel, between(begin, end, rows), part, slice(-outputs, None))
            self.samples[split] = Windows(shared, self.spec, origins)

    def _lookback(self, panel: Panel, horizon: int, training_rows: int) -> int:
        usual = self.usual_lookback or panel.lookback or 96
        lookback = self.lookback or max(2, min(usual, (training_rows - horizon) // 3))
        if training_rows < lookback + horizon:
            needed = max(lookback + 3 * horizon, int(np.ceil((lookback + horizon) / 0.7 / self.train_fraction)))
            raise UserError(
                f"A look-back of {lookback} and a horizon of {horizon} need a series of about {needed:,} rows, of "
                f"which {lookback + horizon:,} to train on; the longest has {panel.lengths.max():,} and "
                f"{training_rows:,}. Lower task.horizon or task.lookback."
            )
        if not self.lookback and lookback < usual:
            log.info("Look-back %d, to fit %d training rows; task.lookback sets another.", lookback, training_rows)
        return lookback

    def _fit_scaler(self, panel: Panel, rows: np.ndarray) -> Scaler:
        return Scaler.standard(panel, rows)

    def _windows_after(self, panel: Panel, rows: Rows) -> Windows:
        series.require_rows(panel, self.spec.lookback)
        return Windows(rows, self.spec, panel.bounds[1:], (panel.bounds[:-1], panel.bounds[1:]))

    def setting(self) -> dict[str, object]:
        return super().setting() | ({"target": self.panel.columns[-1]} if self.spec.outputs == 1 else {})

    def baselines(self) -> dict[str, Estimator]:
        return {"last_value": LastValue(self.spec), "seasonal_naive": SeasonalNaive(self.spec)}

    def score(self, evaluate: Evaluator, split: str, record: Record | None = None) -> Scores:
        windows, scores, spec = self.samples[split], CellScores(), self.spec
        assert isinstance(windows, Windows)
        arrays = record and ArrayFiles(record.folder, (len(windows), spec.horizon, spec.outputs))
        all_origins, examples = windows.origins.cpu().numpy(), sorted(example_rows(len(windows)))
        for batch, prediction in evaluate(windows, DRAWS):
            error, origins = scores.add_batch(batch, prediction), all_origins[batch.rows.numpy()]
            if split == "test":
                mean, std = self._units(self.panel, self.scaler, origins)
                # A true zero scales to exactly this number, which unscaling would not bring back to zero.
                truth = (batch.target - (-mean / std).float()) * std.float()
                scores.add_original(error.mul_(std.float()), truth, batch.mask)
            if record and arrays:
                arrays.append(prediction.point, batch.target, batch.mask)
                for index in torch.isin(batch.rows, torch.tensor(examples)).nonzero()[:, 0].tolist():
                    channel = -1 - len(record.charts) % spec.outputs
                    record.charts.append(
                        self._chart(self.panel, self.scaler, origins[index], prediction, index, channel)
                    )
        if arrays:
            arrays.finish(scores.scores())
        return scores.scores()
