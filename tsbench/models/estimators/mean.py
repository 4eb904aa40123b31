"""Baseline: the training mean, which is zero once values are standardised."""

import torch
from torch import Tensor

from tsbench.models.base import Estimator
from tsbench.spec import Inputs


class Mean(Estimator):
    targets = ("window",)

    def forward(self, inputs: Inputs) -> Tensor:
        return torch.zeros_like(inputs.values)
