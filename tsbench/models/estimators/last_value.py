"""Baseline: repeat the last observed value."""

from torch import Tensor

from tsbench.models.base import Estimator
from tsbench.models.estimators.seasonal_naive import last_rows
from tsbench.spec import Inputs


class LastValue(Estimator):
    targets = ("future",)
    reads = ("history",)

    def forward(self, inputs: Inputs) -> Tensor:
        return last_rows(inputs, 1, self.spec.outputs).expand(-1, self.spec.horizon, -1)
