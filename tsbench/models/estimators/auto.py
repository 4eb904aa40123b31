"""A weighted mean of any forecasters. `learning/ensemble.py` backtests them and sets the weights."""

from collections.abc import Callable, Iterator
from typing import cast

import torch
from pydantic import NonNegativeFloat
from torch import Tensor, nn

from tsbench.models.assemble import plain
from tsbench.models.base import Estimator, Model
from tsbench.models.predictor import Predictor
from tsbench.spec import Inputs, Spec

PRETRAINED = "chronos"  # the candidate that `pretrained` switches on


class Auto(Estimator):
    targets = ("future",)
    weights: Tensor

    def __init__(
        self,
        spec: Spec,
        candidates: dict[str, Callable[[Spec], Model]],
        prior: dict[str, NonNegativeFloat],
        pretrained: bool = False,
    ) -> None:
        """A candidate that `prior` does not name counts 1 in it."""
        super().__init__(spec)
        chosen = {name: make for name, make in candidates.items() if pretrained or name != PRETRAINED}
        self.members = nn.ModuleDict({name: plain(make(spec)) for name, make in chosen.items()})
        self.prior = [prior.get(name, 1.0) for name in chosen]
        self.reads = tuple({source for _, member in self.candidates() for source in member.reads})
        self.register_buffer("weights", torch.zeros(len(chosen)))

    def candidates(self) -> Iterator[tuple[str, Predictor]]:
        return ((name, cast(Predictor, member)) for name, member in self.members.items())

    def forward(self, inputs: Inputs) -> Tensor:
        total = inputs.values.new_zeros(len(inputs.values), self.spec.horizon, self.spec.outputs)
        for (_, member), weight in zip(self.candidates(), self.weights.tolist(), strict=True):
            if weight:
                total += weight * member.predict(inputs).point
        return total
