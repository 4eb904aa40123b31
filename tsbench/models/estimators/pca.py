"""Reconstruction of short patches from their principal components.

Validation chooses between keeping the strongest components whole and shrinking each by its variance. The second
makes the error a regularised Mahalanobis distance, which also sees excursions along the usual directions.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor

from tsbench.models.base import Estimator
from tsbench.models.layers.patches import fitting_span, patchwise, training_patches
from tsbench.spec import Fitting, Inputs, Spec

EXPLAINED = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)  # shares of the variance
FLOORS = (0.01, 0.1, 1.0, 10.0)  # multiples of the mean variance
MAX_PATCHES = 50_000


class Pca(Estimator):
    targets = ("window",)
    projection: Tensor
    choice: Tensor

    def __init__(self, spec: Spec, span: PositiveInt = 5) -> None:
        super().__init__(spec)
        self.require_hidden_targets(False)
        self.span = fitting_span(span, spec)
        self.register_buffer("projection", torch.zeros(self.span * spec.channels, self.span * spec.channels))
        self.register_buffer("choice", torch.tensor(0))  # among FLOORS, then EXPLAINED

    def fit(self, data: Fitting) -> None:
        axes, candidates = self._components(data)
        errors = []
        for kept in candidates:
            self._keep(axes, kept)
            errors.append(data.error(self))
        self.choice.fill_(errors.index(min(errors)))
        self._keep(axes, candidates[int(self.choice)])

    def refit(self, data: Fitting) -> None:
        axes, candidates = self._components(data)
        self._keep(axes, candidates[int(self.choice)])

    def _components(self, data: Fitting) -> tuple[Tensor, list[Tensor]]:
        """The principal axes, weakest first, and for each candidate how much of each axis it keeps."""
        scatter = torch.zeros_like(self.projection)
        for patches in training_patches(data.train, self.spec, self.span, MAX_PATCHES):
            scatter.addmm_(patches.T, patches)
        variances, axes = torch.linalg.eigh(scatter.cpu().double())

        typical = variances.mean().clamp(min=1e-12)
        candidates = [1 - (1 + variances.clamp(min=0) / (floor * typical)).rsqrt() for floor in FLOORS]
        share = variances.cumsum(0) / variances.sum().clamp(min=1e-12)
        for explained in EXPLAINED:
            kept = (share > 1 - explained).double()
            kept[0] = 0  # with every axis kept there would be no error
            candidates.append(kept)
        return axes, candidates

    def _keep(self, axes: Tensor, kept: Tensor) -> None:
        self.projection.copy_(axes * kept @ axes.T)

    def forward(self, inputs: Inputs) -> Tensor:
        return patchwise(lambda patches: patches @ self.projection, inputs, self.span)
