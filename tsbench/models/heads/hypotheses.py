"""K whole futures at once, each with a score; only the one nearest to the truth is trained."""

import torch
from pydantic import PositiveInt
from torch import Tensor
from torch.nn import functional as F

from tsbench.masks import masked_mean
from tsbench.models.heads.base import Head, Output, pick
from tsbench.spec import Spec

SCORE_WEIGHT = 0.02  # small, so that ranking the futures does not crowd out placing them


class HypothesesHead(Head):
    probabilistic = True
    stepwise = False

    def __init__(self, spec: Spec, count: PositiveInt = 20) -> None:
        super().__init__(spec, size=count * (spec.dim + 1))
        self.count = count

    def _split(self, parameters: Tensor) -> tuple[Tensor, Tensor]:
        """-> futures [K, B, H, G, dim] and scores [B, G, K]"""
        parts = parameters.unflatten(-1, (self.count, -1))
        return parts[..., :-1].movedim(3, 0), parts[..., -1].mean(1)

    def loss(self, output: Output, target: Tensor, mask: Tensor) -> Tensor:
        futures, scores = self._split(output.parameters)
        counted = self.whole_vectors(mask)
        error = (output.restore(futures) - target).unflatten(-1, (self.spec.groups, -1))
        distance = error.norm(dim=-1) * counted  # [K, B, H, G]
        best, winner = (distance.sum(2) / counted.sum(1).clamp(min=1)).min(0)
        ranking = F.cross_entropy(scores.transpose(1, 2), winner, reduction="none")
        return masked_mean(best + SCORE_WEIGHT * ranking, counted.any(1))

    def _take(self, futures: Tensor, chosen: Tensor) -> Tensor:
        return torch.take_along_dim(futures, chosen[:, :, None, :, None], dim=0)

    def point(self, parameters: Tensor) -> Tensor:
        futures, scores = self._split(parameters)
        return self._take(futures, scores.argmax(-1)[None])[0]

    def sample(self, parameters: Tensor, uniform: Tensor) -> Tensor:
        """The best-scored futures while there are enough; beyond that, futures drawn by score."""
        futures, scores = self._split(parameters)
        if len(uniform) <= self.count:
            return self._take(futures, scores.topk(len(uniform)).indices.movedim(-1, 0))
        return self._take(futures, pick(scores, uniform[:, :, 0, :, 0]))
