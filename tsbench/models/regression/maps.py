"""Linear maps from a centred window to its future. They differ in how much of the window they read, in whether
they are shrunk towards its mean or its last value, and in their penalty."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from tsbench.models.regression.moments import Moments, shares_by_error

PENALTIES = (1e-5, 1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)  # as shares of the inputs' mean variance
MAPS_A_LOOKBACK = 2 * len(PENALTIES)
ENOUGH_ROWS = 4  # for each step that is read; with fewer, every penalty is raised
SCARCITY = 0.3  # by this much at half as many
QUIET = 1e-3  # inputs count as varying by at least this share of the targets' variance


def choose_shares(train: Moments, val: Moments, lookbacks: Sequence[int]) -> tuple[Tensor, Tensor]:
    """Each map's share, and their blend [L, H]."""
    errors, maps = [], []
    for weight in _maps(train, lookbacks):
        errors.append(val.error(weight))
        maps.append(weight.float())
    shares = shares_by_error(errors)
    return shares, _blend(iter(maps), shares, train)


def blend(train: Moments, shares: Tensor, lookbacks: Sequence[int]) -> Tensor:
    return _blend(_maps(train, lookbacks), shares.cpu(), train)


def _blend(maps: Iterator[Tensor], shares: Tensor, train: Moments) -> Tensor:
    blended = torch.zeros_like(train.xy)
    for share, weight in zip(shares, maps, strict=True):
        blended[-len(weight) :] += share * weight
    return blended


def _maps(train: Moments, lookbacks: Sequence[int]) -> Iterator[Tensor]:
    of_targets = train.yy / len(train.known)
    for length in lookbacks:
        xx, xy = train.xx[-length:, -length:], train.xy[-length:]
        raised = SCARCITY * max(0, ENOUGH_ROWS * length / max(train.rows, 1) - 1)
        select = torch.eye(length, dtype=torch.float64)
        for level in (select.mean(1, keepdim=True), select[:, -1:]):
            relative = select - level
            variances, axes = torch.linalg.eigh(relative.T @ xx @ relative)
            directions, unit = relative @ axes, max(float(variances.mean()), QUIET * of_targets) + 1e-12
            # Else a few calm windows before a jump would be magnified into it, and so would any later window.
            caution = raised * max(unit, of_targets)
            loadings = directions.T @ (xy - xx @ level)
            for penalty in PENALTIES:
                yield level + directions @ (loadings / (variances[:, None] + unit * penalty + caution))
