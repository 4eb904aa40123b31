"""Baseline: repeat the last observed value."""

from torch import Tensor

from tsbench.models.base import Estimator
from tsbench.models.layers.gaps import fill_forward
from tsbench.spec import Inputs


class LastValue(Estimator):
    targets = ("future",)

    def forward(self, inputs: Inputs) -> Tensor:
        return fill_forward(inputs.values, inputs.observed)[:, -1:].expand(-1, self.spec.horizon, -1)
