"""The published models computed the way their papers write them, by torch's stock operators.

They borrow a tsbench model's weights.
"""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.models.autoregression import Autoregressive
from tsbench.models.layers.attention import Attention
from tsbench.models.networks.timesnet import Inception, TimesBlock
from tsbench.models.predictor import Predictor
from tsbench.spec import Batch, Inputs


def _inception(layer: Inception, x: Tensor) -> Tensor:
    pairs = zip(layer.kernels, layer.biases, strict=True)
    results = [
        F.conv2d(x, kernel.permute(3, 2, 0, 1).contiguous(), bias, padding=len(kernel) // 2) for kernel, bias in pairs
    ]
    return torch.stack(results, -1).mean(-1)


class LiteralBlock(nn.Module):
    """Six convolutions, twice, for each of the k periods of the batch."""

    def __init__(self, block: TimesBlock, frequencies: Tensor | None = None) -> None:
        super().__init__()
        self.block, self.frequencies = block, frequencies

    def forward(self, time_first: Tensor) -> Tensor:
        x = time_first.transpose(0, 1)
        batch, length, width = x.shape
        amplitude = torch.fft.rfft(x, dim=1).abs().mean(-1)
        strongest = amplitude.mean(0)[1:].topk(min(self.block.top_k, length // 2)).indices + 1
        strongest = strongest if self.frequencies is None else self.frequencies
        results = []
        for period in (length // strongest).tolist():
            grid = F.pad(x, (0, 0, 0, -length % period)).reshape(batch, -1, period, width).permute(0, 3, 1, 2)
            grid = _inception(self.block.reduce, F.gelu(_inception(self.block.expand, grid.contiguous())))
            results.append(grid.permute(0, 2, 3, 1).reshape(batch, -1, width)[:, :length])
        mixed = (torch.stack(results, -1) * amplitude[:, strongest].softmax(1)[:, None, None]).sum(-1)
        return (mixed + x).transpose(0, 1)


def literal_timesnet(model: Predictor, frequencies: Tensor | None = None) -> Predictor:
    literal = copy.deepcopy(model)
    literal.backbone.blocks = nn.ModuleList(LiteralBlock(block, frequencies) for block in literal.backbone.blocks)
    return literal


def _linear(layer: nn.Linear, x: Tensor) -> Tensor:
    return F.linear(x, layer.weight, layer.bias)


class LiteralTransformer(nn.Module):
    """Explicit attention, a hand-written norm, torch's dropout, and a rollout that starts over at each step."""

    def __init__(self, model: Autoregressive) -> None:
        super().__init__()
        self.model, self.backbone = model, model.backbone

    def _drop(self, x: Tensor) -> Tensor:
        return F.dropout(x, self.backbone.dropout.rate, self.training)

    @staticmethod
    def _norm(norm: nn.LayerNorm, x: Tensor) -> Tensor:
        gain = norm.weight * (x.shape[-1] / (x.shape[-1] - 1)) ** 0.5
        return gain * (x - x.mean(-1, keepdim=True)) / (x.std(-1, keepdim=True) + 1e-6) + norm.bias

    def _attend(self, attention: Attention, x: Tensor, source: Tensor, causal: bool = False) -> Tensor:
        parts = _linear(attention.query, x), _linear(attention.key, source), _linear(attention.value, source)
        query, key, value = (part.view(len(x), part.shape[1], attention.heads, -1).transpose(1, 2) for part in parts)
        scores = query @ key.mT / query.shape[-1] ** 0.5
        if causal:
            scores = scores.masked_fill(torch.ones_like(scores[0, 0]).tril() == 0, -1e9)
        mixed = self._drop(scores.softmax(-1)) @ value
        return self._drop(_linear(attention.out, mixed.transpose(1, 2).contiguous().view_as(x)))

    def _layer(self, layer: nn.Module, x: Tensor, memory: Tensor | None) -> Tensor:
        normed = self._norm(layer.attention_norm, x)
        x = x + self._attend(layer.attention, normed, normed, causal=memory is not None)
        if memory is not None:
            x = x + self._attend(layer.cross, self._norm(layer.cross_norm, x), memory)
        first, _, _, second = layer.feed_forward
        hidden = _linear(first, self._norm(layer.feed_forward_norm, x)).relu()
        return x + self._drop(_linear(second, self._drop(hidden)))

    def _decode(self, inputs: Inputs, embedded: Tensor) -> Tensor:
        backbone = self.backbone
        x = self._drop(backbone.encoder_position(backbone.embedding(inputs.values) * backbone.width**0.5))
        for layer in backbone.encoder[:-1]:
            x = self._layer(layer, x, None)
        memory = self._norm(backbone.encoder[-1], x)
        x = self._drop(backbone.decoder_position(embedded * backbone.width**0.5))
        for layer in backbone.decoder:
            x = self._layer(layer, x, memory)
        return self._norm(backbone.decoder_norm, x)

    def forward(self, batch: Batch) -> Tensor:
        """The notebook's teacher-forced loss."""
        start = self.model.feedback.start().expand(len(batch.target), 1, -1)
        decoded = self._decode(batch.inputs, torch.cat([start, self.model.feedback(batch.target[:, :-1])], 1))
        distance = (self.model.readout.linear(decoded) - batch.target).norm(dim=-1)
        return distance.mean() + self.model.flag(decoded).abs().mean()

    def rollout(self, inputs: Inputs, uniform: Tensor | None = None) -> Tensor:
        """[B, H, 2]: the single guess, or the sample that `uniform` [B, H, 1, 2] selects."""
        model, head = self.model, self.model.head
        embedded, steps = model.feedback.start().expand(len(inputs.values), 1, -1), []
        for step in range(model.spec.horizon):
            decoded = self._decode(inputs, embedded)[:, -1:]
            parameters = model.readout.linear(decoded)[:, :, None]
            steps.append(
                head.point(parameters) if uniform is None else head.sample(parameters, uniform[None, :, step, None])[0]
            )
            fed = model.feedback(head.feedback(steps[-1]), model.flag(decoded) if model.flag else None)
            embedded = torch.cat([embedded, fed], 1)
        return torch.cat(steps, 1).flatten(2)
