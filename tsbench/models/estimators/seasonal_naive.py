"""Baseline: repeat the last season, or the last value where the look-back is shorter than a season."""

import torch
from torch import Tensor

from tsbench.models.base import Estimator
from tsbench.models.layers.gaps import fill_forward
from tsbench.spec import Inputs


class SeasonalNaive(Estimator):
    targets = ("future",)

    def forward(self, inputs: Inputs) -> Tensor:
        season = self.spec.season if self.spec.season <= self.spec.lookback else 1
        ahead = torch.arange(self.spec.horizon, device=inputs.values.device)
        return fill_forward(inputs.values, inputs.observed)[:, -season:].index_select(1, ahead % season)
