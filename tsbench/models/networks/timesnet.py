"""TimesNet: fold a series at its strongest periods, and convolve within and across them.

Wu et al., TimesNet: Temporal 2D-Variation Modeling for General Time Series Analysis, ICLR 2023.
"""

import math
from functools import cache

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.models.base import Backbone
from tsbench.models.layers.convolution import convolution, cost
from tsbench.models.layers.dropout import Dropout, Rate
from tsbench.models.layers.embedding import CalendarEmbedding, TimeEmbedding, ValueEmbedding
from tsbench.models.layers.folding import Periods, share_sheets, sheet_for, sheet_shape
from tsbench.models.layers.position import Position, Sinusoidal
from tsbench.spec import Inputs, Spec

CACHED_CELLS = 2**18  # at test time a CPU takes this many features at once, which its cache can hold
# The softmax over periods saturates. A branch weighted by fewer epsilons than this is lost in the others' rounding.
NEGLIGIBLE = 8


@cache
def _places(count: int) -> np.ndarray:
    """Where each tap of the kernels with sides 1, 3, 5, ... lies in the largest, all of them flattened."""
    offsets = np.abs(np.arange(1 - count, count))
    rings = np.maximum.outer(offsets, offsets)
    return np.concatenate([np.flatnonzero(rings <= radius) for radius in range(count)])


class Inception(nn.Module):
    """The mean of convolutions with sides 1, 3, 5, ... They stay separate weights, as Adam tells them apart."""

    def __init__(self, inputs: int, outputs: int, count: int) -> None:
        super().__init__()
        self.kernels = nn.ParameterList(
            torch.empty(side, side, inputs, outputs).normal_(std=(2 / outputs) ** 0.5 / side)
            for side in range(1, 2 * count, 2)
        )
        self.biases = nn.Parameter(torch.zeros(count, outputs))
        self.shape = self.kernels[-1].shape

    def merged(self) -> tuple[Tensor, Tensor]:
        """The one kernel and bias with the same effect."""
        taps = torch.cat([kernel.flatten(0, 1) for kernel in self.kernels])
        places = torch.from_numpy(_places(len(self.kernels))).to(taps.device)
        total = taps.new_zeros(self.shape).flatten(0, 1).index_add(0, places, taps)
        return total.view(self.shape) / len(self.kernels), self.biases.mean(0)


def _amplitudes(x: Tensor) -> Tensor:
    """[T, B, d] -> [B, T / 2]: the mean over the features, at frequencies 1, 2, ..."""
    spectrum = torch.fft.rfft(x.flatten(1).T.contiguous()).unflatten(0, x.shape[1:])
    return (spectrum.real.square() + spectrum.imag.square()).sqrt().mean(1)[:, 1:]  # `abs` takes twice as long


def _amplitudes_at(x: Tensor, frequencies: Tensor) -> Tensor:
    """The same at k frequencies alone, [B, k], which leaves the backward pass far less to do."""
    phase = torch.outer(frequencies, torch.arange(len(x), device=x.device)) % len(x)
    angle = phase.to(x.dtype) * (2 * math.pi / len(x))
    with torch.autocast(x.device.type, enabled=False):
        real, imaginary = (torch.cat([angle.cos(), angle.sin()]) @ x.flatten(1)).chunk(2)
    return torch.complex(real, imaginary).abs().view(-1, *x.shape[1:]).mean(-1).T


def _branches(periods: Tensor, weights: Tensor) -> tuple[np.ndarray, Tensor, np.ndarray]:
    """The distinct periods [P], each window's weights for them [B, P], and which of those matter [B, P]."""
    distinct, columns = periods.unique(return_inverse=True)
    summed = weights.new_zeros(len(weights), len(distinct)).scatter_add(1, columns.expand_as(weights), weights)
    negligible = summed < NEGLIGIBLE * torch.finfo(summed.dtype).eps  # NaN is not, so divergence shows in the loss
    return distinct.cpu().numpy(), summed, ~negligible.cpu().numpy()


class TimesBlock(nn.Module):
    """A branch is one window folded at one period, through Inception, GELU and Inception."""

    def __init__(self, width: int, inner: int, top_k: int, kernels: int) -> None:
        super().__init__()
        self.top_k, self.widest = top_k, max(width, inner)
        self.expand, self.reduce = Inception(width, inner, kernels), Inception(inner, width, kernels)

    def periods(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Periods [B or 1, k] and each window's weights for them [B, k].

        Training pools the spectrum over the batch. Otherwise each window stands alone, since its batch
        mates may hold its future.
        """
        x = x.to(torch.promote_types(x.dtype, torch.float32))
        count = min(self.top_k, len(x) // 2)
        if self.training:
            frequencies = _amplitudes(x.detach()).mean(0).topk(count).indices + 1
            return len(x) // frequencies[None], _amplitudes_at(x, frequencies).softmax(1)
        strongest = _amplitudes(x).topk(count)
        return len(x) // (strongest.indices + 1), strongest.values.softmax(1)

    def forward(self, x: Tensor) -> Tensor:
        """[T, B, d]: x plus the weighted sum of its branches."""
        periods, weights, matters = _branches(*self.periods(x))
        kernels = self.expand.merged(), self.reduce.merged()
        at_once = matters.size
        if x.is_cpu and not self.training:
            at_once = max(8, CACHED_CELLS // (len(x) * self.widest))
        total = x.clone()
        for group in self._groups(len(x), periods, matters):
            sheet, columns = sheet_for(len(x), group), periods.searchsorted(group)
            expand, reduce = (convolution(sheet.orient(kernel), bias, *sheet.shape) for kernel, bias in kernels)
            for stack in sheet.stacks(matters[:, columns], at_once, x.device):
                hidden = stack.clear_margins(F.gelu(expand(stack.fold(x))))
                weight = weights[:, columns][stack.windows, stack.folds, None]
                total.index_add_(1, stack.windows, stack.unfold(reduce(hidden)).to(x.dtype) * weight.to(x.dtype))
        return total

    def _groups(self, length: int, periods: np.ndarray, matters: np.ndarray) -> list[Periods]:
        """The periods that share each sheet. At test time none do: not even rounding may depend on batch mates."""
        counts = {int(period): int(count) for period, count in zip(periods, matters.sum(0), strict=True) if count}
        if not self.training:
            return [(period,) for period in counts]

        def work(group: Periods, windows: int) -> float:
            _, fixed, per_image = cost(*sheet_shape(length, group), self.expand.shape)
            return fixed + windows * per_image

        return share_sheets(counts, work)


class TimesNet(Backbone):
    def __init__(
        self,
        spec: Spec,
        d_model: PositiveInt | None,
        d_ff: PositiveInt | None,
        layers: PositiveInt,
        top_k: PositiveInt,
        kernels: PositiveInt = 6,
        dropout: Rate = 0.1,
        time_embedding: TimeEmbedding = "timeF",
        position: Position = Sinusoidal,
    ) -> None:
        """Left open, the width follows the number of channels, much as the paper's does."""
        d_model = d_model or min(max(1 << (spec.channels - 1).bit_length(), 16), 128)
        d_ff = d_ff or max(d_model, 32)
        super().__init__(spec, "steps", d_model, dropout=dropout)
        self.value = ValueEmbedding(spec.channels, d_model)
        self.calendar = CalendarEmbedding(spec, d_model, time_embedding)
        self.position = position(spec.lookback, d_model)
        self.dropout = Dropout(dropout)
        self.extend = nn.Linear(spec.lookback, spec.lookback + spec.horizon) if spec.target == "future" else None
        self.blocks = nn.ModuleList(TimesBlock(d_model, d_ff, top_k, kernels) for _ in range(layers))
        self.norm = nn.LayerNorm(d_model)  # one for all blocks

    def forward(self, inputs: Inputs) -> Tensor:
        x = self.dropout(self.position(self.calendar(self.value(inputs.values), inputs)))  # [B, L, d]
        x = x.transpose(0, 1).contiguous()
        if self.extend:
            x = torch.addmm(self.extend.bias[:, None], self.extend.weight, x.flatten(1)).view(-1, *x.shape[1:])
        for block in self.blocks:
            x = self.norm(block(x))
        return x.transpose(0, 1)  # [B, T, d]
