"""TimesNet: fold a series at its strongest periods, and convolve within and across them.

Wu et al., TimesNet: Temporal 2D-Variation Modeling for General Time Series Analysis, ICLR 2023.
"""

import math
from typing import Any

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.models.base import Backbone
from tsbench.models.layers.convolution import ROUND_STACK, convolution, cost
from tsbench.models.layers.dropout import Dropout, Rate
from tsbench.models.layers.embedding import CalendarEmbedding, TimeEmbedding, ValueEmbedding
from tsbench.models.layers.folding import Fold, Sheet, share_sheets
from tsbench.models.layers.position import Position, Sinusoidal
from tsbench.spec import Inputs, Spec

CACHED_CELLS = 2**18  # at test time a CPU takes this many features at once, which its cache can hold
# The softmax over periods saturates. A branch weighted by fewer epsilons than this is lost in the others' rounding.
NEGLIGIBLE = 8


class _CentredMean(torch.autograd.Function):
    """Of kernels with sides 1, 3, 5, ..., laid on one centre. Padding each would take twice the operators."""

    @staticmethod
    def forward(ctx: Any, *kernels: Tensor) -> Tensor:
        ctx.count = len(kernels)
        mean = kernels[-1] / ctx.count
        for margin, kernel in enumerate(reversed(kernels[:-1]), 1):
            mean[margin:-margin, margin:-margin].add_(kernel, alpha=1 / ctx.count)
        return mean

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:  # type: ignore[override]
        centres = (slice(margin, len(gradient) - margin) for margin in reversed(range(ctx.count)))
        return tuple(gradient[centre, centre] / ctx.count for centre in centres)  # views would share their memory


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
        return _CentredMean.apply(*self.kernels.parameters()), self.biases.mean(0)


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
        spectrum = torch.fft.rfft(x.to(torch.promote_types(x.dtype, torch.float32)), dim=0)
        amplitude = spectrum.abs().mean(-1)[1:].T  # [B, T / 2]
        strength = amplitude.mean(0, keepdim=True) if self.training else amplitude
        strongest = strength.topk(min(self.top_k, len(x) // 2)).indices
        return len(x) // (strongest + 1), amplitude.gather(1, strongest.expand(len(amplitude), -1)).softmax(1)

    def folds(self, x: Tensor) -> list[Fold]:
        """The branches whose weight matters, by rising period."""
        periods, weights = self.periods(x)
        distinct, columns = periods.unique(return_inverse=True)
        weights = weights.new_zeros(len(weights), len(distinct)).scatter_add(1, columns.expand_as(weights), weights)
        negligible = weights.numpy(force=True) < NEGLIGIBLE * torch.finfo(weights.dtype).eps  # which NaN is not
        folds = []
        for period, weight, skipped in zip(distinct.tolist(), weights.split(1, 1), negligible.T, strict=True):
            rows = math.ceil(len(x) / period)
            if not skipped.any():
                folds.append(Fold(period, rows, None, weight))
            elif not skipped.all():
                windows = torch.as_tensor(np.flatnonzero(~skipped), device=x.device)
                folds.append(Fold(period, rows, windows, weight.index_select(0, windows)))
        return folds

    def forward(self, x: Tensor) -> Tensor:
        """[T, B, d]: x plus the weighted sum of its branches. With time first, folding is a view."""
        kernels = self.expand.merged(), self.reduce.merged()
        total = x.clone()
        for sheets in self._sheets(x):
            turn, shape = sheets[0].turn, sheets[0].shape
            expand, reduce = (convolution(turn(kernel), bias, shape) for kernel, bias in kernels)
            for sheet in sheets:
                hidden = F.gelu(expand(sheet.fold(x)))
                sheet.add_unfolded(reduce(sheet.clear_margins(hidden)), total)
        return total

    def _sheets(self, x: Tensor) -> list[list[Sheet]]:
        """In lists of one shape. Only in training do periods share one, as that depends on a window's batch mates."""
        folds = self.folds(x)
        if self.training:
            return [[sheet] for sheet in share_sheets(folds, self._work)]
        at_once = max(8, CACHED_CELLS // (len(x) * self.widest)) if x.is_cpu else x.shape[1]
        if at_once > ROUND_STACK:
            at_once += -at_once % ROUND_STACK
        return [[Sheet(part) for part in fold.split(at_once)] for fold in folds]

    def _work(self, sheet: Sheet) -> float:
        _, fixed, per_image = cost(sheet.shape, self.expand.shape)
        return fixed + sum(sheet.sizes) * per_image


class TimesNet(Backbone):
    pools_batch = True  # for its periods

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
