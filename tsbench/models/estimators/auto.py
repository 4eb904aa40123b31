"""A weighted mean of any forecasters. `learning/ensemble.py` backtests them and sets the weights."""

from collections.abc import Callable
from typing import cast

import torch
from pydantic import NonNegativeFloat, NonNegativeInt
from torch import Tensor, nn

from tsbench.errors import UserError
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
        min_rows: dict[str, NonNegativeInt],
        pretrained: bool = False,
    ) -> None:
        """A candidate that `prior` does not name counts 1 in it, and one that counts 0 is left out."""
        super().__init__(spec)
        if spec.joint:
            raise UserError("model=auto forecasts series, not paths; see 'tsbench list' for other models.")
        wanted = {name: prior.get(name, 1.0) for name in candidates if pretrained or name != PRETRAINED}
        self.prior = {name: share for name, share in wanted.items() if share}
        self.min_rows = min_rows
        self.members = nn.ModuleDict({name: plain(candidates[name](spec)) for name in self.prior})
        self.reads = tuple({source for member in self._all().values() for source in member.reads})
        self.register_buffer("weights", torch.zeros(len(self.members)))

    def _all(self) -> dict[str, Predictor]:
        return cast(dict[str, Predictor], dict(self.members.items()))

    def suited_to(self, rows: int) -> dict[str, Predictor]:
        """The candidates worth trying where the longest series has so many training rows."""
        suited = {name: member for name, member in self._all().items() if rows >= self.min_rows.get(name, 0)}
        if not suited:
            raise UserError(f"No candidate is left for {rows:,} training rows; see model.prior and model.min_rows.")
        return suited

    def in_use(self) -> dict[str, Predictor]:
        weights = self.weight_by_name()
        return {name: member for name, member in self._all().items() if weights[name]}

    def weight_by_name(self) -> dict[str, float]:
        return dict(zip(self.members, self.weights.tolist(), strict=True))

    def set_weights(self, weights: dict[str, float]) -> None:
        self.weights.copy_(torch.tensor([weights.get(name, 0.0) for name in self.members]))

    def forward(self, inputs: Inputs) -> Tensor:
        weights = self.weight_by_name()
        total = inputs.values.new_zeros(len(inputs.values), self.spec.horizon, self.spec.outputs)
        for name, member in self.in_use().items():
            total += weights[name] * member.predict(inputs).point
        return total
