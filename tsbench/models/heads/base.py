"""The interface of a head. G is the number of predicted vectors per step, each of size `spec.dim`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from tsbench.spec import Spec, Target


class Output(NamedTuple):
    """A head's parameters. They describe (target - loc) / scale."""

    parameters: Tensor  # [B, H, G, head.size]
    loc: Tensor  # [B, H or 1, O]
    scale: Tensor  # [B, 1, O]
    framed: bool = True  # false where loc is 0 and scale 1

    def standardise(self, target: Tensor) -> Tensor:
        """[B, H, O] -> [B, H, G, dim]"""
        return ((target - self.loc) / self.scale).unflatten(-1, (self.parameters.shape[2], -1))

    def restore(self, vectors: Tensor) -> Tensor:
        """[..., B, H, G, dim] -> [..., B, H, O]"""
        return vectors.flatten(-2) * self.scale + self.loc if self.framed else vectors.flatten(-2)


class Head(nn.Module, ABC):
    targets: ClassVar[tuple[Target, ...]] = ("future", "window")
    probabilistic: ClassVar[bool] = False
    stepwise: ClassVar[bool] = True  # a decoder may feed one step's value into the next
    vocabulary = 0  # positive where values are fed back as tokens
    feeds_samples = False

    def __init__(self, spec: Spec, size: int) -> None:
        super().__init__()
        self.spec = spec
        self.size = size

    def fit(self, vectors: Iterable[Tensor]) -> None:
        """Learn from standardised training targets, [n, dim] each, before the first step."""

    @abstractmethod
    def loss(self, output: Output, target: Tensor, mask: Tensor) -> Tensor: ...

    @abstractmethod
    def point(self, parameters: Tensor) -> Tensor:
        """The single guess: [B, H, G, size] -> [B, H, G, dim]."""

    def sample(self, parameters: Tensor, uniform: Tensor) -> Tensor:
        """Inverse transform sampling: uniform [draws, H, G, dim] -> [draws, B, H, G, dim]."""
        raise TypeError(f"{type(self).__name__} has no distribution")

    def feedback(self, vectors: Tensor) -> Tensor:
        """What a decoder reads of an earlier step: [B, H, G, dim] -> values [B, H, O] or tokens [B, H, G]."""
        return vectors.flatten(-2)

    def whole_vectors(self, mask: Tensor) -> Tensor:
        """[B, H, O] -> [B, H, G]"""
        return mask.unflatten(-1, (self.spec.groups, -1)).all(-1)


def stratified_uniform(draws: int, spec: Spec) -> Tensor:
    """[draws, H, G, dim] holding the levels (i + 1/2) / draws in a fixed shuffled order for each cell.

    Every window uses the same numbers, so its samples do not depend on its batch mates.
    """
    noise = torch.rand(draws, spec.horizon, spec.groups, spec.dim, generator=torch.Generator().manual_seed(0))
    return (noise.argsort(0) + 0.5) / draws


def pick(logits: Tensor, uniform: Tensor) -> Tensor:
    """Inverse transform for categories: logits [..., K] and uniform [draws, ...] -> indices [draws, ...]."""
    levels = uniform.movedim(0, -1).expand(*logits.shape[:-1], -1).contiguous()
    chosen = torch.searchsorted(logits.softmax(-1).cumsum(-1), levels)
    return chosen.clamp(max=logits.shape[-1] - 1).movedim(-1, 0)
