"""Instance normalisation over observed cells."""

from torch import Tensor


def window_mean(values: Tensor, observed: Tensor) -> Tensor:
    """[B, L, C] -> [B, 1, C]; zero for a channel with nothing observed."""
    return (values * observed).sum(1, keepdim=True) / observed.sum(1, keepdim=True).clamp(min=1)


def standardise(values: Tensor, observed: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Standardised values, zero where not observed, with each window and channel's mean and deviation."""
    weight = observed.to(values.dtype)
    count = weight.sum(1, keepdim=True)
    divisor = count.clamp(min=1)
    loc = (values * weight).sum(1, keepdim=True) / divisor
    centred = (values - loc) * weight
    # A channel with nothing observed keeps the data set's own scale.
    scale = (centred.square().sum(1, keepdim=True) / divisor + 1e-5 + (count == 0)).sqrt()
    return centred / scale, loc, scale
