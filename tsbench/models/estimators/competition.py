"""Random kernels compete in groups, and the features say how often each wins and loses.

This is Hydra (Dempster et al. 2023), under a name that is not the configuration library's.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor

from tsbench.models.estimators.feature_ridge import FeatureRidge
from tsbench.models.layers.dilated import Signals, some_channels, total
from tsbench.spec import Spec

TAPS, RIVALS = 9, 8
HANDICAP = 1e-5  # settles ties on flat stretches, which rounding would settle otherwise


class Competition(FeatureRidge):
    damping = 1.0
    kernels: Tensor

    def __init__(self, spec: Spec, groups: PositiveInt = 32) -> None:
        doublings = max(1, ((spec.lookback - 1) // (TAPS - 1)).bit_length())
        super().__init__(spec, features=2 * doublings * 2 * RIVALS * groups, responses=RIVALS * groups)
        self.register_buffer("kernels", torch.zeros(2, doublings, RIVALS, groups, spec.channels, TAPS))

    def draw(self, examples: Signals) -> None:
        """A group's kernels read the same channels."""
        sources, doublings, _, groups, channels, _ = self.kernels.shape
        shapes = torch.randn(sources, doublings, RIVALS, groups, 1, TAPS)
        shapes -= shapes.mean(-1, keepdim=True)
        shapes /= shapes.abs().sum(-1, keepdim=True)
        self.kernels.copy_(shapes * some_channels((sources, doublings, 1, groups), channels)[..., None])

    def features(self, signals: Signals) -> Tensor:
        tallies = []
        for source, by_dilation in zip((signals, signals.differenced), self.kernels, strict=True):
            for doubling, kernels in enumerate(by_dilation):
                tallies.append(_tally(kernels, source.centred_windows(TAPS, 2**doubling, smooth=False)))
        return torch.cat(tallies).flatten(0, 1).clamp_(min=0).sqrt_().T


def _tally(kernels: Tensor, windows: Signals) -> Tensor:
    """[2 × rivals, groups, B] for each step: the response of a kernel where it wins, and 1 where it comes last."""
    responses = windows.responses(kernels.flatten(0, 1).flatten(1))
    responses = responses.view(RIVALS, -1, *windows.real.shape)
    responses += HANDICAP * torch.arange(RIVALS, device=kernels.device)[:, None, None, None]
    highest, flags = responses.amax(0), torch.empty_like(responses)
    wins = total(torch.eq(responses, highest, out=flags).mul_(highest * windows.real))
    lowest = responses.amin(0).add_(windows.real - 1)  # at padding, no response equals it
    losses = total(torch.eq(responses, lowest, out=flags))
    return torch.cat([wins, losses]) / windows.steps()
