"""The interface of a head. G is the number of predicted vectors per step, each of size `spec.dim`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tsbench.spec import Spec, Target


class Output(NamedTuple):
    """A head's parameters. They describe (target - loc) / scale."""

    parameters: Tensor  # [B, H, G, head.size]
    loc: Tensor  # [B, H or 1, O]
    scale: Tensor  # [B, 1, O]
    framed: bool = True  # false where loc is 0 and scale 1
    zero: Tensor | None = None  # [B, 1, C] the data's 0 in the target's terms, where that is not 0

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
        """Inverse transform sampling: uniform [draws, B or 1, H, G, dim] -> [draws, B, H, G, dim]."""
        raise TypeError(f"{type(self).__name__} has no distribution")

    def feedback(self, vectors: Tensor) -> Tensor:
        """What a decoder reads of an earlier step: [B, H, G, dim] -> values [B, H, O] or tokens [B, H, G]."""
        return vectors.flatten(-2)

    def whole_vectors(self, mask: Tensor) -> Tensor:
        """[B, H, O] -> [B, H, G]"""
        return mask.unflatten(-1, (self.spec.groups, -1)).all(-1)


@cache
def _shuffled_levels(draws: int) -> Tensor:
    """[draws, orders] the levels (i + 1/2) / draws, in many fixed random orders."""
    orders = min(4096, 1 + 2**20 // draws)
    noise = torch.rand(draws, orders, generator=torch.Generator().manual_seed(0))
    return (noise.argsort(0) + 0.5) / draws


def stratified_uniform(draws: int, spec: Spec, windows: Tensor | None = None) -> Tensor:
    """[draws, B, H, G, dim] holding the levels (i + 1/2) / draws, shuffled for each cell of each of these windows.

    The order follows from a window's number, so its samples do not depend on its batch mates. Without `windows`
    B is 1, which will do where the order cannot matter.
    """
    levels, cells = _shuffled_levels(draws), spec.horizon * spec.outputs
    numbers = [0] if windows is None else windows.tolist()
    orders = np.stack([np.random.default_rng(number).integers(levels.shape[1], size=cells) for number in numbers])
    return levels[:, torch.from_numpy(orders)].view(draws, len(numbers), spec.horizon, spec.groups, spec.dim)


def pick(logits: Tensor, uniform: Tensor) -> Tensor:
    """Inverse transform for categories: logits [..., K] and uniform [draws, ...] -> indices [draws, ...]."""
    levels = uniform.movedim(0, -1).expand(*logits.shape[:-1], -1).contiguous()
    chosen = torch.searchsorted(logits.softmax(-1).cumsum(-1), levels)
    return chosen.clamp(max=logits.shape[-1] - 1).movedim(-1, 0)
