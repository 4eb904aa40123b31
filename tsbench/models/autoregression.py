"""Teacher forcing to train and a cached rollout to predict, for any backbone that has a decoder."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.models.base import EncoderDecoder
from tsbench.models.heads.base import Head, Output, stratified_uniform
from tsbench.models.predictor import Network
from tsbench.spec import Batch, Inputs, Prediction, Spec


class ValueFeedback(nn.Module):
    """Embeds values with one more input, which is 1 in the start token and otherwise 0."""

    def __init__(self, spec: Spec, width: int) -> None:
        super().__init__()
        self.embedding = nn.Linear(spec.outputs + 1, width)
        nn.init.xavier_uniform_(self.embedding.weight)

    def start(self) -> Tensor:
        return self.embedding.weight[:, -1] + self.embedding.bias

    def forward(self, values: Tensor, flag: Tensor | None = None) -> Tensor:
        return self.embedding(F.pad(values, (0, 1)) if flag is None else torch.cat([values, flag], -1))


class TokenFeedback(nn.Module):
    """Looks codebook indices up, in one table for each predicted vector. The last index is the start."""

    def __init__(self, spec: Spec, width: int, vocabulary: int) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.embedding = nn.Embedding(spec.groups * vocabulary + 1, width)
        nn.init.xavier_uniform_(self.embedding.weight)

    def start(self) -> Tensor:
        return self.embedding.weight[-1]

    def forward(self, tokens: Tensor, flag: Tensor | None = None) -> Tensor:
        tables = torch.arange(tokens.shape[-1], device=tokens.device) * self.vocabulary
        return self.embedding(tokens + tables).sum(-2)


class Autoregressive(Network):
    backbone: EncoderDecoder

    def __init__(self, backbone: EncoderDecoder, head: Head) -> None:
        super().__init__(backbone, head)
        spec, width = self.spec, backbone.width
        self.feedback = TokenFeedback(spec, width, head.vocabulary) if head.vocabulary else ValueFeedback(spec, width)
        flagged = backbone.predicts_start_flag and head.stepwise and not head.vocabulary
        self.flag = nn.Linear(width, 1) if flagged else None

    def _start(self, batch_size: int, steps: int = 1) -> Tensor:
        return self.feedback.start().expand(batch_size, steps, -1)

    def _parameters_of(self, decoded: Tensor) -> Tensor:
        return self.readout.linear(decoded).unflatten(-1, (self.spec.groups, -1)).float()

    def output(self, inputs: Inputs) -> Output:
        """All steps at once from start tokens alone, for heads that predict whole futures."""
        encoded, loc, scale = self.encode(inputs)
        starts = self._start(len(encoded), self.spec.horizon)
        decoded = self.backbone.decode(starts, self.backbone.remember(encoded), None, 0)
        return Output(self._parameters_of(decoded), loc, scale, zero=inputs.zero)

    def loss(self, batch: Batch) -> Tensor:
        if not self.head.stepwise:
            return super().loss(batch)
        encoded, loc, scale = self.encode(batch.inputs)
        truth = ((batch.target - loc) / scale * batch.mask).unflatten(-1, (self.spec.groups, -1))
        earlier = self.feedback(self.head.feedback(truth)[:, :-1])
        embedded = torch.cat([self._start(len(encoded)), earlier], 1)
        decoded = self.backbone.decode(embedded, self.backbone.remember(encoded), None, 0)
        output = Output(self._parameters_of(decoded), loc, scale, zero=batch.inputs.zero)
        loss = self.head.loss(output, batch.target, batch.mask)
        return loss + self.flag(decoded).abs().mean() if self.flag else loss

    def predict(self, inputs: Inputs, draws: int = 0, windows: Tensor | None = None) -> Prediction:
        if not self.head.stepwise:
            return super().predict(inputs, draws, windows)
        encoded, loc, scale = self.encode(inputs)
        memory = self.backbone.remember(encoded)

        def future(uniform: Tensor | None) -> Tensor:
            return self._rollout(memory, len(encoded), uniform).flatten(-2) * scale + loc

        if self.head.feeds_samples:
            point = future(stratified_uniform(20, self.spec, windows)[0].to(loc.device))
        else:
            point = future(None)
        if not (draws and self.head.probabilistic):
            return Prediction(point)
        uniform = stratified_uniform(draws, self.spec, windows).to(loc.device)
        return Prediction(point, torch.stack([future(draw) for draw in uniform], 1))

    def predict_with_loss(self, batch: Batch, draws: int) -> tuple[Prediction, Tensor]:
        return self.predict(batch.inputs, draws, batch.rows), self.loss(batch)

    def _rollout(self, memory: Any, batch_size: int, uniform: Tensor | None) -> Tensor:
        """[B, H, G, dim], feeding back the point value, or the sample that `uniform` [B, H, G, dim] selects."""
        cache: dict[Any, Tensor] = {}
        embedded, steps = self._start(batch_size), []
        for step in range(self.spec.horizon):
            decoded = self.backbone.decode(embedded, memory, cache, step)
            parameters = self._parameters_of(decoded)
            if uniform is None:
                steps.append(self.head.point(parameters))
            else:
                steps.append(self.head.sample(parameters, uniform[None, :, step : step + 1])[0])
            embedded = self.feedback(self.head.feedback(steps[-1]), self.flag(decoded) if self.flag else None)
        return torch.cat(steps, 1)
