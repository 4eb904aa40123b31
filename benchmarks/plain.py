"""The comparison models as one would write them from torch's stock layers, at the sizes of a tsbench config.

Each maps values [B, L, C] and time features [B, L, F] to a forecast [B, H, C].
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.models.layers.position import sinusoids
from tsbench.spec import Spec

DROPOUT = 0.1


def standardise(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    mean, deviation = x.mean(1, keepdim=True), (x.var(1, keepdim=True, correction=0) + 1e-5).sqrt()
    return (x - mean) / deviation, mean, deviation


def decompose(x: Tensor, window: int) -> tuple[Tensor, Tensor]:
    trend = F.avg_pool1d(F.pad(x, (window // 2, window // 2), "replicate"), window, 1)
    return x - trend, trend


def encoder(d_model: int, d_ff: int, layers: int, heads: int) -> nn.Sequential:
    return nn.Sequential(
        *(nn.TransformerEncoderLayer(d_model, heads, d_ff, DROPOUT, "gelu", batch_first=True) for _ in range(layers))
    )


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class DLinear(nn.Module):
    def __init__(self, spec: Spec, moving_average: int, **_: object) -> None:
        super().__init__()
        self.window = moving_average
        self.season, self.trend = (nn.Linear(spec.lookback, spec.horizon) for _ in range(2))

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        season, trend = decompose(x.mT, self.window)
        return (self.season(season) + self.trend(trend)).mT


class PatchTST(nn.Module):
    def __init__(
        self, spec: Spec, d_model: int, d_ff: int, layers: int, heads: int, patch: int, stride: int, **_: object
    ) -> None:
        super().__init__()
        self.patch, self.stride, patches = patch, stride, (spec.lookback - patch) // stride + 2
        self.embedding, self.encoder = nn.Linear(patch, d_model, bias=False), encoder(d_model, d_ff, layers, heads)
        self.norm, self.out = nn.BatchNorm1d(d_model), nn.Linear(patches * d_model, spec.horizon)
        self.register_buffer("position", sinusoids(patches, d_model))

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        x, mean, deviation = standardise(x)
        patches = F.pad(x.mT, (0, self.stride), "replicate").unfold(2, self.patch, self.stride).flatten(0, 1)
        encoded = self.encoder(F.dropout(self.embedding(patches) + self.position, DROPOUT))
        return self.out(self.norm(encoded.mT).reshape(len(x), x.shape[2], -1)).mT * deviation + mean


class ITransformer(nn.Module):
    def __init__(self, spec: Spec, d_model: int, d_ff: int, layers: int, heads: int, **_: object) -> None:
        super().__init__()
        self.embedding, self.encoder = nn.Linear(spec.lookback, d_model), encoder(d_model, d_ff, layers, heads)
        self.norm, self.out = nn.LayerNorm(d_model), nn.Linear(d_model, spec.horizon)

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        x, mean, deviation = standardise(x)
        encoded = self.encoder(F.dropout(self.embedding(torch.cat([x, time], 2).mT), DROPOUT))
        return self.out(self.norm(encoded[:, : x.shape[2]])).mT * deviation + mean


class TimeXerLayer(nn.Module):
    def __init__(self, width: int, inner: int, heads: int) -> None:
        super().__init__()
        self.own, self.cross = (nn.MultiheadAttention(width, heads, DROPOUT, batch_first=True) for _ in range(2))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.mlp = nn.Sequential(nn.Linear(width, inner), nn.GELU(), nn.Dropout(DROPOUT), nn.Linear(inner, width))

    def forward(self, x: Tensor, covariates: Tensor) -> Tensor:
        x = self.norms[0](x + F.dropout(self.own(x, x, x, need_weights=False)[0], DROPOUT))
        overall = x[:, -1].unflatten(0, (len(covariates), -1))
        heard = self.cross(overall, covariates, covariates, need_weights=False)[0]
        overall = self.norms[1](overall + F.dropout(heard, DROPOUT))
        x = torch.cat([x[:, :-1], overall.flatten(0, 1)[:, None]], 1)
        return self.norms[2](x + F.dropout(self.mlp(x), DROPOUT))


class TimeXer(nn.Module):
    def __init__(self, spec: Spec, d_model: int, d_ff: int, layers: int, heads: int, patch: int, **_: object) -> None:
        super().__init__()
        self.patch, patches = patch, spec.lookback // patch
        self.embedding, self.covariates = nn.Linear(patch, d_model, bias=False), nn.Linear(spec.lookback, d_model)
        self.token = nn.Parameter(torch.randn(spec.channels, 1, d_model))
        self.layers = nn.ModuleList(TimeXerLayer(d_model, d_ff, heads) for _ in range(layers))
        self.norm, self.out = nn.LayerNorm(d_model), nn.Linear((patches + 1) * d_model, spec.horizon)
        self.register_buffer("position", sinusoids(patches, d_model))

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        x, mean, deviation = standardise(x)
        patches = self.embedding(x.mT.unfold(2, self.patch, self.patch)) + self.position
        tokens = F.dropout(torch.cat([patches, self.token.expand(len(x), -1, -1, -1)], 2).flatten(0, 1), DROPOUT)
        covariates = F.dropout(self.covariates(torch.cat([x, time], 2).mT), DROPOUT)
        for layer in self.layers:
            tokens = layer(tokens, covariates)
        return self.out(self.norm(tokens).view(len(x), x.shape[2], -1)).mT * deviation + mean


class MixingBlock(nn.Module):
    def __init__(self, lengths: list[int], width: int, inner: int, window: int) -> None:
        super().__init__()
        self.window, self.across = window, mlp(width, inner, width)
        self.down = nn.ModuleList(mlp(fine, coarse, coarse) for fine, coarse in pairwise(lengths))
        self.up = nn.ModuleList(mlp(coarse, fine, fine) for fine, coarse in pairwise(lengths))

    def forward(self, scales: list[Tensor]) -> list[Tensor]:
        seasons, trends = map(list, zip(*(decompose(x.mT, self.window) for x in scales), strict=True))
        for fine, down in enumerate(self.down):
            seasons[fine + 1] = seasons[fine + 1] + down(seasons[fine])
        for fine, up in reversed(list(enumerate(self.up))):
            trends[fine] = trends[fine] + up(trends[fine + 1])
        return [x + self.across((season + trend).mT) for x, season, trend in zip(scales, seasons, trends, strict=True)]


class TimeMixer(nn.Module):
    def __init__(
        self, spec: Spec, d_model: int, d_ff: int, layers: int, halvings: int, moving_average: int, **_: object
    ) -> None:
        super().__init__()
        lengths = [spec.lookback >> level for level in range(halvings + 1)]
        self.gain, self.shift = (nn.Parameter(torch.full((len(lengths), spec.channels), x)) for x in (1.0, 0.0))
        self.embedding = nn.Conv1d(1, d_model, 3, padding=1, padding_mode="circular", bias=False)
        self.blocks = nn.Sequential(*(MixingBlock(lengths, d_model, d_ff, moving_average) for _ in range(layers)))
        self.predictors = nn.ModuleList(nn.Linear(length, spec.horizon) for length in lengths)
        self.out = nn.Linear(d_model, 1)

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        pooled = [standardise(F.avg_pool1d(x.mT, 2**level).mT) for level in range(len(self.gain))]
        scales = [
            F.dropout(self.embedding((values * gain + shift).mT.flatten(0, 1)[:, None]).mT, DROPOUT)
            for (values, _, _), gain, shift in zip(pooled, self.gain, self.shift, strict=True)
        ]
        mixed = zip(self.predictors, self.blocks(scales), strict=True)
        forecast = sum(self.out(predict(scale.mT).mT) for predict, scale in mixed).view(len(x), x.shape[2], -1).mT
        _, mean, deviation = pooled[0]
        return (forecast - self.shift[0]) / self.gain[0] * deviation + mean


class NBeats(nn.Module):
    def __init__(self, spec: Spec, d_model: int, layers: int, blocks: int, **_: object) -> None:
        super().__init__()
        sizes = [spec.lookback] + [d_model] * (layers - 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(*(part for size in sizes for part in (nn.Linear(size, d_model), nn.ReLU())))
            for _ in range(blocks)
        )
        self.backcasts = nn.ModuleList(nn.Linear(d_model, spec.lookback) for _ in range(blocks - 1))
        self.forecasts = nn.ModuleList(nn.Linear(d_model, spec.horizon) for _ in range(blocks))

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        residual, forecast = x.mT, x.mT[..., -1:]
        for block, ahead, back in zip(self.blocks, self.forecasts, [*self.backcasts, None], strict=True):
            hidden = block(residual)
            forecast = forecast + ahead(hidden)
            if back:
                residual = residual - back(hidden)
        return forecast.mT


MODELS = {model.__name__.lower(): model for model in (DLinear, PatchTST, ITransformer, TimeMixer, TimeXer, NBeats)}
