"""Instance normalisation over observed cells."""

from torch import Tensor

from tsbench.masks import is_complete, masked


def window_mean(values: Tensor, observed: Tensor) -> Tensor:
    """[B, L, C] -> [B, 1, C]; zero for a channel with nothing observed."""
    if is_complete(observed):
        return values.mean(1, keepdim=True)
    return (values * observed).sum(1, keepdim=True) / observed.sum(1, keepdim=True).clamp(min=1)


def standardise(values: Tensor, observed: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Standardised values, zero where not observed, with each window and channel's mean and deviation."""
    loc = window_mean(values, observed)
    centred = masked(values - loc, observed)
    variance = window_mean(centred.square(), observed) + 1e-5
    if not is_complete(observed):  # a channel with nothing observed keeps the data set's own scale
        variance = variance + ~observed.any(1, keepdim=True)
    scale = variance.sqrt()
    return centred / scale, loc, scale
