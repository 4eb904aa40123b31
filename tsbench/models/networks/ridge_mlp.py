"""A small network that learns what ridge regression leaves over. It starts out as the ridge alone."""

import math
from typing import Annotated

import torch
from pydantic import Field, PositiveInt
from torch import nn

from tsbench.models.base import Anchored, Backbone
from tsbench.models.estimators.ridge import Ridge
from tsbench.models.layers.dropout import Dropout, Rate
from tsbench.spec import Fitting, Inputs, Spec

HARMONICS = 4


class RidgeMlp(Backbone):
    targets = ("future",)
    reads = Ridge.reads

    def __init__(
        self,
        spec: Spec,
        d_model: PositiveInt,
        dropout: Rate,
        choose_lookback: bool = False,
        trust: Annotated[float, Field(gt=0, le=1)] = 1.0,
    ) -> None:
        super().__init__(spec, "channels", d_model, normalise=False)
        self.trust = trust
        self.ridge = Ridge(spec, choose_lookback)
        self.embedding = nn.Linear(spec.lookback + 2, d_model)
        self.channel = nn.Parameter(torch.zeros(spec.channels, d_model))
        self.season = nn.Linear(2 * HARMONICS, d_model, bias=False) if spec.calendar else None
        self.ahead = nn.Linear(spec.horizon, d_model, bias=False) if spec.known else None
        self.static = nn.Linear(self.ridge.covariates.static.size, d_model, bias=False) if spec.static else None
        self.context = nn.Linear(d_model, d_model, bias=False)
        self.hidden = nn.Sequential(
            nn.GELU(), Dropout(dropout), nn.Linear(d_model, d_model), nn.GELU(), Dropout(dropout)
        )

    def fit(self, data: Fitting) -> None:
        self.ridge.fit(data)

    def refit(self, data: Fitting) -> None:
        self.ridge.refit(data)

    def initialise_readout(self, readout: nn.Linear) -> None:
        # Not zero, or the outputs of a head that needs them to differ would stay alike.
        readout.weight.data *= 1e-3
        nn.init.zeros_(readout.bias)

    def forward(self, inputs: Inputs) -> Anchored:
        window, removed = self.ridge.adjust(inputs)
        scale = (window.square().mean(1, keepdim=True) + 1e-2).sqrt()
        level = removed.mean(1, keepdim=True).tanh()
        x = self.embedding(torch.cat([window / scale, scale.log(), level], 1).mT) + self.channel  # [B, C, d]
        if self.season and inputs.phase is not None:
            harmonics = torch.arange(1, HARMONICS + 1, device=x.device)
            angle = inputs.phase[:, None, None] * harmonics * (2 * math.pi / self.spec.season)
            x = x + self.season(torch.cat([angle.sin(), angle.cos()], -1))
        if self.ahead:  # what the known covariates add, so that the network can scale it to the series
            x = x + self.ahead(((removed - removed.mean(1, keepdim=True)) / scale).mT)
        if self.static:
            x = x + self.static(self.ridge.covariates.static(inputs.static))[:, None]
        x = x + self.context(x.relu().mean(1, keepdim=True))  # what the channels have in common
        return Anchored(self.hidden(x), self.ridge.extrapolate(window, removed, inputs.static), scale)
