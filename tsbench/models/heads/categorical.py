"""Class probabilities, trained with cross-entropy."""

from torch import Tensor
from torch.nn import functional as F

from tsbench.models.heads.base import Head, Output
from tsbench.spec import Spec


class CategoricalHead(Head):
    targets = ("label",)

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, size=spec.classes)

    def loss(self, output: Output, target: Tensor, mask: Tensor) -> Tensor:
        return F.cross_entropy(output.parameters.flatten(1), target.flatten())

    def point(self, parameters: Tensor) -> Tensor:
        return parameters.softmax(-1)
