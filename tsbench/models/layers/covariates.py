"""Known and static covariates as features, and the one path by which any network uses them."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.masks import masked
from tsbench.spec import Covariate, Inputs, Samples, Spec, batch_size_for

MAX_ONE_HOT_PERIOD = 24  # longer cycles of the calendar become a few waves
HARMONICS = 3
FAR = 10  # deviations; a value beyond is taken as this far, so that it cannot carry a forecast away
WINDOWS_SEEN = 2000
WIDTH = 64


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
        numbers = ((values - self.mean) / self.std).clamp(-FAR, FAR)
        features = []
        for index, (covariate, size) in enumerate(zip(self.covariates, self.sizes, strict=True)):
            column = values[..., index, None]
            if covariate.period > MAX_ONE_HOT_PERIOD:
                angle = column * torch.arange(1, HARMONICS + 1, device=values.device) * (2 * math.pi / covariate.period)
                features += [angle.sin(), angle.cos()]
            elif covariate.categories or covariate.period:
                features.append((column == torch.arange(size, device=values.device)).float())
            else:
                features.append(numbers[..., index, None])
        return torch.cat(features, -1).nan_to_num(0)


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

    def fit(self, train: Samples) -> None:
        known, static = [], []
        for inputs, *_ in train.batches(batch_size_for(self.spec), WINDOWS_SEEN):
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
        return torch.cat(features, -1)


class CovariateEffect(nn.Module):
    """What the covariates add to each target at each step. It is taken out of the window before a backbone reads it,
    and added to the backbone's forecast: a regression whose errors the backbone models. It starts at zero."""

    ahead: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec
        self.covariates = Covariates(spec)
        # A static covariate could shift nothing without knowing the step: what it adds to the past is taken out again.
        ahead = F.pad(torch.arange(1, spec.horizon + 1) / spec.horizon, (spec.lookback, 0))
        self.register_buffer("ahead", ahead[None, :, None], persistent=False)
        self.hidden = nn.Linear(self.covariates.size + 1, WIDTH)
        self.effect = nn.Linear(self.covariates.size + WIDTH, spec.outputs, bias=False)
        nn.init.zeros_(self.effect.weight)

    def fit(self, train: Samples) -> None:
        self.covariates.fit(train)

    def forward(self, inputs: Inputs) -> tuple[Inputs, Tensor]:
        """The inputs without the effect, and the effect on the horizon [B, H, O]."""
        spec, features = self.spec, self.covariates(inputs)
        hidden = F.gelu(self.hidden(torch.cat([features, self.ahead.expand(len(features), -1, -1)], -1)))
        past, future = self.effect(torch.cat([features, hidden], -1)).float().split([spec.lookback, spec.horizon], 1)
        adjusted = inputs.values - F.pad(past, (spec.channels - spec.outputs, 0))
        return inputs._replace(values=masked(adjusted, inputs.observed)), future
