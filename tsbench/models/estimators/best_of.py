"""Fits several estimators, and keeps the one, or the mean of the few, that does best on validation."""

import logging
from collections.abc import Callable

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
        errors = []
        for member in self.members:
            assert isinstance(member, Estimator)
            member.fit(data)
            errors.append(data.error(member))
        ranks = torch.tensor(errors).argsort(stable=True).argsort()

        def error(count: int) -> float:
            self.chosen.copy_(ranks < count)
            return data.error(self)

        error(min(range(1, len(errors) + 1), key=error))
        log.info("Validation chose: %s.", ", ".join(type(member).__name__ for member in self._kept()))

    def _kept(self) -> list[nn.Module]:
        return [member for member, kept in zip(self.members, self.chosen.tolist(), strict=True) if kept]

    def forward(self, inputs: Inputs) -> Tensor:
        return torch.stack([member(inputs) for member in self._kept()]).mean(0)
