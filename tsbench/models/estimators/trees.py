"""Gradient-boosted trees, one model for all series and steps ahead, which correct a statistical forecast of each.

The forecast is the mean of two such models that see the series on different scales. It estimates the mean where the
task's loss is `mse`, and the median otherwise.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, PositiveInt

from tsbench.history import History
from tsbench.models.base import Forecaster
from tsbench.models.boosting.corrector import Corrector
from tsbench.models.boosting.examples import Examples, draw
from tsbench.models.boosting.features import Table, View
from tsbench.models.boosting.forest import Resizable
from tsbench.models.boosting.windows import Reach, by_target, channels_of, gather, leads_of
from tsbench.spec import Fitting, Spec

VIEWS = (View(power=0.5, widening=False, sized=True), View(power=0.0, widening=True, sized=False))
CELLS_AT_ONCE = 2**19
TARGETS_TOGETHER = 8  # in training, this many share their origins


class Trees(Forecaster, Resizable):
    reads = ("history", "past", "known", "static")

    def __init__(
        self,
        spec: Spec,
        rounds: PositiveInt = 100,
        leaves: Annotated[int, Field(ge=2)] = 31,
        max_rows: PositiveInt = 150_000,
    ) -> None:
        super().__init__(spec)
        self.max_rows, self.rounds, self.leaves = max_rows, rounds, leaves
        self.reach = Reach.of(spec)
        self.correctors = self._new_correctors()
        self.register_buffer("leads", torch.ones(spec.channels - spec.outputs, dtype=torch.int64))

    def fit(self, data: Fitting) -> None:
        assert data.history is not None
        self.learn(data.history)

    def learn(self, history: History) -> None:
        """Fit on every row before these origins, one in each series."""
        self.correctors = self._new_correctors().to(self.get_buffer("leads").device)
        if history.lengths.max() < 2:
            return
        self.store("leads", leads_of(history, self.spec))
        for view, corrector in self._members():
            seed = int(torch.randint(2**31, ()))
            parts = self._training_rows(history, view, np.random.default_rng(seed))
            hints, facts, errors, cells = map(np.concatenate, zip(*parts, strict=True))
            if len(errors):
                corrector.fit(hints, facts, errors, len(np.unique(cells)), seed)

    def forecast(self, history: History) -> np.ndarray:
        horizon = self.spec.horizon
        forecast = np.zeros((len(history), horizon, self.spec.channels))
        for targets in self._targets(self._windows_at_once(horizon)):
            width = targets.stop - targets.start
            for some in _slices(len(history), self._windows_at_once(horizon) // width):
                windows = history.take(some)
                steps = np.tile(np.arange(horizon), (len(windows), 1))
                for view, corrector in self._members():
                    table = self._table(windows, targets, steps, view)
                    values = table.forecast(corrector.predict(*table.columns()).reshape(-1, horizon))
                    forecast[some, :, targets] += values.reshape(-1, width, horizon).mT / len(VIEWS)
        return forecast[..., -self.spec.outputs :]

    def _new_correctors(self) -> torch.nn.ModuleList:
        return torch.nn.ModuleList(
            Corrector(self.spec.loss, self.spec.horizon, self.rounds, self.leaves) for _ in VIEWS
        )

    def _members(self) -> Iterator[tuple[View, Corrector]]:
        for view, corrector in zip(VIEWS, self.correctors, strict=True):
            assert isinstance(corrector, Corrector)
            yield view, corrector

    def _targets(self, together: int) -> list[slice]:
        return _slices(self.spec.channels, together, first=self.spec.channels - self.spec.outputs)

    def _windows_at_once(self, steps: int) -> int:
        spec = self.spec
        columns = 1 + len(spec.known) + spec.channels - spec.outputs
        return max(1, CELLS_AT_ONCE // ((self.reach.length + spec.horizon + 4 * steps) * columns))

    def _table(self, history: History, targets: slice, steps: np.ndarray, view: View) -> Table:
        windows = gather(history, self.spec, targets)
        steps = np.repeat(steps, targets.stop - targets.start, axis=0)
        return Table(windows, steps, self.spec, view, self.array("leads"))

    def _draw(self, history: History, random: np.random.Generator) -> Examples:
        """Examples for one target. Their number grows as the root of the data's size: more gain little."""
        horizon, outputs = self.spec.horizon, self.spec.outputs
        values = int((history.lengths - 1).sum()) * outputs
        rows = min(values * min(horizon, 8), max(36_000, int(150 * np.sqrt(values))), self.max_rows)
        # Describing a long window costs more than its rows do, so it gives more of them.
        steps_each = min(horizon, max(4, self.reach.length // 48))
        return draw(history.lengths, horizon, max(1, rows // (steps_each * outputs)), steps_each, random)

    def _training_rows(
        self, history: History, view: View, random: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, ...]]:
        """Hints, facts, errors, and a number that names each row's target value."""
        for targets in self._targets(TARGETS_TOGETHER):
            examples, channels = self._draw(history, random), np.arange(self.spec.channels)[targets]
            for some in _slices(len(examples.back), self._windows_at_once(examples.steps.shape[1]) // len(channels)):
                series, back, steps = examples.part(some)
                ends, lags = history.take(series), back[:, None] - steps
                table = self._table(ends.earlier(back), targets, steps, view)
                errors = table.errors(by_target(channels_of(ends, targets).at(lags))).ravel()
                target_rows = ends.origins.cpu().numpy()[:, None] - lags
                cells = by_target(target_rows[..., None] * self.spec.channels + channels).ravel()
                known = ~np.isnan(errors)
                yield tuple(part[known] for part in (*table.columns(), errors, cells))


def _slices(end: int, size: int, first: int = 0) -> list[slice]:
    size = max(1, size)
    return [slice(start, min(start + size, end)) for start in range(first, end, size)]
