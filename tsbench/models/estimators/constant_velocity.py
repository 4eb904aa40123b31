"""Baseline: carry on with the last observed change."""

import torch
from torch import Tensor

from tsbench.models.base import Estimator
from tsbench.models.layers.gaps import fill_forward
from tsbench.spec import Inputs


class ConstantVelocity(Estimator):
    targets = ("future",)
    reads = ()

    def forward(self, inputs: Inputs) -> Tensor:
        recent = fill_forward(inputs.values, inputs.observed)[:, -2:]
        last = recent[:, -1:]
        if self.spec.differenced:
            return last.expand(-1, self.spec.horizon, -1)
        ahead = torch.arange(1, self.spec.horizon + 1, device=last.device)[:, None]
        return last + ahead * (last - recent[:, :1])
