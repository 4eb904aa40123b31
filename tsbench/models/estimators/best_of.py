"""Fits several estimators, and keeps the one, or the mean of the few, that does best on validation."""

import logging
from collections.abc import Callable
from typing import cast

import torch
from torch import Tensor, nn

from tsbench.models.base import Estimator
from tsbench.spec import Fitting, Inputs, Spec

log = logging.getLogger(__name__)


class BestOf(Estimator):
    chosen: Tensor

    def __init__(self, spec: Spec, members: list[Callable[[Spec], Estimator]]) -> None:
        super().__init__(spec)
        self.members = nn.ModuleList(make(spec) for make in members)
        self.register_buffer("chosen", torch.zeros(len(members), dtype=torch.bool))

    def fit(self, data: Fitting) -> None:
        alone = []
        for member in self._members():
            member.fit(data)
            alone.append(data.error(member))
        ranks = torch.tensor(alone).argsort(stable=True).argsort()

        together = [min(alone)]  # the error of the best one, of the mean of the best two, ...
        for count in range(2, len(alone) + 1):
            self.chosen.copy_(ranks < count)
            together.append(data.error(self))
        self.chosen.copy_(ranks <= together.index(min(together)))
        log.info("Validation chose: %s.", ", ".join(type(member).__name__ for member in self._kept()))

    def refit(self, data: Fitting) -> None:
        for member in self._kept():
            member.refit(data)

    def _members(self) -> list[Estimator]:
        return cast(list[Estimator], list(self.members))

    def _kept(self) -> list[Estimator]:
        return [member for member, kept in zip(self._members(), self.chosen.tolist(), strict=True) if kept]

    def forward(self, inputs: Inputs) -> Tensor:
        return torch.stack([member(inputs) for member in self._kept()]).mean(0)
