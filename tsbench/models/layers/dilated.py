"""Cases as dilated windows, for features that are pooled over time. B cases, C channels, T positions, K kernels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from tsbench.models.layers.products import fast_products
from tsbench.spec import Inputs

MOST_CHANNELS = 9  # that one kernel reads
MEANS_PER_TAP = 4
LONG = 256
DRAWN = 12  # cases that a set of kernels takes its thresholds from; the kernels are a multiple of it


@dataclass(frozen=True)
class Signals:
    values: Tensor  # [C, B, T]
    real: Tensor  # [B, T] 1 at the steps that count, 0 at padding and gaps

    @classmethod
    def of(cls, inputs: Inputs) -> Self:
        return cls(inputs.values.permute(2, 0, 1).contiguous(), inputs.observed.any(-1).float())

    def split(self, cases: int) -> list["Signals"]:
        return [Signals(*part) for part in zip(self.values.split(cases, 1), self.real.split(cases), strict=True)]

    def random(self) -> "Signals":
        """`DRAWN` of the cases."""
        chosen = torch.randint(len(self.real), (DRAWN,))
        return Signals(self.values[:, chosen], self.real[chosen])

    @cached_property
    def differenced(self) -> "Signals":
        return Signals(self.values.diff(prepend=self.values[..., :1]) * self.real, self.real)

    def centred_windows(self, taps: int, dilation: int, smooth: bool) -> "Signals":
        """The window around each step, with zeros beyond the ends. Values are [C × taps, B, T]."""
        source, spacing = self._smoothed(dilation) if smooth else (self, dilation)
        reach = taps // 2 * spacing
        return Signals(_taps(F.pad(source.values, (reach, reach)), taps, spacing), source.real)

    def inner_windows(self, taps: int, dilation: int, smooth: bool) -> "Signals":
        """The windows that end within their case. The first always counts, however short the case."""
        source, spacing = self._smoothed(dilation) if smooth else (self, dilation)
        real = source.real[:, (taps - 1) * spacing :].clone()
        real[:, 0] = 1
        return Signals(_taps(source.values, taps, spacing), real)

    def _smoothed(self, dilation: int) -> tuple["Signals", int]:
        """Means over the steps that a tap stands for, and how far apart the taps then lie.

        Neighbouring means are much alike, so only a few between two taps are kept.
        """
        if dilation == 1:
            return self, 1
        stride, reach = max(1, dilation // MEANS_PER_TAP), dilation // 2
        means = F.avg_pool1d(self.values, 2 * reach + 1, stride, reach)
        return Signals(means, self.real[:, ::stride]), dilation // stride

    def responses(self, kernels: Tensor) -> Tensor:
        """[K, B × T] of windows to kernels [K, C × taps]."""
        with fast_products(self.values, len(kernels) * self.values.numel()):
            return kernels @ self.values.flatten(1)

    def steps(self) -> Tensor:
        """[B]"""
        return self.real.sum(-1).clamp(min=1)


def _taps(values: Tensor, taps: int, dilation: int) -> Tensor:
    positions = values.shape[-1] - (taps - 1) * dilation
    return values.unfold(2, positions, dilation).transpose(1, 2).contiguous().flatten(0, 1)


def dilations(length: int, taps: int, at_most: int) -> list[int]:
    """Evenly spread on a logarithmic scale, from 1 to the widest that fits."""
    widest = max(1, (length - 1) / max(1, taps - 1))
    return sorted({int(widest ** (index / (at_most - 1))) for index in range(at_most)})


def some_channels(shape: tuple[int, ...], channels: int) -> Tensor:
    """[*shape, C] true for a random few channels, most often one or two."""
    counts = ((min(channels, MOST_CHANNELS) + 1) ** torch.rand(*shape, 1)).long()
    return torch.rand(*shape, channels).argsort(-1) < counts


def total(values: Tensor) -> Tensor:
    """[..., T] -> [...]. On short cases the product is twice as fast as `sum`."""
    if values.shape[-1] >= LONG:
        return values.sum(-1)
    return values @ values.new_ones(values.shape[-1])


def response_quantiles(kernels: Tensor, windows: Signals, shares: Tensor) -> Tensor:
    """[n, K] quantiles, at `shares` [n, K], of the response of each kernel [K, C × taps] to one of `DRAWN` cases.

    They lie between two responses, never on one, where rounding would decide which side that response falls.
    """
    responses = kernels.unflatten(0, (DRAWN, -1)) @ windows.values.transpose(0, 1)
    responses = responses.masked_fill_(windows.real[:, None] == 0, torch.inf).flatten(0, 1)
    ordered = torch.from_numpy(np.sort(responses.cpu().numpy())).to(shares.device).nan_to_num_(posinf=0)
    rank = shares * (windows.steps() - 1).repeat_interleave(len(kernels) // DRAWN)
    low, high = (ordered.T.gather(0, index.long()) for index in (rank.floor(), rank.ceil()))
    return torch.lerp(low, high, rank.frac()) + 1e-4
