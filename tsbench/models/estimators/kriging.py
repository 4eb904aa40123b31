"""Kriging: the mean of a Gaussian over a whole window, steps by channels, given the observed cells.

The covariance comes from training windows. Many channels are split into groups of correlated ones, which keeps
each covariance under MAX_CELLS on a side.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from tsbench.models.base import Estimator
from tsbench.spec import Fitting, Inputs, Samples, Spec, batch_size_for

MAX_CELLS = 1100
MAX_WINDOWS = 20_000
NUGGETS = (1e-4, 1e-3, 1e-2, 1e-1)  # variance added to every cell; validation chooses
SYSTEM_CELLS = 2**21  # numbers in the linear systems that are solved at once


class Kriging(Estimator):
    targets = ("window",)
    order: Tensor
    precision: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.require_hidden_targets(True)
        self.groups = -(-spec.channels // max(1, MAX_CELLS // spec.lookback))
        self.size = -(-spec.channels // self.groups)
        cells = self.size * spec.lookback
        self.register_buffer("order", torch.arange(spec.channels))
        self.register_buffer("precision", torch.zeros(self.groups, cells, cells))

    def _grouped(self, x: Tensor, padding: float = 0) -> Tensor:
        """[B, L, C] -> [groups, B, cells]"""
        padded = F.pad(x[..., self.order].float(), (0, self.groups * self.size - self.spec.channels), value=padding)
        return padded.unflatten(2, (self.groups, -1)).permute(2, 0, 1, 3).flatten(2)

    def fit(self, data: Fitting) -> None:
        if self.groups > 1:
            self.order = self._similar_channels_together(data.train)
        products, pairs = torch.zeros_like(self.precision), torch.zeros_like(self.precision)
        for inputs, target, mask, _ in data.train.batches(batch_size_for(self.spec), MAX_WINDOWS):
            x, known = self._grouped(target), self._grouped(inputs.observed | mask, 1)
            products.baddbmm_(x.mT, x)
            pairs += len(target) if known.all() else known.mT @ known
        variances, axes = torch.linalg.eigh((products / pairs.clamp(min=1)).cpu().double())
        # With gaps the estimate is not positive definite, and its most negative variance gauges its noise.
        variances = torch.maximum(variances, -variances[:, :1])

        def error(nugget: float) -> float:
            self.precision.copy_(axes / (variances[:, None] + nugget) @ axes.mT)
            return data.error(self)

        error(min(NUGGETS, key=error))

    def _similar_channels_together(self, train: Samples) -> Tensor:
        from scipy.cluster import hierarchy

        changes = torch.cat([batch.target.diff(dim=1).flatten(0, 1) for batch in train.batches(50, 50)])
        distance = 1 - changes.T.corrcoef().nan_to_num(0).abs().cpu()
        tree = hierarchy.linkage(
            distance[tuple(torch.triu_indices(len(distance), len(distance), 1))].clamp(min=0), "average"
        )
        return torch.as_tensor(hierarchy.leaves_list(tree)).to(self.order)

    def forward(self, inputs: Inputs) -> Tensor:
        values, hidden = self._grouped(inputs.values), self._grouped(~inputs.observed) > 0
        for precision, x, unknown in zip(self.precision, values, hidden, strict=True):
            most = int(unknown.sum(1).max())
            for rows in torch.arange(len(x) if most else 0, device=x.device).split(
                1 + SYSTEM_CELLS // max(1, most) ** 2
            ):
                x[rows] = _condition(precision, x[rows], unknown[rows], most)
        windows = values.unflatten(2, (self.spec.lookback, -1)).permute(1, 2, 0, 3).flatten(2)
        return windows[..., self.order.argsort()]


def _condition(precision: Tensor, x: Tensor, hidden: Tensor, most: int) -> Tensor:
    """Solve P_hh x_h = -P_ho x_o. Windows with fewer hidden cells are padded with the identity."""
    cells = hidden.byte().argsort(dim=1, descending=True, stable=True)[:, :most]
    real = hidden.gather(1, cells)
    system = precision.flatten().take(cells[:, :, None] * len(precision) + cells[:, None])
    system *= real[:, :, None] & real[:, None]
    system.diagonal(dim1=1, dim2=2).add_(~real)
    pull = -(x @ precision).gather(1, cells) * real
    return x.scatter_add(1, cells, torch.linalg.solve(system, pull))
