"""What the classifiers on drawn features share: features that ignore the labels, into a ridge classifier."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn import functional as F

from tsbench.models.base import LeftOut, SelfValidating
from tsbench.models.layers import landmark_ridge
from tsbench.models.layers.dilated import Signals
from tsbench.progress import with_progress
from tsbench.spec import Fitting, Inputs, Samples, Spec, batch_size_for

LANDMARKS = 1536
EXAMPLES = 256  # the cases that thresholds and shapes are drawn from
CACHED_NUMBERS = 2**19  # responses that are pooled at once


def sharpness(scores: Tensor, labels: Tensor) -> float:
    """The factor that turns held-out scores into the best logits."""
    factors = [2 ** (power / 2) for power in range(-2, 11)]
    return min(factors, key=lambda factor: float(F.cross_entropy(factor * scores, labels, label_smoothing=0.01)))


class FeatureRidge(SelfValidating, ABC):
    damping: ClassVar[float] = 0.0  # positive for counts, of which the rare ones would swamp the rest if standardised
    weight: Tensor
    bias: Tensor

    def __init__(self, spec: Spec, features: int, responses: int) -> None:
        """`responses` is how many numbers `features` holds at once for each step of a case."""
        super().__init__(spec)
        self.cases_at_once = max(1, CACHED_NUMBERS // (responses * spec.lookback))
        self.register_buffer("weight", torch.zeros(features, spec.classes))
        self.register_buffer("bias", torch.zeros(spec.classes))

    def draw(self, examples: Signals) -> None:
        """Set any buffers that `features` reads."""

    @abstractmethod
    def features(self, signals: Signals) -> Tensor:
        """[B, features]"""

    def fit(self, data: Fitting) -> None:
        self.left_out = self.fit_in_order(data.train, torch.randperm(len(data.train)))

    def fit_in_order(self, cases: Samples, order: Tensor) -> LeftOut:
        """The first cases in `order` are the landmarks, and those that are left out."""
        order = order.to(cases.device)
        self.draw(Signals.of(cases.batch(order[:EXAMPLES]).inputs))
        solution = landmark_ridge.solve(self._blocks(cases, order), self.damping)
        batches = order[:LANDMARKS].split(batch_size_for(self.spec))
        labels = torch.cat([cases.batch(rows).target.flatten() for rows in batches]).cpu()
        factor = sharpness(solution.held_out, labels)
        self.weight.copy_(factor * solution.weight)
        self.bias.copy_(factor * solution.bias)
        return LeftOut(factor * solution.held_out, labels)

    def _blocks(self, cases: Samples, order: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Features, and targets of 1 for a case's class and -1 for the others."""
        blocks = order.split(LANDMARKS)
        parts = [(index, rows) for index, block in enumerate(blocks) for rows in block.split(self.cases_at_once)]
        for _, block in groupby(with_progress(parts, len(parts), type(self).__name__), key=itemgetter(0)):
            features, labels = [], []
            for _, rows in block:
                batch = cases.batch(rows)
                features.append(self.features(Signals.of(batch.inputs)).cpu())
                labels.append(batch.target.flatten().cpu())
            yield torch.cat(features), 2.0 * F.one_hot(torch.cat(labels), self.spec.classes) - 1

    def forward(self, inputs: Inputs) -> Tensor:
        scores = [self.features(part) @ self.weight for part in Signals.of(inputs).split(self.cases_at_once)]
        return (torch.cat(scores) + self.bias)[:, None]
