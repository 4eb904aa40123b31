"""Learning-rate schedules. All are stepped after each batch; per-epoch ones change between epochs only."""

import math

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR


def constant(optimizer: Optimizer, epoch_steps: int, epochs: int) -> LambdaLR:
    return LambdaLR(optimizer, lambda step: 1.0)


def halving(optimizer: Optimizer, epoch_steps: int, epochs: int) -> LambdaLR:
    """Two epochs at the full rate, then half as much with each epoch."""
    return LambdaLR(optimizer, lambda step: 0.5 ** max(0, step // epoch_steps - 1))


def steps(
    optimizer: Optimizer, epoch_steps: int, epochs: int, after: list[PositiveInt], rates: list[PositiveFloat]
) -> LambdaLR:
    """The optimizer's rate at first, and `rates[i]` once `after[i]` epochs are done."""
    base = optimizer.defaults["lr"]

    def factor(step: int) -> float:
        reached = [rate for epoch, rate in zip(after, rates, strict=False) if step // epoch_steps >= epoch]
        return reached[-1] / base if reached else 1.0

    return LambdaLR(optimizer, factor)


def noam(
    optimizer: Optimizer,
    epoch_steps: int,
    epochs: int,
    warmup_epochs: PositiveFloat,
    factor: PositiveFloat = 1.0,
    d_model: PositiveInt | None = None,
) -> LambdaLR:
    """A linear rise, then 1 / sqrt(step). It peaks at `factor` times the optimizer's rate or, given
    `d_model`, at factor / sqrt(d_model * warm-up steps) as in Vaswani et al."""
    warmup = warmup_epochs * epoch_steps
    peak = factor / math.sqrt(d_model * warmup) / optimizer.defaults["lr"] if d_model else factor
    return LambdaLR(optimizer, lambda step: peak * min((step + 1) / warmup, math.sqrt(warmup / (step + 1))))


def cosine(optimizer: Optimizer, epoch_steps: int, epochs: int, warmup_epochs: NonNegativeFloat = 0) -> LambdaLR:
    """A linear rise, then half a cosine down to zero at the last step."""
    warmup, total = max(1, warmup_epochs * epoch_steps), max(1, epochs * epoch_steps)
    return LambdaLR(optimizer, lambda step: min(1, (step + 1) / warmup) * (1 + math.cos(math.pi * step / total)) / 2)
