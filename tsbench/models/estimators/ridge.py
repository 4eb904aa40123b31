"""Ridge regression from a channel's window to its future, one map for all channels, in closed form.

Validation chooses whether to remove each channel's seasonal profile first. It also weighs the maps that differ in
penalty, in centring the window on its mean or its last value, and optionally in how much of the look-back they use.

Known covariates have an effect at each step, which is taken out of the window and added to the forecast. Past and
static covariates then correct what is left, for each step ahead.
"""

import logging
from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional as F

from tsbench.masks import masked
from tsbench.models.base import Estimator
from tsbench.models.layers.covariates import Covariates
from tsbench.models.layers.gaps import interpolate
from tsbench.models.regression import maps
from tsbench.models.regression.moments import Moments, Rows
from tsbench.models.regression.pooling import PastPooling
from tsbench.models.regression.shrunk import ShrunkRegression
from tsbench.spec import Batch, Fitting, Inputs, Samples, Spec, batch_size_for

log = logging.getLogger(__name__)
LOOKBACKS = (24, 48, 96, 192, 336, 512, 720)
MAX_ROWS = 150_000  # windows times channels; neighbouring windows add little
MAX_KNOWN_CELLS = 300_000_000  # windows times steps times features of known covariates, in one pass
MAX_CORRECTED_WINDOWS = 30_000
MAX_EFFECT_ROWS = 150_000  # windows times steps ahead


class Ridge(Estimator):
    targets = ("future",)
    reads = ("past", "known", "static")
    weight: Tensor
    shares: Tensor
    profile: Tensor

    def __init__(self, spec: Spec, choose_lookback: bool = False) -> None:
        super().__init__(spec)
        self.lookbacks = [length for length in LOOKBACKS if choose_lookback and length < spec.lookback]
        self.lookbacks.append(spec.lookback)
        count = maps.MAPS_A_LOOKBACK * len(self.lookbacks)
        self.register_buffer("weight", torch.zeros(spec.lookback, spec.horizon))
        self.register_buffer("shares", torch.full((count,), 1 / count))
        self.register_buffer("profile", torch.zeros(spec.season, spec.channels))
        self.covariates, self.past = Covariates(spec), PastPooling(spec)
        self.context_size = self.past.size + self.covariates.static.size
        self.effect = ShrunkRegression(self.covariates.regressor_count, spec.outputs, rows_a_window=spec.horizon)
        self.correction = ShrunkRegression(self.context_size, spec.horizon * spec.outputs)

    def forward(self, inputs: Inputs) -> Tensor:
        return self.extrapolate(*self.adjust(inputs), inputs.static)

    def adjust(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """The window [B, L, C] less its profile, its known covariates' effect and its mean, and what that takes
        from the future [B, H or 1, C]."""
        values, future, expected = inputs.values, None, self._expected(inputs)
        if expected is not None:
            past, future = expected.split([self.spec.lookback, self.spec.horizon], 1)
            values = masked(values - past, inputs.observed)
        window, mean = _centred(values, inputs.observed)
        return window, mean if future is None else mean + future

    def extrapolate(self, window: Tensor, removed: Tensor, static: Tensor | None) -> Tensor:
        forecast = self._mapped(window) + removed
        if not self.context_size:
            return forecast
        correction = self.correction(self._context(window, static)).unflatten(1, (self.spec.horizon, -1))
        return forecast + self._on_targets(correction)

    def _mapped(self, window: Tensor) -> Tensor:
        return (window.mT.contiguous() @ self.weight).mT

    def _context(self, window: Tensor, static: Tensor | None) -> Tensor:
        """[B, context_size] the past and static covariates."""
        if static is None:
            return self.past(window)
        return torch.cat([self.past(window), self.covariates.static(static)], 1)

    def _expected(self, inputs: Inputs) -> Tensor | None:
        """[B, L + H, C] the profile and the known covariates' effect, where there are any."""
        profile = None if inputs.phase is None else self.profile[self._phases(inputs.phase)]
        if inputs.known is None:
            return profile
        effect = self._on_targets(self.effect(self.covariates.regressors(inputs)))
        return effect if profile is None else profile + effect

    def _phases(self, phase: Tensor) -> Tensor:
        steps = torch.arange(-self.spec.lookback, self.spec.horizon, device=phase.device)
        return (phase[:, None] + steps) % self.spec.season

    def _on_targets(self, values: Tensor) -> Tensor:
        """[..., O] -> [..., C]"""
        return F.pad(values, (self.spec.channels - self.spec.outputs, 0))

    def fit(self, data: Fitting) -> None:
        candidates = []
        for profile in (torch.zeros_like(self.profile), *self._seasonal_profiles(data.train)):
            self.profile = profile
            train, val = self._moments(data.train, known=False), self._moments(data.val, known=False)
            shares, weight = maps.choose_shares(train, val, self.lookbacks)
            candidates.append((val.error(weight), shares, weight, profile))
        _, shares, weight, self.profile = min(candidates, key=lambda candidate: candidate[0])
        self.shares.copy_(shares)
        self.weight.copy_(weight)
        log.info("Ridge chose %s seasonal profile.", "a" if self.profile.any() else "no")
        self._fit_covariates(data.train, data.val)

    def refit(self, data: Fitting) -> None:
        if self.profile.any():
            self.profile = next(self._seasonal_profiles(data.train), self.profile)
        self.weight.copy_(maps.blend(self._moments(data.train, known=False), self.shares, self.lookbacks))
        self._fit_covariates(data.train, None)

    def _fit_covariates(self, train: Samples, val: Samples | None) -> None:
        """Without `val`, what validation chose before is kept."""
        if self.spec.known or self.spec.static:
            self.covariates.fit(train)
        if self.spec.known:
            # The effect and the map depend on each other, so they take turns.
            self._fit_effect(train, val)
            moments = self._moments(train, known=True)
            if val is not None:
                self.shares.copy_(maps.choose_shares(moments, self._moments(val, known=True), self.lookbacks)[0])
            self.weight.copy_(maps.blend(moments, self.shares, self.lookbacks))
            self._fit_effect(train, val)
        if self.context_size:
            self.correction.fit(self._correction_rows(train), None if val is None else self._correction_rows(val))

    def _fit_effect(self, train: Samples, val: Samples | None) -> None:
        self.effect.fit(self._effect_rows(train), None if val is None else self._effect_rows(val))

    def _seasonal_profiles(self, train: Samples) -> Iterator[Tensor]:
        """One, or none where there is no season."""
        total, count = torch.zeros_like(self.profile), torch.zeros_like(self.profile)
        for inputs, *_ in train.batches(batch_size_for(self.spec), 1 + 20 * len(train) // self.spec.lookback):
            if inputs.phase is None or self.spec.season == 1:
                return
            phases = self._phases(inputs.phase)[:, : self.spec.lookback].flatten()
            total.index_add_(0, phases, inputs.values.flatten(0, 1))
            count.index_add_(0, phases, inputs.observed.flatten(0, 1).float())
        yield (total / count.clamp(min=1) - total.sum(0) / count.sum(0).clamp(min=1)) * (count > 0)

    def _batches(self, samples: Samples, at_most: int = MAX_ROWS) -> Iterator[Batch]:
        """Fewer and smaller where there are many targets, or the known covariates have many features."""
        spec, features = self.spec, self.covariates.regressor_count
        affordable = MAX_KNOWN_CELLS // max(1, features * (spec.lookback + spec.horizon))
        return samples.batches(self.covariates.batch_size, 1 + min(at_most, affordable, MAX_ROWS // spec.outputs))

    def _moments(self, samples: Samples, known: bool) -> Moments:
        return Moments(self._map_rows(samples, known), self.spec.lookback, self.spec.horizon)

    def _map_rows(self, samples: Samples, known: bool) -> Iterator[Rows]:
        """A row for each window and target, with or without the effect of the `known` covariates."""
        outputs = self.spec.outputs
        if known:
            batches = self._batches(samples)
        else:
            batches = samples.batches(batch_size_for(self.spec), 1 + MAX_ROWS // outputs)
        for inputs, target, mask, _ in batches:
            adjusted = self.adjust(inputs if known else inputs._replace(known=None))
            window, removed = (part[..., -outputs:] for part in adjusted)
            yield Rows(*(part.mT.flatten(0, 1) for part in (window, target - removed, mask)))

    def _effect_rows(self, samples: Samples) -> Iterator[Rows]:
        """A row for each window and step ahead: what the map misses of each feature, and of the targets."""
        spec = self.spec
        for inputs, target, mask, _ in self._batches(samples, MAX_EFFECT_ROWS // spec.horizon):
            window, removed = (part[..., -spec.outputs :] for part in self.adjust(inputs._replace(known=None)))
            past, future = self.covariates.regressors(inputs).split([spec.lookback, spec.horizon], 1)
            observed = inputs.observed[..., -spec.outputs :].any(-1, keepdim=True)
            past, mean = _centred(past, observed.expand_as(past))
            missed = future - mean - self._mapped(past), target - removed - self._mapped(window)
            yield Rows(*(part.flatten(0, 1) for part in (*missed, mask)))

    def _correction_rows(self, samples: Samples) -> Iterator[Rows]:
        """A row for each window: its context, and what is still missed of its targets."""
        outputs = self.spec.outputs
        for inputs, target, mask, _ in self._batches(samples, MAX_CORRECTED_WINDOWS):
            window, removed = self.adjust(inputs)
            missed = target - removed[..., -outputs:] - self._mapped(window[..., -outputs:])
            yield Rows(self._context(window, inputs.static), missed.flatten(1), mask.flatten(1))


def _centred(values: Tensor, observed: Tensor) -> tuple[Tensor, Tensor]:
    """Without gaps and less their mean, and that mean."""
    values = interpolate(values, observed)
    mean = values.mean(1, keepdim=True)
    return values - mean, mean
