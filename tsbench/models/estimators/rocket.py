"""Random dilated convolutions, pooled, into a ridge classifier.

The kernels and their thresholds are MiniRocket's (Dempster et al., KDD 2021). As in MultiRocket (Tan et al.
2022), they also run over first differences, and the mean excess over a threshold joins the share above it.
"""

from itertools import combinations

import torch
from pydantic import PositiveInt
from torch import Tensor
from torch.nn import functional as F

from tsbench.models.base import Estimator
from tsbench.spec import Fitting, Inputs, Spec

TAPS, KERNELS, MAX_DILATIONS = 9, 84, 16
MAX_CASES = 10_000  # the classifier's system is this many on a side
GOLDEN_RATIO = (1 + 5**0.5) / 2


def _series(inputs: Inputs) -> tuple[Tensor, Tensor]:
    """Values [B, C, L], and which steps count [B, 1, L]."""
    return inputs.values.mT.contiguous(), inputs.observed.any(-1)[:, None]


class Rocket(Estimator):
    targets = ("label",)
    kernels: Tensor
    thresholds: Tensor
    weight: Tensor
    bias: Tensor

    def __init__(self, spec: Spec, features: PositiveInt = 20_000) -> None:
        super().__init__(spec)
        widest = max(1, (spec.lookback - 1) / (TAPS - 1))
        dilations = sorted({int(widest ** (index / (MAX_DILATIONS - 1))) for index in range(MAX_DILATIONS)})
        self.views = [(differenced, dilation) for differenced in (False, True) for dilation in dilations]
        levels = max(1, round(features / (2 * KERNELS * len(self.views))))
        self.register_buffer("kernels", torch.zeros(len(self.views), KERNELS, spec.channels, TAPS))
        self.register_buffer("thresholds", torch.zeros(len(self.views), levels, KERNELS, 1))
        self.register_buffer("weight", torch.zeros(2 * self.thresholds.numel(), spec.classes))
        self.register_buffer("bias", torch.zeros(spec.classes))

    def _responses(self, x: Tensor, real: Tensor, view: int) -> Tensor:
        """[B, C, L] -> [B, kernels, L]"""
        differenced, dilation = self.views[view]
        if differenced:
            x = x.diff(prepend=x[..., :1]) * real
        return F.conv1d(x, self.kernels[view], padding=TAPS // 2 * dilation, dilation=dilation)

    def _features(self, inputs: Inputs) -> Tensor:
        x, real = _series(inputs)
        padding, totals, counts = None if real.all() else torch.where(real, 0, -torch.inf), [], []
        for view, levels in enumerate(self.thresholds):
            responses = self._responses(x, real, view)
            if padding is not None:
                responses += padding
            for threshold in levels:
                excess = (responses - threshold).relu_()
                totals.append(excess.sum(-1))
                counts.append(excess.sign_().sum(-1))
        total, count = torch.stack(totals, 1), torch.stack(counts, 1)
        steps = real.sum(-1, keepdim=True).clamp(min=1)
        return torch.stack([count / steps, total / count.clamp(min=1)], 2).flatten(1)

    def fit(self, data: Fitting) -> None:
        self._draw_kernels()
        self._draw_thresholds(data.train.batch(torch.randint(len(data.train), (32,), device=data.train.device)).inputs)
        batches = data.train.batches(max(1, 2**13 // self.spec.lookback), MAX_CASES)
        features, labels = zip(*((self._features(b.inputs), b.target.flatten()) for b in batches), strict=True)
        self._fit_classifier(torch.cat(features).cpu(), torch.cat(labels).cpu())

    def _draw_kernels(self) -> None:
        """Three taps of 2 among six of -1, summed over a random few channels."""
        shapes = torch.full((KERNELS, TAPS), -1.0).scatter(1, torch.tensor(list(combinations(range(TAPS), 3))), 2.0)
        views, _, channels, _ = self.kernels.shape
        counts = ((min(channels, TAPS) + 1) ** torch.rand(views, KERNELS, 1)).long()
        chosen = torch.rand(views, KERNELS, channels).argsort(-1) < counts
        self.kernels.copy_(chosen[..., None] * shapes[:, None])

    def _draw_thresholds(self, inputs: Inputs) -> None:
        """Evenly spread quantiles of each kernel's response to some training case."""
        shares = (torch.arange(1, self.thresholds.numel() + 1).double() * GOLDEN_RATIO % 1).float()
        shares = shares.view(len(self.views), KERNELS, -1).mT.to(self.thresholds.device)
        x, real = _series(inputs)
        for view, share in enumerate(shares):
            case = torch.randint(len(real), share.shape, device=share.device)
            chosen = self._responses(x, real, view)[case, torch.arange(KERNELS)].masked_fill_(~real[case, 0], torch.inf)
            ordered = chosen.sort().values.nan_to_num(posinf=0)  # [levels, kernels, L]
            rank = share * (real.sum((1, 2))[case] - 1).clamp(min=0)
            # Between two responses, never on one, where rounding would decide the count.
            low, high = (ordered.gather(2, index.long()[..., None]) for index in (rank.floor(), rank.ceil()))
            self.thresholds[view] = torch.lerp(low, high, rank.frac()[..., None]) + 1e-4

    def _fit_classifier(self, features: Tensor, labels: Tensor) -> None:
        """The penalty, and the temperature that turns scores into probabilities, by leave-one-out error."""
        mean, std = features.mean(0), features.std(0, correction=0)
        std = torch.where(std > 1e-6, std, torch.inf)
        x, y = (features - mean) / std, 2 * F.one_hot(labels, self.spec.classes).double() - 1
        # The constant stands for an intercept that is all but unpenalised.
        spectrum, axes = torch.linalg.eigh((x @ x.T).double() / x.shape[1] + 100)

        def solve(penalty: float) -> tuple[Tensor, Tensor]:
            inverse = 1 / (spectrum.clamp(min=0) + penalty)
            dual = axes @ (inverse[:, None] * (axes.T @ y))
            return dual, dual / (axes.square() @ inverse)[:, None]

        dual, misses = min(map(solve, torch.logspace(-4, 1, 11).tolist()), key=lambda fit: fit[1].square().sum())
        sharpness = min(
            (2 ** (power / 2) for power in range(9)),
            key=lambda factor: float(F.cross_entropy(factor * (y - misses), labels, label_smoothing=0.01)),
        )
        weight = x.T @ dual.float() / x.shape[1] / std[:, None]
        self.weight.copy_(sharpness * weight)
        self.bias.copy_(sharpness * (100 * dual.sum(0) - mean @ weight))

    def forward(self, inputs: Inputs) -> Tensor:
        parts = zip(*(x.split(max(1, 2**13 // self.spec.lookback)) for x in inputs[:2]), strict=True)
        return (torch.cat([self._features(Inputs(*part)) for part in parts]) @ self.weight + self.bias)[:, None]
