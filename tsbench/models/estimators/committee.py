"""Classifiers that see different things in a case. Their probabilities are averaged, weighted by how well each does
on the cases that it leaves out."""

import logging
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.errors import UserError
from tsbench.models.base import LeftOut, SelfValidating
from tsbench.models.estimators.feature_ridge import FeatureRidge, sharpness
from tsbench.spec import Fitting, Inputs, Samples, Spec

log = logging.getLogger(__name__)
STRICTNESS = 4  # a member with twice the error of another gets 1 / 2 ** STRICTNESS of its weight
LEAST_WEIGHT = 0.05  # beside the best member's; one with less is not worth its time


def _brier_score(left_out: LeftOut) -> Tensor:
    """With one miss added, so that a few cases without a miss do not give a member the only vote."""
    truth = F.one_hot(left_out.labels, left_out.logits.shape[1])
    return ((left_out.logits.softmax(1) - truth).square().sum() + 1) / len(truth)


class Committee(SelfValidating):
    weights: Tensor
    sharpness: Tensor

    def __init__(self, spec: Spec, members: dict[str, Callable[[Spec], FeatureRidge]]) -> None:
        super().__init__(spec)
        self.voters = {name: make(spec) for name, make in members.items()}
        if not self.voters or not all(isinstance(member, FeatureRidge) for member in self.voters.values()):
            raise UserError("model.members must be one or more classifiers that extend FeatureRidge, as Rocket does.")
        self.members = nn.ModuleDict(self.voters)
        self.register_buffer("weights", torch.ones(len(members)))
        self.register_buffer("sharpness", torch.ones(()))

    def fit(self, data: Fitting) -> None:
        self.weights.fill_(1)
        fits = self._fit_members(data.train)
        errors = torch.stack([_brier_score(fit) for fit in fits])
        weights = (errors.min() / errors) ** STRICTNESS
        weights[weights < LEAST_WEIGHT] = 0
        self.weights.copy_(weights / weights.sum())
        mixed = self._mix([fit.logits for fit, weight in zip(fits, weights, strict=True) if weight])
        self.sharpness.fill_(sharpness(mixed, fits[0].labels))
        self.left_out = fits[0]._replace(logits=float(self.sharpness) * mixed)
        votes = zip(self.voters, self.weights.tolist(), strict=True)
        log.info("Weights by leave-one-out error: %s.", ", ".join(f"{name} {vote:.0%}" for name, vote in votes))

    def refit(self, data: Fitting) -> None:
        self._fit_members(data.train)

    def _voting(self) -> list[FeatureRidge]:
        return [member for member, weight in zip(self.voters.values(), self.weights.tolist(), strict=True) if weight]

    def _fit_members(self, cases: Samples) -> list[LeftOut]:
        order = torch.randperm(len(cases))
        return [member.fit_in_order(cases, order) for member in self._voting()]

    def _mix(self, logits: list[Tensor]) -> Tensor:
        """The logarithm of the voting members' mean probabilities."""
        log_weights = self.weights[self.weights > 0].log().to(logits[0].device)
        return (torch.stack(logits, -1).log_softmax(-2) + log_weights).logsumexp(-1)

    def forward(self, inputs: Inputs) -> Tensor:
        return self.sharpness * self._mix([member(inputs) for member in self._voting()])
