"""PatchTST: a Transformer encoder over the patches of each channel alone.

Nie et al., A Time Series is Worth 64 Words: Long-term Forecasting with Transformers, ICLR 2023.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from tsbench.models.base import Backbone
from tsbench.models.layers.attention import PostNormLayer, time_first
from tsbench.models.layers.dropout import Dropout, Rate
from tsbench.models.layers.position import Position, Sinusoidal
from tsbench.spec import Inputs, Spec


class PatchTST(Backbone):
    reads = ()  # each channel is forecast from itself
    pools_batch = True  # in its last normalisation

    def __init__(
        self,
        spec: Spec,
        d_model: PositiveInt,
        d_ff: PositiveInt,
        layers: PositiveInt,
        heads: PositiveInt,
        patch: PositiveInt = 16,
        stride: PositiveInt = 8,
        dropout: Rate = 0.1,
        position: Position = Sinusoidal,
    ) -> None:
        patch, stride = min(patch, spec.lookback), min(stride, spec.lookback)
        patches = (spec.lookback - patch) // stride + 2
        super().__init__(spec, "channels", patches * d_model, dropout=dropout)
        self.patch, self.stride = patch, stride
        self.embedding = nn.Linear(patch, d_model, bias=False)
        self.position = position(patches, d_model)
        self.dropout = Dropout(dropout)
        self.encoder = nn.Sequential(*(PostNormLayer(d_model, d_ff, heads, dropout) for _ in range(layers)))
        self.norm = nn.BatchNorm1d(d_model)

    def forward(self, inputs: Inputs) -> Tensor:
        series = inputs.values.transpose(1, 2).flatten(0, 1)  # [B C, L]
        extended = torch.cat([series, series[:, -1:].expand(-1, self.stride)], 1)
        x = self.position(self.embedding(extended.unfold(1, self.patch, self.stride)))  # [B C, patches, d]
        x = self.norm(self.encoder(self.dropout(time_first(x))).flatten(0, 1))
        return x.view(-1, len(inputs.values), self.spec.channels, x.shape[1]).permute(1, 2, 3, 0).flatten(2)
