"""The kinds of model: a backbone, with or without a decoder, and an estimator, which takes no gradient steps."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from torch import Tensor, nn

from tsbench.errors import UserError
from tsbench.history import History
from tsbench.spec import Fitting, Inputs, Spec, Target

# Shapes of features: steps [B, T, D], channels [B, C, D], cells [B, T, C, D], whole [B, D].
# The readout uses the last `spec.steps` steps and the last `spec.outputs` channels.
Layout = Literal["steps", "channels", "cells", "whole"]
# What a model may read besides the window of its targets. The first three are kinds of covariate.
Reading = Literal["past", "known", "static", "neighbours", "history"]


class Anchored(NamedTuple):
    """Features whose readout is to be multiplied by `scale` [B, 1, C] and added to `loc` [B, H or 1, C]."""

    features: Tensor
    loc: Tensor
    scale: Tensor


class Model(nn.Module):
    targets: ClassVar[tuple[Target, ...]] = ("future", "window", "label")
    reads: tuple[Reading, ...] = ("past",)  # a run says which of its covariates the model ignores
    pools_batch = False  # training looks across a batch's windows, so a large batch cannot go in pieces
    any_length = False  # an estimator that also fills windows longer than those it was fitted on

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec

    def fit(self, data: Fitting) -> None:
        """Set whatever is not learned by gradient steps. It must live in the state dict."""

    def refit(self, data: Fitting) -> None:
        """Fit again, on training rows that now include the validation rows. A model that chooses anything on
        validation overrides this to keep its choices; they are in its buffers, as `fit` left them."""
        self.fit(data)

    def auxiliary_loss(self) -> Tensor | None:
        """Added to the training loss. It is asked for after each forward pass."""
        return None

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


class LeftOut(NamedTuple):
    """What some training cases get from a fit to all the others."""

    logits: Tensor  # [cases, classes]
    labels: Tensor


class SelfValidating(Estimator, ABC):
    """A classifier that needs no validation cases: `fit` sets `left_out`."""

    targets = ("label",)
    left_out: LeftOut


class Forecaster(Estimator, ABC):
    """An estimator that reads each series' whole past, in the data's units."""

    targets = ("future",)
    reads: tuple[Reading, ...] = ("history",)

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        if spec.joint:
            raise UserError(f"{type(self).__name__} forecasts series, not paths; see 'tsbench list' for other models.")

    @abstractmethod
    def forecast(self, history: History) -> np.ndarray:
        """[B, H, O], finite. A window's forecast must not depend on the others in its batch."""

    def forward(self, inputs: Inputs) -> Tensor:
        assert inputs.history is not None
        return inputs.history.scaled(self.forecast(inputs.history)).to(inputs.values.device)
