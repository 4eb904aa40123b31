"""Known and static covariates as features, and the one path by which any network uses them."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.masks import masked
from tsbench.models.layers.linear import linear
from tsbench.models.regression.moments import Rows
from tsbench.models.regression.shrunk import ShrunkRegression
from tsbench.spec import Batch, Covariate, Inputs, Samples, Spec, batch_size_for

MAX_ONE_HOT_PERIOD = 24  # longer cycles of the calendar become a few waves
HARMONICS = 3
FAR = 10  # deviations; a value beyond is taken as this far, so that it cannot carry a forecast away
WINDOWS_SEEN = 2000
BATCHES_SEEN = 32  # wide data has small batches, and costs much to gather
WIDTH = 64
MAX_PRODUCTS = 128  # of known and static features; with more, a regression takes the known ones alone


class CovariateEncoder(nn.Module):
    """Numbers standardised, text and the calendar as indicators. What is missing becomes zeros."""

    mean: Tensor
    std: Tensor

    def __init__(self, covariates: tuple[Covariate, ...]) -> None:
        super().__init__()
        self.covariates = covariates
        self.sizes = [_size(covariate) for covariate in covariates]
        self.size = sum(self.sizes)
        self.register_buffer("mean", torch.zeros(len(covariates)))
        self.register_buffer("std", torch.ones(len(covariates)))

    def fit(self, values: Tensor) -> None:
        """From training values [..., K]."""
        rows = values.flatten(0, -2).cpu().double()
        mean = rows.nanmean(0)
        std = (rows - mean).square().nanmean(0).sqrt()
        self.mean.copy_(mean.nan_to_num(0))
        self.std.copy_(torch.where(std > 0, std, 1))

    def forward(self, values: Tensor) -> Tensor:
        """[..., K] -> [..., size]"""
        features = values.new_empty(*values.shape[:-1], self.size)
        for index, own in enumerate(features.split(self.sizes, -1)):
            covariate, column = self.covariates[index], values[..., index, None]
            if covariate.period > MAX_ONE_HOT_PERIOD:
                angle = column * torch.arange(1, HARMONICS + 1, device=values.device) * (2 * math.pi / covariate.period)
                own.copy_(torch.cat([angle.sin(), angle.cos()], -1).nan_to_num_(0))
            elif covariate.categories or covariate.period:
                own.copy_(column == torch.arange(own.shape[-1], dtype=values.dtype, device=values.device))
            else:
                own.copy_(((column - self.mean[index]) / self.std[index]).clamp_(-FAR, FAR).nan_to_num_(0))
        return features


def _size(covariate: Covariate) -> int:
    if covariate.period > MAX_ONE_HOT_PERIOD:
        return 2 * HARMONICS
    return covariate.categories or covariate.period or 1


class Covariates(nn.Module):
    """The features of a window's known and static covariates, at each of its steps."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec
        self.known, self.static = CovariateEncoder(spec.known), CovariateEncoder(spec.static)
        self.size = self.known.size + self.static.size
        given = [not covariate.calendar for covariate in spec.known]
        self.multiplied = np.flatnonzero(np.repeat(given, self.known.sizes)).tolist()
        if not 0 < len(self.multiplied) * self.static.size <= MAX_PRODUCTS:
            self.multiplied = []
        self.regressor_count = self.known.size + len(self.multiplied) * self.static.size
        self.batch_size = batch_size_for(replace(spec, channels=spec.channels + self.regressor_count))

    def some_batches(self, samples: Samples) -> Iterator[Batch]:
        return samples.batches(self.batch_size, min(WINDOWS_SEEN, BATCHES_SEEN * batch_size_for(self.spec)))

    def fit(self, train: Samples) -> None:
        known, static = [], []
        for inputs, *_ in self.some_batches(train):
            if inputs.known is not None:
                known.append(inputs.known)
            if inputs.static is not None:
                static.append(inputs.static)
        if known:
            self.known.fit(torch.cat(known))
        if static:
            self.static.fit(torch.cat(static))

    def forward(self, inputs: Inputs) -> Tensor:
        """[B, L + H, size], the known covariates first."""
        features = []
        if inputs.known is not None:
            features.append(self.known(inputs.known))
        if inputs.static is not None:
            steps = self.spec.lookback + self.spec.horizon
            features.append(self.static(inputs.static)[:, None].expand(-1, steps, -1))
        return torch.cat(features, -1) if len(features) > 1 else features[0]

    def regressors(self, inputs: Inputs) -> Tensor:
        """[B, L + H, regressor_count] the known features, and the user's among them times each static one: a
        promotion may do more for one kind of item."""
        return self.with_products(self.known(inputs.known), inputs)

    def with_products(self, known: Tensor, inputs: Inputs) -> Tensor:
        """The regressors, from known features that are encoded already."""
        if not self.multiplied:
            return known
        products = known[..., self.multiplied, None] * self.static(inputs.static)[:, None, None]
        return torch.cat([known, products.flatten(2)], -1)


class CovariateEffect(nn.Module):
    """What the covariates add to each target at each step. It is taken out of the window before a backbone reads it,
    and added to the backbone's forecast: a regression whose errors the backbone models.

    Its linear part is solved in closed form, as a few hundred gradient steps reach only a fraction of a large
    effect. What is learned on top of that starts at zero.
    """

    ahead: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec
        self.covariates = Covariates(spec)
        self.linear = ShrunkRegression(self.covariates.regressor_count, spec.outputs, rows_a_window=spec.horizon)
        # A static covariate could shift nothing without knowing the step: what it adds to the past is taken out again.
        ahead = F.pad(torch.arange(1, spec.horizon + 1) / spec.horizon, (spec.lookback, 0))
        self.register_buffer("ahead", ahead[None, :, None], persistent=False)
        self.hidden = nn.Linear(self.covariates.size + 1, WIDTH)
        self.effect = nn.Linear(self.covariates.size + WIDTH, spec.outputs, bias=False)
        nn.init.zeros_(self.effect.weight)

    def fit(self, train: Samples, val: Samples | None) -> None:
        """Without `val`, what validation chose before is kept."""
        self.covariates.fit(train)
        if self.spec.known:
            self.linear.fit(self._changes(train), None if val is None else self._changes(val))

    def _changes(self, samples: Samples) -> Iterator[Rows]:
        """A row for each window and step ahead. Changes from the step before are free of levels and trends."""
        spec = self.spec
        latest = (slice(None), slice(-1, None), slice(-spec.outputs, None))
        for inputs, target, mask, _ in self.covariates.some_batches(samples):
            regressors = self.covariates.regressors(inputs)[:, spec.lookback - 1 :]
            values, seen = torch.cat([inputs.values[latest], target], 1), torch.cat([inputs.observed[latest], mask], 1)
            changes = regressors.diff(dim=1), values.diff(dim=1), seen[:, 1:] & seen[:, :-1]
            yield Rows(*(part.flatten(0, 1) for part in changes))

    def forward(self, inputs: Inputs) -> tuple[Inputs, Tensor]:
        """The inputs without the effect, and the effect on the horizon [B, H, O]."""
        spec, features = self.spec, self.covariates(inputs)
        # Each layer's weights are split between its two inputs, which are too large to be joined.
        of_features, of_step = self.hidden.weight.split([self.covariates.size, 1], 1)
        hidden = F.gelu(linear(features, of_features) + F.linear(self.ahead, of_step, self.hidden.bias))
        direct, of_hidden = self.effect.weight.split([self.covariates.size, WIDTH], 1)
        effect = linear(features, direct) + linear(hidden, of_hidden)
        if spec.known:
            known = features[..., : self.covariates.known.size]
            effect = effect + self.linear(self.covariates.with_products(known, inputs))
        past, future = effect.float().split([spec.lookback, spec.horizon], 1)
        adjusted = inputs.values - F.pad(past, (spec.channels - spec.outputs, 0))
        return inputs._replace(values=masked(adjusted, inputs.observed)), future
