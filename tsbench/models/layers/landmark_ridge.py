"""Ridge regression on many features, in time linear in the cases and memory that does not depend on them.

The weights are sought in the span of the first block of cases, the landmarks (Nyström's method), and fitted to every
case. When there is no other block this is plain ridge regression.
"""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.functional import linear

PENALTIES = [10 ** (power / 2) for power in range(-8, 5)]
CONSTANT = 10.0  # a feature this large stands for an intercept that is all but unpenalised
LEAST_VARIANCE = 1e-5  # directions with less are rounding


class Solution(NamedTuple):
    weight: Tensor  # [features, outputs]
    bias: Tensor  # [outputs]
    held_out: Tensor  # [landmarks, outputs] what each landmark gets from the fit to all other cases


def solve(blocks: Iterable[tuple[Tensor, Tensor]], damping: float) -> Solution:
    """Blocks are features and targets, in random order. The penalty is that of the least leave-one-out error.

    Each feature is divided by its deviation plus `damping` times the mean deviation.
    """
    remaining = iter(blocks)
    features, targets = next(remaining)
    mean = features.mean(0)
    factor = _scaling(features - mean, damping)
    landmarks = (features - mean) * factor

    variances, axes = torch.linalg.eigh(linear(landmarks, landmarks).double())
    kept = variances > LEAST_VARIANCE
    variances, axes = variances[kept], axes[:, kept]
    basis = (axes / variances.sqrt()).float().T @ landmarks  # [directions, features], orthonormal
    own = _with_constant(axes * variances.sqrt())

    # The landmarks are centred, so their directions are orthogonal to the constant too.
    spectrum, moments = own.square().sum(0), own.T @ targets.double()
    gram, rotation = torch.diag(spectrum), None
    cases = len(landmarks)
    for features, more_targets in remaining:
        projected = _with_constant(linear((features - mean).mul_(factor), basis)).T.contiguous()
        gram += linear(projected, projected)
        moments += projected @ more_targets
        cases += len(features)
    if cases > len(landmarks):
        spectrum, rotation = torch.linalg.eigh(gram)
        own, moments = own @ rotation, rotation.T @ moments

    coefficients, held_out = _best_penalty(own, targets.double(), spectrum.clamp(min=0), moments)
    if rotation is not None:
        coefficients = rotation @ coefficients
    weight = basis.T @ coefficients[:-1].float() * factor[:, None]
    return Solution(weight, CONSTANT * coefficients[-1].float() - mean @ weight, held_out.float())


def _scaling(centred: Tensor, damping: float) -> Tensor:
    """Factors that give a case a mean squared length of 1. Constant features get 0."""
    deviation = centred.square().mean(0).sqrt()
    factor = torch.where(deviation > 1e-6, 1 / (deviation + damping * deviation.mean()), 0)
    return factor / (deviation * factor).norm().clamp(min=1e-6)


def _with_constant(coordinates: Tensor) -> Tensor:
    return F.pad(coordinates, (0, 1), value=CONSTANT)


def _best_penalty(cases: Tensor, targets: Tensor, spectrum: Tensor, moments: Tensor) -> tuple[Tensor, Tensor]:
    """Coefficients and leave-one-out predictions, in coordinates where the Gram matrix is diagonal."""
    squares, fits = cases.square(), []
    for penalty in PENALTIES:
        inverse = 1 / (spectrum + penalty)
        coefficients = inverse[:, None] * moments
        leverage = squares @ inverse
        misses = (targets - cases @ coefficients) / (1 - leverage).clamp(min=1e-9)[:, None]
        fits.append((float(misses.square().sum()), coefficients, targets - misses))
    _, coefficients, held_out = min(fits, key=lambda fit: fit[0])
    return coefficients, held_out
