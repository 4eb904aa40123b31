"""Baseline: the classes' shares in training, so always the commonest class."""

import torch
from torch import Tensor

from tsbench.models.base import Estimator
from tsbench.spec import Fitting, Inputs, Spec


class Majority(Estimator):
    targets = ("label",)
    counts: Tensor

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.register_buffer("counts", torch.ones(spec.classes))

    def fit(self, data: Fitting) -> None:
        labels = torch.cat([batch.target.flatten() for batch in data.train.batches(1024)])
        self.counts = labels.bincount(minlength=self.spec.classes).float()

    def forward(self, inputs: Inputs) -> Tensor:
        return self.counts.log().expand(len(inputs.values), 1, -1)
