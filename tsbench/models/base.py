"""The three kinds of model: a backbone, a backbone with a decoder, and an estimator without gradients."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple

from torch import Tensor, nn

from tsbench.errors import UserError
from tsbench.spec import Fitting, Inputs, Spec, Target

# Shapes of features: steps [B, T, D], channels [B, C, D], cells [B, T, C, D], whole [B, D].
# The readout uses the last `spec.steps` steps and the last `spec.outputs` channels.
Layout = Literal["steps", "channels", "cells", "whole"]


class Anchored(NamedTuple):
    """Features whose readout is to be multiplied by `scale` [B, 1, C] and added to `loc` [B, H or 1, C]."""

    features: Tensor
    loc: Tensor
    scale: Tensor


class Model(nn.Module):
    targets: ClassVar[tuple[Target, ...]] = ("future", "window", "label")

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec

    def fit(self, data: Fitting) -> None:
        """Set whatever is not learned by gradient steps. It must live in the state dict."""

    def require_hidden_targets(self, hidden: bool) -> None:
        """For models that only fill gaps, or only reconstruct what they are shown."""
        if self.spec.hidden_targets != hidden:
            does = "fills hidden cells, and this task hides none" if hidden else "cannot fill hidden cells"
            raise UserError(f"{type(self).__name__} {does}; see 'tsbench list' for models that fit.")


class Backbone(Model, ABC):
    """Maps inputs to features of size `width`. The shared readout and the head do the rest."""

    trust = 1.0  # the share of its departure from the anchor that is kept once it is trained

    def __init__(self, spec: Spec, layout: Layout, width: int, normalise: bool = True, dropout: float = 0.0) -> None:
        """`normalise` standardises each window of a series first; `dropout` acts before a label is read."""
        super().__init__(spec)
        self.layout = layout
        self.width = width
        self.normalise = normalise and spec.target != "label" and not spec.joint
        self.label_dropout = dropout

    @abstractmethod
    def forward(self, inputs: Inputs) -> Tensor | Anchored: ...

    def initialise_readout(self, readout: nn.Linear) -> None:
        """Override where the paper prescribes how the last layer starts."""


class EncoderDecoder(Backbone, ABC):
    """Predicts the future step by step. `forward` encodes; other targets are read from the encoding."""

    predicts_start_flag = False

    @abstractmethod
    def remember(self, encoded: Tensor) -> Any:
        """Whatever `decode` needs of the encoding, computed once."""

    @abstractmethod
    def decode(self, embedded: Tensor, memory: Any, cache: dict[Any, Tensor] | None, step: int) -> Tensor:
        """[B, n, D] -> [B, n, D], causally. With a cache, n is 1 and `step` steps have gone before."""


class Estimator(Model, ABC):
    """A model without gradient steps: a rule, a closed form or pretrained weights."""

    @abstractmethod
    def forward(self, inputs: Inputs) -> Tensor:
        """Values [B, H, C or O], or class logits [B, 1, classes]."""
