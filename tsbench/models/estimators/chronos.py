"""Chronos, zero-shot: the median forecast of a pretrained model, each channel alone.

Ansari et al., Chronos: Learning the Language of Time Series, TMLR 2024.
"""

import warnings
from functools import cache
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor

from tsbench.errors import UserError
from tsbench.models.base import Estimator
from tsbench.spec import Inputs, Spec

SERIES_AT_ONCE = 256


@cache
def _pipeline(weights: str, device: torch.device) -> Any:
    from chronos import BaseChronosPipeline

    try:
        return BaseChronosPipeline.from_pretrained(weights, device_map=str(device))
    except (OSError, ValueError) as error:
        raise UserError(
            f"The weights '{weights}' cannot be loaded. Set model.weights to a Chronos model on the Hugging Face "
            "hub, or to a folder that holds one."
        ) from error


class Chronos(Estimator):
    targets = ("future",)

    def __init__(self, spec: Spec, weights: str) -> None:
        super().__init__(spec)
        if not find_spec("chronos"):
            raise UserError("model=chronos needs its extra: pip install '.[chronos]' in tsbench's folder.")
        self.weights = weights

    def forward(self, inputs: Inputs) -> Tensor:
        pipeline, outputs = _pipeline(self.weights, inputs.values.device), self.spec.outputs
        series = inputs.values.masked_fill(~inputs.observed, torch.nan)[..., -outputs:].mT.flatten(0, 1).cpu()
        medians = []
        with warnings.catch_warnings(action="ignore"):  # it advises against horizons over 64 at every call
            for some in series.split(SERIES_AT_ONCE):
                quantiles, _ = pipeline.predict_quantiles(list(some), self.spec.horizon, quantile_levels=[0.5])
                medians += [median.flatten() for median in quantiles]
        return torch.stack(medians).view(-1, outputs, self.spec.horizon).mT.to(inputs.values)
