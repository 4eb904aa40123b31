"""Cuts a window into patches of consecutive steps, and puts it back together."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from tsbench.models.layers.gaps import interpolate
from tsbench.spec import Inputs, Samples, Spec, batch_size_for

MAX_PATCH_CELLS = 2048


def fitting_span(span: int, spec: Spec) -> int:
    return max(1, min(span, spec.lookback, MAX_PATCH_CELLS // spec.channels))


def training_patches(samples: Samples, spec: Spec, span: int, at_most: int) -> Iterator[Tensor]:
    """[n, span C] from the end of evenly spread windows."""
    for inputs, *_ in samples.batches(batch_size_for(spec), at_most):
        yield interpolate(inputs.values, inputs.observed)[:, -span:].flatten(1)


def patchwise(function: Callable[[Tensor], Tensor], inputs: Inputs, span: int) -> Tensor:
    """Apply a function of [n, span C] to each patch. The last overlaps its neighbour where it must."""
    values = interpolate(inputs.values, inputs.observed)
    batch, length, channels = values.shape
    body = (length - 1) // span * span
    patches = torch.cat([values[:, :body], values[:, -span:]], 1).reshape(-1, span * channels)
    result = function(patches).view(batch, -1, channels)
    return torch.cat([result[:, :body], result[:, body - length :]], 1)
