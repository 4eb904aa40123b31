"""Baseline: straight lines between the observed cells of each channel."""

from torch import Tensor

from tsbench.models.base import Estimator
from tsbench.models.layers.gaps import interpolate
from tsbench.spec import Inputs, Spec


class Interpolation(Estimator):
    targets = ("window",)

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.require_hidden_targets(True)

    def forward(self, inputs: Inputs) -> Tensor:
        return interpolate(inputs.values, inputs.observed)
