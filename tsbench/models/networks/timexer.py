"""TimeXer: patches of each target, and one global token through which it attends to the covariates.

Wang et al., TimeXer: Empowering Transformers for Time Series Forecasting with Exogenous Variables, NeurIPS 2024.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from tsbench.models.base import Backbone
from tsbench.models.layers.attention import Attention, PostNormLayer, time_first
from tsbench.models.layers.dropout import Dropout, Rate
from tsbench.models.layers.embedding import whole_series
from tsbench.models.layers.position import Position, Sinusoidal
from tsbench.spec import Inputs, Spec


class Layer(PostNormLayer):
    def __init__(self, width: int, inner: int, heads: int, dropout: float) -> None:
        super().__init__(width, inner, heads, dropout)
        self.cross, self.cross_norm = Attention(width, heads, dropout), nn.LayerNorm(width)

    def consult(self, x: Tensor, covariates: Tensor) -> Tensor:
        x = self.attend(x)  # [patches + 1, targets B, d]
        patches, overall = x.split([len(x) - 1, 1])
        overall = overall.view(-1, *covariates.shape[1:])
        overall = self.cross_norm(overall + self.dropout(self.cross(overall, self.cross.remember(covariates))))
        return self.transform(torch.cat([patches, overall.flatten(0, 1)[None]]))


class TimeXer(Backbone):
    """With one target the other channels are its covariates; with many, every channel is both."""

    def __init__(
        self,
        spec: Spec,
        d_model: PositiveInt,
        d_ff: PositiveInt,
        layers: PositiveInt,
        heads: PositiveInt,
        patch: PositiveInt = 16,
        dropout: Rate = 0.1,
        position: Position = Sinusoidal,
    ) -> None:
        patch = min(patch, spec.lookback)
        patches = spec.lookback // patch
        super().__init__(spec, "channels", (patches + 1) * d_model, dropout=dropout)
        self.patch, self.patches = patch, patches
        self.endogenous = spec.channels if spec.target == "label" else spec.outputs
        self.embedding = nn.Linear(patch, d_model, bias=False)
        self.position = position(patches, d_model)
        self.global_token = nn.Parameter(torch.randn(self.endogenous, 1, d_model))
        self.covariate_embedding = nn.Linear(spec.lookback, d_model)
        self.dropout = Dropout(dropout)
        self.layers = nn.ModuleList(Layer(d_model, d_ff, heads, dropout) for _ in range(layers))
        self.norm = nn.LayerNorm(d_model)

    def forward(self, inputs: Inputs) -> Tensor:
        values, count = inputs.values, self.endogenous
        patches = values[:, -self.patches * self.patch :, -count:].transpose(1, 2).unflatten(2, (-1, self.patch))
        x = torch.cat([self.position(self.embedding(patches)), self.global_token.expand(len(values), -1, -1, -1)], 2)
        x = self.dropout(x.transpose(0, 2).flatten(1, 2))
        others = values[..., : self.spec.channels - count or None]
        covariates = self.dropout(self.covariate_embedding(time_first(whole_series(others, inputs))))
        for layer in self.layers:
            x = layer.consult(x, covariates)  # type: ignore[operator]
        return self.norm(x).unflatten(1, (count, -1)).permute(2, 1, 3, 0).flatten(2)
