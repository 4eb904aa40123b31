"""Masks of observed cells. Complete data gets one that says so without being read, and takes no memory."""

import torch
from torch import Tensor


def everywhere(like: Tensor) -> Tensor:
    return torch.ones((), dtype=torch.bool, device=like.device).expand(like.shape)


def is_complete(mask: Tensor) -> bool:
    """True for a mask from `everywhere` and any slice of it. Reading the cells would stall an accelerator."""
    return not any(mask.stride())


def masked(values: Tensor, mask: Tensor) -> Tensor:
    return values if is_complete(mask) else values * mask


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    return values.mean() if is_complete(mask) else (values * mask).sum() / mask.count_nonzero().clamp(min=1)


def count(mask: Tensor) -> int:
    return mask.numel() if is_complete(mask) else int(mask.count_nonzero())
