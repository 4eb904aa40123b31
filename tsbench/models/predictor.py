"""A model joined to a head: the only thing that the trainer and the tasks see."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from tsbench.history import Archive
from tsbench.models.base import Anchored, Backbone, Estimator, Forecaster, Model, Reading
from tsbench.models.heads.base import Head, Output, stratified_uniform
from tsbench.models.heads.gaussian import GaussianHead
from tsbench.models.layers.covariates import CovariateEffect
from tsbench.models.layers.least_scale import least_scale
from tsbench.models.layers.normalise import standardise
from tsbench.models.layers.readout import Readout
from tsbench.spec import Batch, Fitting, Inputs, Prediction, batch_size_for

TARGETS_SHOWN_TO_HEAD = 200_000
REMEMBERED_CELLS = 2**24


class Predictor(nn.Module, ABC):
    zero: Tensor
    one: Tensor

    def __init__(self, head: Head) -> None:
        super().__init__()
        self.head = head
        self.spec = head.spec
        self.register_buffer("zero", torch.zeros(1, 1, self.spec.outputs), persistent=False)
        self.register_buffer("one", torch.ones(1, 1, self.spec.outputs), persistent=False)

    @abstractmethod
    def fit(self, data: Fitting, again: bool = False) -> None:
        """Everything that is learned before, or instead of, gradient steps. `again` keeps what validation chose."""

    @abstractmethod
    def output(self, inputs: Inputs) -> Output: ...

    @property
    @abstractmethod
    def model(self) -> Model: ...

    @property
    def reads(self) -> set[Reading]:
        return set(self.model.reads)

    def forward(self, batch: Batch) -> Tensor:
        """The training loss."""
        loss = self.loss(batch)
        auxiliary = self.model.auxiliary_loss()
        return loss if auxiliary is None else loss + auxiliary

    def loss(self, batch: Batch) -> Tensor:
        return self.head.loss(self.output(batch.inputs), batch.target, batch.mask)

    def predict(self, inputs: Inputs, draws: int = 0, windows: Tensor | None = None) -> Prediction:
        """The numbers of the `windows` seed their samples."""
        return self._read(self.output(inputs), draws, windows)

    def predict_with_loss(self, batch: Batch, draws: int) -> tuple[Prediction, Tensor]:
        output = self.output(batch.inputs)
        return self._read(output, draws, batch.rows), self.head.loss(output, batch.target, batch.mask)

    def _read(self, output: Output, draws: int, windows: Tensor | None) -> Prediction:
        point = output.restore(self.head.point(output.parameters))
        if not (draws and self.head.probabilistic):
            return Prediction(point)
        # A path joins the draws of its cells. Other samples are read cell by cell, so their order cannot matter.
        uniform = stratified_uniform(draws, self.spec, windows if self.spec.joint else None).to(point.device)
        return Prediction(point, output.restore(self.head.sample(output.parameters, uniform)).transpose(0, 1))


class Network(Predictor):
    """The effect of covariates, instance normalisation, backbone, readout, head."""

    least_scale: Tensor

    def __init__(self, backbone: Backbone, head: Head) -> None:
        super().__init__(head)
        self.backbone = backbone
        self.readout = Readout(backbone, head.size)
        covariates = self.spec.known or self.spec.static
        self.effect = CovariateEffect(self.spec) if covariates and "known" not in backbone.reads else None
        self.register_buffer("least_scale", torch.zeros(()))

    @property
    def model(self) -> Model:
        return self.backbone

    @property
    def reads(self) -> set[Reading]:
        return super().reads | {"known", "static"}

    def fit(self, data: Fitting, again: bool = False) -> None:
        if again:
            self.backbone.refit(data)
        else:
            self.backbone.fit(data)
        if self.effect:
            self.effect.fit(data.train, None if again else data.val)
        self.least_scale.zero_()  # a refit starts with the earlier one, which `encode` would apply
        self.least_scale.fill_(least_scale(self.encode, data, self.spec))
        self.head.fit(self._standardised_targets(data))

    def _standardised_targets(self, data: Fitting) -> Iterator[Tensor]:
        windows = 1 + TARGETS_SHOWN_TO_HEAD // (self.spec.horizon * self.spec.groups)
        for batch in data.train.batches(batch_size_for(self.spec), windows):
            _, loc, scale = self.encode(batch.inputs)
            vectors = ((batch.target - loc) / scale).unflatten(-1, (self.spec.groups, -1))
            yield vectors[self.head.whole_vectors(batch.mask)]

    def encode(self, inputs: Inputs) -> Anchored:
        """The backbone's features, with the location and scale that put its outputs in the target's terms."""
        if self.effect:
            inputs, future_effect = self.effect(inputs)
        features, loc, scale = self._encode(inputs)
        if scale is not self.one:
            scale = scale.clamp(min=self.least_scale)
        return Anchored(features, loc + future_effect if self.effect else loc, scale)

    def _encode(self, inputs: Inputs) -> Anchored:
        targeted = slice(-self.spec.outputs, None)
        loc, scale = self.zero, self.one
        if self.backbone.normalise:
            values, loc, scale = standardise(inputs.values, inputs.observed)
            inputs, loc, scale = inputs._replace(values=values), loc[..., targeted], scale[..., targeted]
        features = self.backbone(inputs)
        if not isinstance(features, Anchored):  # an anchor takes the place of the task's prior
            return Anchored(features, loc if inputs.prior is None else loc + inputs.prior, scale)
        if self.spec.target == "label":
            return Anchored(features.features, loc, scale)
        loc = loc + scale * features.loc[..., targeted]
        return Anchored(features.features, loc, scale * features.scale[..., targeted])

    def output(self, inputs: Inputs) -> Output:
        features, loc, scale = self.encode(inputs)
        parameters = self.readout(features, inputs.observed).float()
        if self.backbone.trust < 1 and not self.training:  # moving the frame keeps a distribution's spread
            loc = loc - (1 - self.backbone.trust) * scale * self.head.point(parameters).flatten(-2)
        return Output(parameters, loc.float(), scale.float(), loc is not self.zero, inputs.zero)


class Fitted(Predictor):
    """An estimator's values. Under the Gaussian head their spread is that of its validation errors."""

    sigma: Tensor

    def __init__(self, estimator: Estimator, head: Head) -> None:
        super().__init__(head)
        self.estimator = estimator
        # Forecasts from a whole history are costly, and the same held-out windows are asked for several times.
        self._remembered: dict[tuple[Archive, bytes], Tensor] = {}
        self.remembers = False  # a loaded model is asked once, and must not keep its callers' data
        if isinstance(head, GaussianHead):
            self.register_buffer("sigma", torch.ones(self.spec.horizon, self.spec.outputs))

    @property
    def model(self) -> Model:
        return self.estimator

    def fit(self, data: Fitting, again: bool = False) -> None:
        self._remembered.clear()
        self.remembers = not again
        if again:
            self.estimator.refit(data)
            return  # validation errors are no longer out of sample, so the spread stays
        self.estimator.fit(data)
        if isinstance(self.head, GaussianHead):
            squares, counts = torch.zeros_like(self.sigma), torch.zeros_like(self.sigma)
            for batch in data.val.batches(batch_size_for(self.spec)):
                squares += ((self._values(batch.inputs) - batch.target) * batch.mask).square().sum(0)
                counts += batch.mask.sum(0)
            # One pooled pseudo-observation gives a spread to cells that were never scored.
            self.sigma = ((squares + squares.sum() / counts.sum()) / (counts + 1)).sqrt()

    def _values(self, inputs: Inputs) -> Tensor:
        if not isinstance(self.estimator, Forecaster) or inputs.history is None:
            return self._estimate(inputs)
        key = inputs.history.archive, inputs.history.origins.cpu().numpy().tobytes()
        if key in self._remembered:
            return self._remembered[key]
        values = self._estimate(inputs)
        if self.remembers and (len(self._remembered) + 1) * values.numel() <= REMEMBERED_CELLS:
            self._remembered[key] = values
        return values

    def _estimate(self, inputs: Inputs) -> Tensor:
        with torch.autocast(inputs.values.device.type, enabled=False):  # closed forms need full precision
            return self.estimator(inputs)[..., -(self.spec.classes or self.spec.outputs) :]

    def output(self, inputs: Inputs) -> Output:
        parameters = self._values(inputs).unflatten(-1, (self.spec.groups, -1))
        if isinstance(self.head, GaussianHead):
            parameters = self.head.parameters_for(parameters, self.sigma.view_as(parameters[0]))
        return Output(parameters, self.zero, self.one, False, inputs.zero)
