"""Joins a model to a head, or says why the two do not fit the problem."""

from collections.abc import Callable

import torch

from tsbench.errors import UserError
from tsbench.models.autoregression import Autoregressive
from tsbench.models.base import Backbone, EncoderDecoder, Estimator, Model
from tsbench.models.heads.base import Head
from tsbench.models.heads.categorical import CategoricalHead
from tsbench.models.heads.gaussian import GaussianHead
from tsbench.models.heads.point import PointHead
from tsbench.models.predictor import Fitted, Network, Predictor
from tsbench.spec import Spec

MAX_WEIGHTS = 1_000_000_000  # 16 GB with gradients and Adam's moments


def assemble(model: Model, head: Head) -> Predictor:
    if isinstance(model, Estimator):
        if head.probabilistic and not isinstance(head, GaussianHead):
            raise UserError(f"{type(model).__name__} has no network to train this head; use head=gaussian.")
        return Fitted(model, head)
    if isinstance(model, EncoderDecoder) and model.spec.target == "future":
        return Autoregressive(model, head)
    if isinstance(model, Backbone):
        return Network(model, head)
    raise UserError(f"{type(model).__name__} must extend Backbone or Estimator of tsbench.models.base.")


def plain(model: Model) -> Predictor:
    """With the simplest head that its target allows."""
    return assemble(model, CategoricalHead(model.spec) if model.spec.classes else PointHead(model.spec))


def refuse_oversized(make: Callable[[Spec], Predictor], spec: Spec) -> None:
    """Count the weights on the meta device, where they take no memory."""
    with torch.device("meta"):
        predictor = make(spec)
    count = sum(tensor.numel() for tensor in (*predictor.parameters(), *predictor.buffers()))
    if count > MAX_WEIGHTS:
        raise UserError(
            f"The model would hold {count:,} weights and the limit is {MAX_WEIGHTS:,}. "
            "Lower its width or depth, or the look-back and horizon."
        )
