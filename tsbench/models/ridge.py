"""Ridge regression from a channel's window to its future, one map for all channels, in closed form.

Validation chooses the penalty, whether to remove each channel's seasonal profile first, whether the window is
centred on its mean or its last value, and optionally how much of the look-back to use.
"""

import logging
from collections.abc import Iterator

import torch
from torch import Tensor

from tsbench.models.base import Estimator
from tsbench.models.layers.gaps import interpolate
from tsbench.spec import Fitting, Inputs, Samples, Spec, batch_size_for

log = logging.getLogger(__name__)
PENALTIES = (1e-5, 1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)  # as shares of the inputs' mean variance
LOOKBACKS = (24, 48, 96, 192, 336, 512, 720)
MAX_ROWS = 150_000  # windows times channels; neighbouring windows add little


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
            values = (values - past) * inputs.observed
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
            for anchor in ("mean", "last value"):
                maps = {f"look-back {length}": self._solve(train, val, length, anchor) for length in self.lookbacks}
                if len(maps) > 1:
                    best = sorted(maps.values(), key=lambda weight: _error(weight, val))[:3]
                    maps["the mean of the best three look-backs"] = torch.stack(best).mean(0)
                choice = f"centred on the {anchor}, {'with' if profile.any() else 'no'} seasonal profile"
                candidates += [
                    (_error(weight, val), f"{name}, {choice}", weight, profile) for name, weight in maps.items()
                ]
        _, choice, weight, self.profile = min(candidates, key=lambda candidate: candidate[0])
        self.weight = weight.to(self.weight)
        log.info("Ridge chose %s.", choice)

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

    def _moments(self, samples: Samples) -> tuple[Tensor, Tensor, float]:
        """Means of x'x, x'y and y'y. Each step of the horizon is averaged over the rows where it is known."""
        spec, rows = self.spec, 0
        xx, xy = (torch.zeros(spec.lookback, size, dtype=torch.float64) for size in (spec.lookback, spec.horizon))
        yy, known = torch.zeros(2, spec.horizon, dtype=torch.float64)
        for inputs, target, mask, _ in samples.batches(batch_size_for(spec), 1 + MAX_ROWS // spec.outputs):
            window, removed = (part[..., -spec.outputs :] for part in self.adjust(inputs))
            x, y = (part.mT.flatten(0, 1) for part in (window, (target - removed) * mask))
            xx, xy, rows = xx + (x.T @ x).cpu(), xy + (x.T @ y).cpu(), rows + len(x)
            yy, known = yy + y.square().sum(0).cpu(), known + mask.sum((0, 2)).cpu()
        return xx / rows, xy / known.clamp(min=1), float((yy / known.clamp(min=1)).sum())

    def _solve(
        self, train: tuple[Tensor, Tensor, float], val: tuple[Tensor, Tensor, float], length: int, anchor: str
    ) -> Tensor:
        """The best map that reads the last `length` steps, relative to an anchor that it is shrunk towards."""
        xx, xy, _ = train
        select = torch.eye(self.spec.lookback, dtype=torch.float64)[:, -length:]
        level = select.mean(1, keepdim=True) if anchor == "mean" else select[:, -1:]
        relative = select - level
        variances, axes = torch.linalg.eigh(relative.T @ xx @ relative)
        directions, unit = relative @ axes, float(variances.mean()) + 1e-12
        loadings = directions.T @ (xy - xx @ level)
        maps = (level + directions @ (loadings / (variances[:, None] + unit * penalty)) for penalty in PENALTIES)
        return min(maps, key=lambda weight: _error(weight, val))


def _error(weight: Tensor, moments: tuple[Tensor, Tensor, float]) -> float:
    xx, xy, yy = moments
    return float((weight * (xx @ weight - 2 * xy)).sum()) + yy
