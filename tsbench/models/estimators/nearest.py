"""Reconstruction of short patches by the mean of the most similar training patches."""

import torch
from pydantic import PositiveInt
from torch import Tensor

from tsbench.models.base import Estimator
from tsbench.models.layers.patches import fitting_span, patchwise, training_patches
from tsbench.spec import Fitting, Inputs, Spec


class Nearest(Estimator):
    targets = ("window",)
    bank: Tensor

    def __init__(
        self, spec: Spec, span: PositiveInt = 10, patches: PositiveInt = 4096, neighbours: PositiveInt = 5
    ) -> None:
        super().__init__(spec)
        self.require_hidden_targets(False)
        self.span, self.neighbours = fitting_span(span, spec), min(neighbours, patches)
        self.register_buffer("bank", torch.zeros(patches, self.span * spec.channels))

    def fit(self, data: Fitting) -> None:
        patches = torch.cat(list(training_patches(data.train, self.spec, self.span, len(self.bank))))
        self.bank = patches[torch.arange(len(self.bank)) % len(patches)]

    def _reconstruct(self, patches: Tensor) -> Tensor:
        half_squares = self.bank.square().sum(1) / 2
        closeness = (torch.addmm(-half_squares, some, self.bank.T) for some in patches.split(512))
        return torch.cat([self.bank[each.topk(self.neighbours).indices].mean(1) for each in closeness])

    def forward(self, inputs: Inputs) -> Tensor:
        return patchwise(self._reconstruct, inputs, self.span)
