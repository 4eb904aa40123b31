"""What both forecasting tasks share: the choice of channels, charts, and forecasting past a file's end."""

from abc import abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from tsbench.chart import Chart
from tsbench.data import terms
from tsbench.data.kinds import Panel
from tsbench.data.scaling import Scaler
from tsbench.errors import UserError
from tsbench.samples.windows import Rows, Windows
from tsbench.scoring.evaluator import Evaluator
from tsbench.spec import Prediction
from tsbench.tasks.base import EXAMPLES, Answer, Task
from tsbench.tasks.cells import DRAWS, interval

if TYPE_CHECKING:
    from tsbench.data.reading.file import File

Features = Literal["M", "S", "MS"]


def select_channels(panel: Panel, features: Features | None) -> tuple[Panel, int]:
    """The channels to read, the target last, and how many of them are predicted."""
    features = features or ("MS" if panel.layout.get("target") else "M")
    if features == "M":
        return panel, len(panel.columns)
    target = panel.target or panel.columns[-1]
    others = [column for column in panel.columns if column != target and features == "MS"]
    return panel.with_columns([*others, target]), 1


class Forecast(Task):
    target = "future"
    panel: Panel
    scaler: Scaler

    @abstractmethod
    def _fit_scaler(self, panel: Panel, rows: np.ndarray) -> Scaler: ...

    @abstractmethod
    def _windows_after(self, panel: Panel, rows: Rows) -> Windows:
        """One window at the end of each series."""

    def _units(self, panel: Panel, scaler: Scaler, origins: np.ndarray) -> tuple[Tensor, Tensor]:
        """[B, 1, O] mean and deviation of the series that each origin continues."""
        owners = np.searchsorted(panel.bounds, origins) - 1
        mean, std = (torch.from_numpy(part[owners, None, -self.spec.outputs :]) for part in (scaler.mean, scaler.std))
        return mean, std

    def _chart(
        self, panel: Panel, scaler: Scaler, origin: int, prediction: Prediction, index: int, channel: int
    ) -> Chart:
        """`channel` counts back from the last, as -1, -2, ..."""
        owner = np.searchsorted(panel.bounds, origin) - 1
        mean, std = scaler.mean[owner, channel], scaler.std[owner, channel]
        horizon = self.spec.horizon
        first = max(panel.bounds[owner], origin - min(self.spec.lookback, 4 * horizon))
        chart, x = terms.chart_axis(panel, panel.columns[channel], origin - 1, np.arange(first - origin, horizon) + 1)
        chart.line("observed", x[:-horizon], panel.values[first:origin, channel])
        if origin < panel.bounds[owner + 1]:
            chart.line("true", x[-horizon:], panel.values[origin : origin + horizon, channel])
        chart.line("predicted", x[-horizon:], prediction.point[index, :, channel].numpy() * std + mean)
        if prediction.samples is not None:
            edges = (edge[0, :, channel].numpy() * std + mean for edge in interval(prediction.samples[index, None]))
            chart.band = [x[-horizon:].tolist(), *(edge.tolist() for edge in edges)]
        return chart

    def answer(self, evaluate: Evaluator, file: "File", draws: int) -> Answer:
        panel = file.series(self.state["layout"])
        terms.require_same_step(panel, self.state)
        panel = replace(panel, season=self.spec.season)
        scaler = self._fit_scaler(panel, np.ones(len(panel.values), bool)).adopt(
            Scaler.from_state(self.state["scaler"])
        )
        windows, ends = self._windows_after(panel, Rows(panel, scaler, self.spec)), panel.bounds[1:]
        names, parts = panel.columns[-self.spec.outputs :], []
        charts: list[Chart] = []
        for batch, prediction in evaluate(windows, DRAWS):
            if blind := (~batch.inputs.observed[..., -len(names) :].any(1)).nonzero().tolist():
                where = panel.ids[batch.rows[blind[0][0]]]
                raise UserError(
                    f"Column '{names[blind[0][1]]}'{f' of series {where}' * bool(where)} has no value in its last "
                    f"{self.spec.lookback} rows, so there is nothing to forecast from."
                )
            mean, std = self._units(panel, scaler, ends[batch.rows.numpy()])
            edges = () if prediction.samples is None else interval(prediction.samples)
            parts.append(torch.stack([prediction.point, *edges]) * std + mean)
            if not charts:
                cells = [(i, channel) for i in range(len(batch.rows)) for channel in range(-len(names), 0)]
                charts = [
                    self._chart(panel, scaler, ends[i], prediction, i, channel) for i, channel in cells[:EXAMPLES]
                ]
        horizon = self.spec.horizon
        table = terms.keys(
            panel,
            np.repeat(ends - 1, horizon),
            np.tile(np.arange(horizon) + 1, len(ends)),
            self.state["step"],
        )
        values = torch.cat(parts, 1).flatten(1, 2).numpy()
        suffixes = ("", "_lower_90", "_upper_90")[: len(values)]
        columns = {name + suffix: values[k, :, i] for i, name in enumerate(names) for k, suffix in enumerate(suffixes)}
        return Answer(pd.DataFrame(dict(table) | columns), charts)
