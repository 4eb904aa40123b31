"""N-BEATS, generic: each block explains part of the window and adds to the forecast.

Oreshkin et al., N-BEATS: Neural Basis Expansion Analysis for Interpretable Time Series Forecasting, ICLR 2020.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from tsbench.masks import masked
from tsbench.models.base import Anchored, Backbone
from tsbench.models.layers.gaps import fill_forward
from tsbench.models.layers.linear import Linear
from tsbench.models.layers.normalise import window_mean
from tsbench.spec import Inputs, Spec


class NBeats(Backbone):
    """The blocks' forecast maps, side by side, are the readout. The window is taken relative to its last value,
    in units of its mean distance from it, so one network serves series of any size."""

    targets = ("future",)
    reads = ()  # each channel is forecast from itself

    def __init__(self, spec: Spec, d_model: PositiveInt, layers: PositiveInt, blocks: PositiveInt) -> None:
        super().__init__(spec, "channels", blocks * d_model, normalise=False)
        sizes = [spec.lookback + 1] + [d_model] * layers
        self.blocks = nn.ModuleList(
            nn.Sequential(*(part for size in sizes[:-1] for part in (Linear(size, d_model), nn.ReLU(inplace=True))))
            for _ in range(blocks)
        )
        self.backcasts = nn.ModuleList(Linear(d_model, spec.lookback) for _ in range(blocks - 1))

    def forward(self, inputs: Inputs) -> Anchored:
        last = fill_forward(inputs.values, inputs.observed)[:, -1:]
        uncentred = inputs.values if inputs.zero is None else inputs.values - inputs.zero
        level = window_mean(uncentred.abs(), inputs.observed) + 1e-3
        scale = window_mean((inputs.values - last).abs(), inputs.observed) + 1e-3 * level
        seen, volatility = _by_series(inputs.observed), _by_series((scale / level).log() / 2 + 1)
        residual, hidden = masked(_by_series((inputs.values - last) / scale), seen), []
        for block, backcast in zip(self.blocks, [*self.backcasts, None], strict=True):
            hidden.append(block(torch.cat([residual, volatility], -1)))
            if backcast:
                residual = masked(residual - backcast(hidden[-1]), seen)
        return Anchored(torch.cat(hidden, -1).unflatten(0, (len(last), -1)), last, scale)


def _by_series(x: Tensor) -> Tensor:
    """[B, L, C] -> [B C, L]"""
    return x.mT.flatten(0, 1)
