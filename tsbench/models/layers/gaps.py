"""Filling a window's missing cells from the same window."""

import torch
from torch import Tensor

from tsbench.masks import is_complete


def _gapless(observed: Tensor) -> bool:
    return is_complete(observed) or (observed.is_cpu and bool(observed.all()))


def _nearest_observed(observed: Tensor) -> tuple[Tensor, Tensor]:
    """For each cell the observed steps at or before and at or after it; the other one where one is lacking."""
    length = observed.shape[1]
    steps = torch.arange(length, device=observed.device)[:, None]
    before = torch.where(observed, steps, -1).cummax(1).values
    after = torch.where(observed, steps, length).flip(1).cummin(1).values.flip(1)
    before = torch.where(before < 0, after, before).clamp(max=length - 1)
    return before, torch.where(after == length, before, after)


def fill_forward(values: Tensor, observed: Tensor) -> Tensor:
    return values if _gapless(observed) else values.gather(1, _nearest_observed(observed)[0])


def interpolate(values: Tensor, observed: Tensor) -> Tensor:
    """Linear between observed cells, flat beyond the outermost."""
    if _gapless(observed):
        return values
    before, after = _nearest_observed(observed)
    steps = torch.arange(values.shape[1], device=values.device)[:, None]
    share = (steps - before).to(values.dtype) / (after - before).clamp(min=1)
    return torch.lerp(values.gather(1, before), values.gather(1, after), share)


def distance_to_observed(observed: Tensor) -> Tensor:
    """Steps from each cell to the nearest observed one of its channel; infinite where there is none."""
    before, after = _nearest_observed(observed)
    steps = torch.arange(observed.shape[1], device=observed.device)[:, None]
    distance = torch.minimum((steps - before).abs(), (after - steps).abs())
    return torch.where(observed.any(1, keepdim=True), distance, torch.inf)
