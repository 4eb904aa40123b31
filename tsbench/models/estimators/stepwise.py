"""A ridge classifier on each step's value and change. It suits aligned cases, such as spectra."""

import torch
from torch import Tensor

from tsbench.models.estimators.feature_ridge import FeatureRidge
from tsbench.models.layers.dilated import Signals
from tsbench.spec import Spec


class Stepwise(FeatureRidge):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, features=2 * spec.channels * spec.lookback, responses=spec.channels)

    def features(self, signals: Signals) -> Tensor:
        return torch.cat([signals.values, signals.differenced.values]).transpose(0, 1).flatten(1)
