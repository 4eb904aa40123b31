"""DLinear: one linear map of a series' trend and one of what remains.

Zeng et al., Are Transformers Effective for Time Series Forecasting?, AAAI 2023.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from tsbench.models.base import Backbone
from tsbench.models.layers.decomposition import Decomposition
from tsbench.models.layers.gaps import interpolate
from tsbench.spec import Inputs, Spec


class DLinear(Backbone):
    """The two maps, side by side, are the readout."""

    reads = ()  # each channel is forecast from itself

    def __init__(self, spec: Spec, moving_average: PositiveInt = 25) -> None:
        super().__init__(spec, "channels", 2 * spec.lookback, normalise=False)
        self.decompose = Decomposition(spec.lookback, moving_average)

    def initialise_readout(self, readout: nn.Linear) -> None:
        if self.spec.target != "label":  # each output starts as the window's mean, up to the random bias
            nn.init.constant_(readout.weight, 2 / readout.in_features)

    def forward(self, inputs: Inputs) -> Tensor:
        series = interpolate(inputs.values, inputs.observed).mT.contiguous()
        return torch.cat(self.decompose(series), -1)  # [B, C, 2L]
