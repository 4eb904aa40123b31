"""Classifiers that see different things in a case, weighted by how well each does on the cases that it leaves out."""

import logging
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.errors import UserError
from tsbench.models.base import Estimator
from tsbench.models.estimators.feature_ridge import FeatureRidge, sharpness
from tsbench.spec import Fitting, Inputs, Spec

log = logging.getLogger(__name__)
STRICTNESS = 4  # a member with twice the error of another gets 1 / 2 ** STRICTNESS of its weight


def _brier_score(scores: Tensor, labels: Tensor) -> Tensor:
    """With one miss added, so that a few cases without a miss do not give a member the only vote."""
    probabilities = (sharpness(scores, labels) * scores).softmax(1)
    return ((probabilities - F.one_hot(labels, scores.shape[1])).square().sum() + 1) / len(labels)


class Committee(Estimator):
    targets = ("label",)

    def __init__(self, spec: Spec, members: dict[str, Callable[[Spec], FeatureRidge]]) -> None:
        super().__init__(spec)
        self.voters = {name: make(spec) for name, make in members.items()}
        if not self.voters or not all(isinstance(member, FeatureRidge) for member in self.voters.values()):
            raise UserError("model.members must be one or more classifiers that extend FeatureRidge, as Rocket does.")
        self.members = nn.ModuleDict(self.voters)

    def fit(self, data: Fitting) -> None:
        order = torch.randperm(len(data.train))
        fits = [member.fit_scores(data.train, order) for member in self.voters.values()]
        scores, labels = torch.stack([scores for scores, _ in fits]), fits[0][1]
        weights = torch.stack([_brier_score(own, labels) for own in scores]) ** -STRICTNESS
        weights /= weights.sum()
        factor = sharpness(torch.tensordot(weights, scores, 1), labels)
        votes = dict(zip(self.voters, weights.tolist(), strict=True))
        for name, member in self.voters.items():
            member.scale(factor * votes[name])
        log.info("Weights by leave-one-out error: %s.", ", ".join(f"{name} {vote:.0%}" for name, vote in votes.items()))

    def forward(self, inputs: Inputs) -> Tensor:
        return torch.stack([member(inputs) for member in self.voters.values()]).sum(0)
