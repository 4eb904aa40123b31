"""Ridge regression on many features, in time linear in the cases and memory that does not depend on them.

The weights are sought in the span of the first block of cases, the landmarks (Nyström's method), and fitted to every
case. When there is no other block this is plain ridge regression.
"""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from tsbench.models.layers.linear import linear

PENALTIES = [10 ** (power / 2) for power in range(-8, 5)]
CONSTANT = 10.0  # a feature this large stands for an intercept that is all but unpenalised
LEAST_VARIANCE = 1e-5  # directions with less are rounding
JITTER = 1e-3  # more than rounding can take from a kernel matrix's least variance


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
    landmarks, second = (features - mean).mul_(factor), next(remaining, None)
    if second is None:
        weight, intercept, held_out = _among_landmarks(landmarks, targets.double())
    else:
        others = ((more.sub_(mean).mul_(factor), own) for more, own in chain([second], remaining))
        weight, intercept, held_out = _among_all(landmarks, targets, others)
    weight *= factor[:, None]
    return Solution(weight, intercept - mean @ weight, held_out)


def _among_landmarks(landmarks: Tensor, targets: Tensor) -> Solution:
    """In the coordinates of the kernel matrix's axes, where the Gram matrix is diagonal. The landmarks are centred,
    so those are orthogonal to the constant too."""
    variances, axes = torch.linalg.eigh(linear(landmarks, landmarks).double())
    kept = variances > LEAST_VARIANCE
    deviations, axes = variances[kept].sqrt(), axes[:, kept]
    own = _with_constant(axes * deviations)
    coefficients, held_out = _best_penalty(own, targets, own.square().sum(0), own.T @ targets)
    weight = landmarks.T @ (axes / deviations @ coefficients[:-1]).float()
    return Solution(weight, CONSTANT * coefficients[-1].float(), held_out.float())


def _among_all(landmarks: Tensor, targets: Tensor, others: Iterable[tuple[Tensor, Tensor]]) -> Solution:
    basis = _basis(landmarks)
    own = _with_constant(linear(landmarks, basis)).double()
    gram, moments = own.T @ own, own.T @ targets.double()
    for features, more_targets in others:
        projected = _with_constant(linear(features, basis)).T.contiguous()
        gram += linear(projected, projected)
        moments += projected @ more_targets
    spectrum, axes = torch.linalg.eigh(gram)
    coefficients, held_out = _best_penalty(own @ axes, targets.double(), spectrum.clamp(min=0), axes.T @ moments)
    coefficients = (axes @ coefficients).float()
    return Solution(basis.T @ coefficients[:-1], CONSTANT * coefficients[-1], held_out.float())


def _basis(landmarks: Tensor) -> Tensor:
    """[directions, features], all but orthonormal, which span the landmarks."""
    if landmarks.shape[1] <= len(landmarks):
        return torch.eye(landmarks.shape[1])
    kernel = linear(landmarks, landmarks).double()
    kernel.diagonal().add_(JITTER)
    return torch.linalg.solve_triangular(torch.linalg.cholesky(kernel).float(), landmarks, upper=False).contiguous()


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
