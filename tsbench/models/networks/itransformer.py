"""iTransformer: each channel's whole window is one token, and attention runs across channels.

Liu et al., iTransformer: Inverted Transformers Are Effective for Time Series Forecasting, ICLR 2024.
"""

from pydantic import PositiveInt
from torch import Tensor, nn

from tsbench.models.base import Backbone
from tsbench.models.layers.attention import PostNormLayer, time_first
from tsbench.models.layers.dropout import Dropout, Rate
from tsbench.models.layers.embedding import whole_series
from tsbench.spec import Inputs, Spec


class ITransformer(Backbone):
    def __init__(
        self,
        spec: Spec,
        d_model: PositiveInt,
        d_ff: PositiveInt,
        layers: PositiveInt,
        heads: PositiveInt,
        dropout: Rate = 0.1,
    ) -> None:
        super().__init__(spec, "channels", d_model, dropout=dropout)
        self.embedding = nn.Linear(spec.lookback, d_model)
        self.dropout = Dropout(dropout)
        self.encoder = nn.Sequential(*(PostNormLayer(d_model, d_ff, heads, dropout) for _ in range(layers)))
        self.norm = nn.LayerNorm(d_model)

    def forward(self, inputs: Inputs) -> Tensor:
        tokens = self.dropout(self.embedding(time_first(whole_series(inputs.values, inputs))))  # [C + times, B, d]
        return self.norm(self.encoder(tokens)[: self.spec.channels]).transpose(0, 1)
