"""TimesNet: fold a series at its strongest periods, and convolve within and across them.

Wu et al., TimesNet: Temporal 2D-Variation Modeling for General Time Series Analysis, ICLR 2023.
"""

from collections.abc import Callable

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.models.base import Backbone
from tsbench.models.layers.convolution import convolution
from tsbench.models.layers.dropout import Dropout, Rate
from tsbench.models.layers.embedding import CalendarEmbedding, TimeEmbedding, ValueEmbedding
from tsbench.models.layers.position import Position, Sinusoidal
from tsbench.spec import Inputs, Spec

CACHED_CELLS = 2**18  # at test time a CPU takes this many features at once, which its cache can hold
# The softmax over periods saturates. A branch weighted by fewer epsilons than this is lost in the others' rounding.
NEGLIGIBLE = 8


class Inception(nn.Module):
    """The mean of convolutions with sides 1, 3, 5, ... They stay separate weights, as Adam tells them apart."""

    def __init__(self, inputs: int, outputs: int, count: int) -> None:
        super().__init__()
        self.kernels = nn.ParameterList(
            torch.empty(side, side, inputs, outputs).normal_(std=(2 / outputs) ** 0.5 / side)
            for side in range(1, 2 * count, 2)
        )
        self.biases = nn.Parameter(torch.zeros(count, outputs))

    def merged(self) -> tuple[Tensor, Tensor]:
        """The one kernel and bias with the same effect."""
        total, *larger = self.kernels
        for kernel in larger:
            total = kernel + F.pad(total, (0, 0, 0, 0, 1, 1, 1, 1))
        return total / len(self.kernels), self.biases.mean(0)


class TimesBlock(nn.Module):
    def __init__(self, width: int, inner: int, top_k: int, kernels: int) -> None:
        super().__init__()
        self.top_k, self.widest = top_k, max(width, inner)
        self.expand, self.reduce = Inception(width, inner, kernels), Inception(inner, width, kernels)

    def periods(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Periods [B or 1, k] and each window's weights for them [B, k].

        Training pools the spectrum over the batch. Otherwise each window stands alone, since its batch
        mates may hold its future.
        """
        spectrum = torch.fft.rfft(x.to(torch.promote_types(x.dtype, torch.float32)), dim=0)[1:]
        amplitude = spectrum.abs().mean(-1).T  # [B, T / 2]
        strength = amplitude.mean(0, keepdim=True) if self.training else amplitude
        strongest = strength.topk(min(self.top_k, len(spectrum))).indices
        return len(x) // (strongest + 1), amplitude.gather(1, strongest.expand(len(amplitude), -1)).softmax(1)

    def forward(self, x: Tensor) -> Tensor:
        """[T, B, d], time first: folding is then a view."""
        periods, weights = self.periods(x)
        kernels = self.expand.merged(), self.reduce.merged()
        matters = ~(weights < NEGLIGIBLE * torch.finfo(weights.dtype).eps)  # NaN must reach the loss
        periods = periods.expand_as(weights)
        at_once = x.shape[1]
        if x.is_cpu and not self.training:
            at_once = max(8, CACHED_CELLS // (len(x) * self.widest))
        total = x.clone()
        for period in periods[matters].unique().tolist():
            fold, chosen = _folded(kernels, len(x), period), matters & (periods == period)
            weight = (weights * chosen).sum(1, keepdim=True).to(x.dtype)
            for windows in chosen.any(1).nonzero()[:, 0].split(at_once):
                total.index_add_(1, windows, (fold(x.index_select(1, windows)) * weight[windows]).to(x.dtype))
        return total


def _folded(kernels: tuple[tuple[Tensor, Tensor], ...], length: int, period: int) -> Callable[[Tensor], Tensor]:
    """Inception, GELU, Inception on rows of `period` steps."""
    rows = -(-length // period)
    turn = (0, 1) if period > rows else (0, 0)  # the long axis goes first
    expand, reduce = (
        convolution(kernel.transpose(*turn), bias, max(rows, period), min(rows, period)) for kernel, bias in kernels
    )

    def fold(x: Tensor) -> Tensor:
        padded = F.pad(x, (0, 0, 0, 0, 0, rows * period - length)) if length % period else x
        grid = padded.unflatten(0, (rows, period)).transpose(*turn)
        return reduce(F.gelu(expand(grid))).transpose(*turn).flatten(0, 1)[:length]

    return fold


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
