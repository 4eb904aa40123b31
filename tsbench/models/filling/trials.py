"""Validation windows with gaps of every kind, since a file's own gaps need not be like those that the task hides."""

import torch
from torch import Tensor

from tsbench.spec import Batch, Inputs, Samples, Spec

KINDS = 5


def trials(val: Samples, spec: Spec, cells: int, most_windows: int) -> Batch:
    """About this many cells, on the CPU. Two windows in five keep the task's mask. The others get scattered cells,
    blocks, or one long gap that may take a whole channel. Where windows are few, each is used several times."""
    count = max(2 * KINDS, min(most_windows, cells // (spec.lookback * spec.channels)))
    inputs, target, mask, rows = val.batch(torch.arange(count, device=val.device) * len(val) // count)
    target, mask, known = target.cpu(), mask.cpu(), (inputs.observed | mask).cpu()
    random, hidden = torch.Generator().manual_seed(0), mask.clone()
    hidden[2::KINDS] = torch.rand(hidden[2::KINDS].shape, generator=random) < 0.15
    hidden[3::KINDS] = _stretches(hidden[3::KINDS], 0.2, 1.0, random) | _stretches(hidden[3::KINDS], 0.1, 1.0, random)
    hidden[4::KINDS] = _stretches(hidden[4::KINDS], 1.5, 0.35, random)
    shown = known & ~hidden
    return Batch(Inputs(target * shown, shown), target, known & hidden, rows.cpu())


def _stretches(like: Tensor, longest: float, chance: float, random: torch.Generator) -> Tensor:
    """One stretch in a channel, with this chance, of up to `longest` times the window."""
    windows, steps, channels = like.shape
    middle, length, luck = torch.rand(3, windows, 1, channels, generator=random)
    distance = ((torch.arange(steps)[:, None] + 0.5) / steps - middle).abs()
    return (distance < length * longest / 2) & (luck < chance)
