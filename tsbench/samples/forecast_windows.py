"""Windows to forecast from: with their covariates, their whole history, and the units that they are scaled in."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from tsbench.data.covariates import Series
from tsbench.data.kinds import Panel
from tsbench.data.rows import series_at
from tsbench.data.scaling import Scaler, Scaling, Units
from tsbench.history import Archive, History
from tsbench.samples.windows import Rows, Windows, cut, padded
from tsbench.spec import Batch, Inputs, Spec


class ForecastRows(Rows):
    """`scaler` scales the training windows. Other windows take `trusted`; where that has no statistics, as for a
    series that is new or was constant, each is scaled by its own past."""

    def __init__(
        self, series: Series, spec: Spec, scaling: Scaling, scaler: Scaler, trusted: Scaler, shows_padding: bool
    ) -> None:
        super().__init__(series.panel, scaler.filled(), spec)
        self.scaling, self.trusted, self.shows_padding = scaling, trusted, shows_padding
        self.known = padded(series.known, spec) if spec.known else None
        self.static = torch.from_numpy(series.static) if spec.static else None
        self.zero = scaled_zero(Units(self.scaler.mean, self.scaler.std))
        bounds = self.panel.bounds
        self.ends = torch.from_numpy(bounds[1:].copy())
        self.archive = Archive(self.panel.values, series.known, series.static, bounds[:-1], bounds[1:], self.units)

    @cached_property
    def _running(self) -> Units:
        return self.scaling.running(self.panel)

    def history_until(self, starts: np.ndarray, ends: np.ndarray) -> History:
        """One window at the end of each series that has rows in these spans."""
        return History(replace(self.archive, starts=starts, ends=ends), torch.from_numpy(ends[ends > starts]))

    def units(self, origins: np.ndarray) -> Units:
        """[B, C]"""
        series = series_at(self.panel, origins - 1)
        usual, trusted = self.scaler.at(series), ~np.isnan(self.trusted.std[series])
        if trusted.all():
            return usual
        mean, std = (statistic[origins - 1] for statistic in self._running)
        std = np.where(std > 1e-9 * np.abs(mean), std, np.where(mean == 0, 1, np.abs(mean)))
        own = ~trusted & ~np.isnan(mean)
        return Units(np.where(own, mean, usual.mean), np.where(own, std, usual.std))


def scaled_zero(units: Units) -> Tensor:
    """[B, 1, C] where the data's 0 lies. It is worked out as the values are, so that a true 0 equals it exactly."""
    return torch.from_numpy((0 - units.mean) / units.std).float()[:, None]


def with_targets(panel: Panel, spec: Spec, origins: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Those origins that have a value to forecast from, and one to forecast before their series' entry of `ends`."""
    before = np.r_[0, np.cumsum(~np.isnan(panel.values[:, -spec.outputs :]).all(1))]
    series = series_at(panel, origins - 1)
    last = np.minimum(origins + spec.horizon, ends[series])
    return origins[(before[origins] > before[panel.bounds[series]]) & (before[last] > before[origins])]


class ForecastWindows(Windows):
    """Windows of a part that spans the rows `starts` (the first that may be read) to `ends` of each series."""

    rows: ForecastRows

    def __init__(
        self, rows: ForecastRows, spec: Spec, origins: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> None:
        self.series = series_at(rows.panel, origins - 1)
        first, last = starts[self.series], ends[self.series]
        whole = (origins - spec.lookback >= first).all() and (origins + spec.horizon <= last).all()
        super().__init__(rows, spec, origins, None if whole else (first, last))
        self.archive = replace(rows.archive, starts=starts, ends=ends)

    def gather(self, origins: Tensor, limits: Tensor | None) -> tuple[Inputs, Tensor, Tensor]:
        inputs, future, mask = super().gather(origins, limits)
        rows = self.rows
        inputs = inputs._replace(history=History(self.archive, origins))
        if self.spec.marks_zero:
            inputs = inputs._replace(zero=self.zero(origins))
        if rows.known is not None:
            known = cut(rows.known, origins, len(self.offsets))
            if limits is not None:
                known = known.masked_fill(~self.inside(origins, limits), torch.nan)
            inputs = inputs._replace(known=known)
        if rows.static is not None:
            inputs = inputs._replace(static=rows.static[torch.searchsorted(rows.ends, origins)])
        if rows.shows_padding:
            inputs = inputs._replace(observed=torch.ones_like(inputs.observed))
        return inputs, future, mask

    def zero(self, origins: Tensor) -> Tensor:
        return self.rows.zero[torch.searchsorted(self.rows.ends, origins)]


class HeldOutWindows(ForecastWindows):
    """Windows that are not trained on, which may be of series whose scale training could not tell."""

    def __init__(self, rows: ForecastRows, spec: Spec, origins: np.ndarray, ends: np.ndarray) -> None:
        super().__init__(rows, spec, origins, rows.panel.bounds[:-1], ends)
        self.host_origins, self.host_ends = origins, ends[self.series]
        self.all_trusted = not np.isnan(rows.trusted.std[np.unique(self.series)]).any()

    def units(self, windows: Tensor) -> Units:
        return self.rows.units(self.host_origins[windows.numpy()])

    @property
    def maturity(self) -> float:
        """The share of a series' rows that lie before a window, on average."""
        bounds = self.rows.panel.bounds
        return float(np.mean((self.host_origins - bounds[self.series]) / np.diff(bounds)[self.series]))

    def thinned(self, cells: int) -> "HeldOutWindows":
        """Evenly spread windows with at most about so many target cells."""
        stride = math.ceil(len(self) * self.spec.horizon * self.spec.outputs / cells)
        if stride == 1:
            return self
        return HeldOutWindows(self.rows, self.spec, self.host_origins[::stride].copy(), self.archive.ends)

    def scaled_values(self, origins: Tensor) -> Tensor:
        if self.all_trusted:
            return super().scaled_values(origins)
        on_host, values = origins.cpu().numpy(), self.rows.panel.values
        mean, std = self.rows.units(on_host)
        steps = (on_host[:, None] + self.offsets.cpu().numpy()).clip(0, len(values) - 1)
        scaled = np.nan_to_num((values[steps] - mean[:, None]) / std[:, None])
        return torch.from_numpy(scaled.clip(-1e30, 1e30)).float().to(self.device)

    def zero(self, origins: Tensor) -> Tensor:
        if self.all_trusted:
            return super().zero(origins)
        return scaled_zero(self.rows.units(origins.cpu().numpy())).to(self.device)


class RandomCuts(ForecastWindows):
    """Each sample is a series, cut afresh somewhere within `reach` rows of its end."""

    def __init__(
        self, rows: ForecastRows, spec: Spec, starts: np.ndarray, ends: np.ndarray, reach: int, count: int
    ) -> None:
        usable = ends - starts >= min(2, (ends - starts).max())
        super().__init__(rows, spec, ends[usable], starts, ends)
        self.choices = torch.from_numpy(np.minimum(reach, ends - starts - 1)[usable])
        self.count = len(self.origins) * int(np.ceil(count / len(self.origins)))

    def __len__(self) -> int:
        return self.count

    def batch(self, rows: Tensor) -> Batch:
        assert self.limits is not None
        series = rows % len(self.origins)
        choices = self.choices[series]
        back = torch.minimum(1 + (torch.rand(len(rows), device=self.device) * choices).long(), choices)
        return Batch(*self.gather(self.origins[series] - back, self.limits[series]), rows)
