"""Ridge regression from a channel's window to its future, one map for all channels, in closed form.

Validation chooses whether to remove each channel's seasonal profile first. It also weighs the maps that differ in
penalty, in centring the window on its mean or its last value, and optionally in how much of the look-back they use.
"""

import logging
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from tsbench.masks import masked
from tsbench.models.base import Estimator
from tsbench.models.layers.gaps import interpolate
from tsbench.spec import Fitting, Inputs, Samples, Spec, batch_size_for

log = logging.getLogger(__name__)
PENALTIES = (1e-5, 1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)  # as shares of the inputs' mean variance
LOOKBACKS = (24, 48, 96, 192, 336, 512, 720)
MAX_ROWS = 150_000  # windows times channels; neighbouring windows add little
CLOSE = 0.02  # a map whose validation error is this much above the best one's counts 1 / e as much
Moments = tuple[Tensor, Tensor, float]


class Ridge(Estimator):
    targets = ("future",)
    weight: Tensor
    profile: Tensor

    def __init__(self, spec: Spec, choose_lookback: bool = False) -> None:
        super().__init__(spec)
        self.lookbacks = [length for length in LOOKBACKS if choose_lookback and length < spec.lookback]
        self.lookbacks.append(spec.lookback)
        self.register_buffer("weight", torch.zeros(spec.lookback, spec.horizon))
        self.register_buffer("profile", torch.zeros(spec.season, spec.channels))

    def _phases(self, phase: Tensor) -> Tensor:
        steps = torch.arange(-self.spec.lookback, self.spec.horizon, device=phase.device)
        return (phase[:, None] + steps) % self.spec.season

    def adjust(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """The window [B, L, C] less its profile and mean, and what that takes from the future [B, H or 1, C]."""
        values, future = inputs.values, None
        if inputs.phase is not None:
            past, future = self.profile[self._phases(inputs.phase)].split([self.spec.lookback, self.spec.horizon], 1)
            values = masked(values - past, inputs.observed)
        values = interpolate(values, inputs.observed)
        mean = values.mean(1, keepdim=True)
        return values - mean, mean if future is None else mean + future

    def extrapolate(self, adjusted: Tensor, removed: Tensor) -> Tensor:
        return (adjusted.mT.contiguous() @ self.weight).mT + removed

    def forward(self, inputs: Inputs) -> Tensor:
        return self.extrapolate(*self.adjust(inputs))

    def fit(self, data: Fitting) -> None:
        candidates = []
        for profile in self._profiles(data.train):
            self.profile = profile
            train, val = self._moments(data.train), self._moments(data.val)
            weight = _blend((weight for length in self.lookbacks for weight in self._maps(train, length)), val)
            candidates.append((_error(weight, val), weight, profile))
        _, weight, self.profile = min(candidates, key=lambda candidate: candidate[0])
        self.weight = weight.to(self.weight)
        log.info("Ridge chose %s seasonal profile.", "a" if self.profile.any() else "no")

    def _profiles(self, train: Samples) -> Iterator[Tensor]:
        yield torch.zeros_like(self.profile)
        total, count = torch.zeros_like(self.profile), torch.zeros_like(self.profile)
        for inputs, *_ in train.batches(batch_size_for(self.spec), 1 + 20 * len(train) // self.spec.lookback):
            if inputs.phase is None or self.spec.season == 1:
                return
            phases = self._phases(inputs.phase)[:, : self.spec.lookback].flatten()
            total.index_add_(0, phases, inputs.values.flatten(0, 1))
            count.index_add_(0, phases, inputs.observed.flatten(0, 1).float())
        yield (total / count.clamp(min=1) - total.sum(0) / count.sum(0).clamp(min=1)) * (count > 0)

    def _moments(self, samples: Samples) -> Moments:
        """Means of x'x, x'y and y'y. Each step of the horizon is averaged over the rows where it is known."""
        spec, rows = self.spec, 0
        xx, xy = (torch.zeros(spec.lookback, size, dtype=torch.float64) for size in (spec.lookback, spec.horizon))
        yy, known = torch.zeros(2, spec.horizon, dtype=torch.float64)
        for inputs, target, mask, _ in samples.batches(batch_size_for(spec), 1 + MAX_ROWS // spec.outputs):
            window, removed = (part[..., -spec.outputs :] for part in self.adjust(inputs))
            x, y = (part.mT.flatten(0, 1) for part in (window, masked(target - removed, mask)))
            xx, xy, rows = xx + (x.T @ x).cpu(), xy + (x.T @ y).cpu(), rows + len(x)
            yy, known = yy + y.square().sum(0).cpu(), known + mask.sum((0, 2)).cpu()
        return xx / rows, xy / known.clamp(min=1), float((yy / known.clamp(min=1)).sum())

    def _maps(self, train: Moments, length: int) -> Iterator[Tensor]:
        """Maps that read the last `length` steps and are shrunk towards their mean or their last, by each penalty."""
        xx, xy = train[0][-length:, -length:], train[1][-length:]
        select = torch.eye(length, dtype=torch.float64)
        for level in (select.mean(1, keepdim=True), select[:, -1:]):
            relative = select - level
            variances, axes = torch.linalg.eigh(relative.T @ xx @ relative)
            directions, unit = relative @ axes, float(variances.mean()) + 1e-12
            loadings = directions.T @ (xy - xx @ level)
            for penalty in PENALTIES:
                yield level + directions @ (loadings / (variances[:, None] + unit * penalty))


def _error(weight: Tensor, moments: Moments) -> float:
    xx, xy, yy = moments
    read = slice(-len(weight), None)
    return float((weight * (xx[read, read] @ weight - 2 * xy[read])).sum()) + yy


def _blend(maps: Iterable[Tensor], val: Moments) -> Tensor:
    """Their weighted mean. The best on validation is often so by luck, so those close behind it count too."""
    scored = [(_error(weight, val), weight.float()) for weight in maps]
    errors = torch.tensor([error for error, _ in scored], dtype=torch.float64).clamp(min=1e-12)
    shares, blend = (-errors / errors.min() / CLOSE).softmax(0), torch.zeros_like(val[1])
    for share, (_, weight) in zip(shares, scored, strict=True):
        blend[-len(weight) :] += share * weight
    return blend
