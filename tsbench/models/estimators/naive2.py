"""Baseline: repeat the last seasonally adjusted value. The M4 competition's reference forecast."""

import torch
from torch import Tensor

from tsbench.errors import UserError
from tsbench.models.base import Estimator
from tsbench.models.layers.gaps import fill_forward
from tsbench.spec import Inputs, Spec


class Naive2(Estimator):
    targets = ("future",)

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        if not spec.has_indices:
            raise UserError("Naive2 needs each series' whole, uncentred past; here use model=seasonal_naive.")

    def forward(self, inputs: Inputs) -> Tensor:
        assert inputs.indices is not None
        steps = torch.arange(-self.spec.lookback, self.spec.horizon, device=inputs.values.device)
        past, future = inputs.indices[:, steps % self.spec.season].split([self.spec.lookback, self.spec.horizon], 1)
        return fill_forward(inputs.values / past, inputs.observed)[:, -1:] * future
