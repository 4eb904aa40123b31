"""Kriging: the mean of a Gaussian over steps by channels, given the observed cells.

The covariance of `span` steps comes from the training rows. Many channels are split into groups of correlated ones.
"""

from functools import cache
from typing import Annotated, NamedTuple

import torch
from pydantic import Field, PositiveInt
from torch import Tensor
from torch.nn import functional as F

from tsbench.models.base import Estimator
from tsbench.models.filling.markov import Markov
from tsbench.models.filling.trials import trials
from tsbench.models.layers.gaps import interpolate
from tsbench.progress import with_progress
from tsbench.spec import Fitting, Inputs, Samples, Spec, batch_size_for

STRETCHES = 40_000  # of `span` rows, evenly spread, that the covariance is taken from
CLUSTERED = 2000  # channels that are sorted by likeness at once
JUDGED_CHANNELS, TRIAL_CELLS = 64, 100_000
NUMBERS_AT_ONCE = 2**22
CHOICES = {"walk": (0.003, 0.03, 0.3, 3.0, 30.0), "apart": (0.0, 0.03, 0.3, 1.0), "level": (0.0, 10.0)}


class Prior(NamedTuple):
    """How far the covariance of the training rows is trusted. Validation chooses."""

    walk: float = 0.03  # how much of a random walk each channel gains, which pulls fills towards straight lines
    apart: float = 0.0  # the share of the covariance between channels that is left out
    level: float = 0.0  # the variance of a level of each channel's own, which frees fills from the training level


NUMBERS = 2**23  # in the precision of all groups; where channels are many, groups are smaller


class Kriging(Estimator):
    targets = ("window",)
    order: Tensor
    precision: Tensor
    prior: Tensor

    def __init__(self, spec: Spec, span: Annotated[int, Field(ge=2)] | None = None, cells: PositiveInt = 1100) -> None:
        """A step depends on the `span` - 1 before it, or on half a window if that is less; with None, on the whole
        window. A group has up to `cells` in a span."""
        super().__init__(spec)
        self.require_hidden_targets(True)
        if span is None:
            span, size = spec.lookback, cells // spec.lookback
        else:
            span = min(span, max(2, (spec.lookback + 1) // 2))
            size = min(cells // span, NUMBERS // (spec.channels * (2 * span) ** 2))
        self.groups = -(-spec.channels // max(1, size))
        self.markov = Markov(-(-spec.channels // self.groups), span, min(spec.lookback, 2 * span - 1))
        self.any_length = self.markov.steps == 2 * span - 1
        side = self.markov.size * self.markov.steps
        self.register_buffer("order", torch.arange(spec.channels))
        self.register_buffer("precision", torch.zeros(self.groups, side, side))
        self.register_buffer("prior", torch.tensor(Prior()))

    def _grouped(self, x: Tensor) -> Tensor:
        """[B, L, C] -> [groups, B, cells] on the CPU"""
        padded = F.pad(x.cpu()[..., self.order.cpu()], (0, self.groups * self.markov.size - self.spec.channels))
        return padded.unflatten(2, (self.groups, -1)).permute(2, 0, 1, 3).flatten(2).contiguous()

    def fit(self, data: Fitting) -> None:
        if 1 < self.markov.size < self.spec.channels:
            self.order.copy_(_similar_channels_together(data.train, self.spec))
        covariance = self._covariance(data.train)
        self.prior.copy_(torch.tensor(self._best_prior(covariance, data.val)))
        self._set_precision(covariance)

    def refit(self, data: Fitting) -> None:
        self._set_precision(self._covariance(data.train))

    def _covariance(self, train: Samples) -> Tensor:
        """[groups, span × size, span × size]. A stretch counts for less the more gaps it has, which are interpolated,
        and the wilder it is, or a few spikes would decide."""
        size, span, _ = self.markov
        in_window = self.spec.lookback - span + 1
        windows = min(STRETCHES // in_window, 3 * len(train) // in_window) + 8
        at_once = max(1, NUMBERS_AT_ONCE // (in_window * span * self.spec.channels))
        products = torch.zeros(self.groups, span * size, span * size, dtype=torch.double)
        total = torch.zeros(self.groups, 1, 1, dtype=torch.double)
        batches = with_progress(train.batches(at_once, windows), -(-min(windows, len(train)) // at_once), "Covariance")
        for inputs, target, mask, _ in batches:
            known = inputs.observed | mask
            gaps = self._grouped(~known).unflatten(2, (-1, size)).sum(3).unfold(2, span, 1).sum(3)
            weight = 1 / (1 + gaps.flatten(1)[..., None].double())
            stretches = self._grouped(interpolate(target, known)).double().unfold(2, span * size, size)
            stretches = stretches.flatten(1, 2)
            unrest = (stretches[..., size:] - stretches[..., :-size]).square_().mean(2, keepdim=True)
            usual = unrest.median(1, keepdim=True).values.clamp(min=0.01 * unrest.mean(1, keepdim=True) + 1e-9)
            weight /= (1 + unrest / usual).sqrt()
            stretches = stretches * weight
            products.baddbmm_(stretches.mT, stretches)
            total += weight.square().sum(1, keepdim=True)
        return products.div_(total)

    def _with_prior(self, covariance: Tensor, prior: Prior) -> Tensor:
        size, span, _ = self.markov
        own = covariance.view(-1, span, size, span, size).diagonal(dim1=2, dim2=4)  # [groups, span, span, size]
        change = (own[:, 0, 0] + own[:, 1, 1] - 2 * own[:, 0, 1])[:, None, None].clamp(min=1e-6)
        steps = torch.arange(span)
        wandering = (span - (steps[:, None] - steps).abs()) / 2
        added = prior.apart * own + prior.walk * change * wandering[..., None] + prior.level
        return (1 - prior.apart) * covariance + torch.diag_embed(added, dim1=2, dim2=4).reshape(covariance.shape)

    def _best_prior(self, covariance: Tensor, val: Samples) -> Prior:
        some = slice(None, None, -(-self.spec.channels // JUDGED_CHANNELS))
        inputs, target, mask, _ = trials(val, self.spec, TRIAL_CELLS, most_windows=150)
        cells = (interpolate(inputs.values, inputs.observed), ~inputs.observed, target, mask)
        guess, hidden, truth, scored = (self._grouped(x)[some].contiguous() for x in cells)

        @cache
        def error(prior: Prior) -> float:
            precision = self.markov.precision(self._with_prior(covariance[some], prior))
            misses = ((self.markov.condition(precision, guess, hidden) - truth) * scored).square().sum((0, 2))
            return float(misses.sqrt().sum())  # or the longest gaps would decide alone

        best = Prior()
        for name in ("level", "apart", "walk"):
            best = min((best._replace(**{name: value}) for value in CHOICES[name]), key=error)
        return best

    def _set_precision(self, covariance: Tensor) -> None:
        at_once = max(1, NUMBERS_AT_ONCE // self.precision[0].numel())
        parts = list(zip(self.precision.split(at_once), covariance.split(at_once), strict=True))
        for precision, part in with_progress(parts, len(parts), "Precision"):
            precision.copy_(self.markov.precision(self._with_prior(part, Prior(*self.prior.tolist()))))

    def forward(self, inputs: Inputs) -> Tensor:
        return self.improve(interpolate(inputs.values, inputs.observed), inputs.observed)

    def improve(self, guess: Tensor, observed: Tensor) -> Tensor:
        """The answer does not depend on the guess for the hidden cells, but a close one keeps rounding small."""
        with torch.autocast("cpu", enabled=False):
            values = self.markov.condition(self.precision.cpu(), self._grouped(guess), self._grouped(~observed))
        windows = values.unflatten(2, (guess.shape[1], -1)).permute(1, 2, 0, 3).flatten(2)
        return windows.to(guess.device)[..., self.order.argsort()]


def _similar_channels_together(train: Samples, spec: Spec) -> Tensor:
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    batches = train.batches(batch_size_for(spec), 1 + 2000 // spec.lookback)
    changes = torch.cat([interpolate(x, inputs.observed | mask).diff(dim=1).cpu() for inputs, x, mask, _ in batches])
    order = []
    for channels in torch.arange(spec.channels).tensor_split(-(-spec.channels // CLUSTERED)):
        distance = 1 - changes.flatten(0, 1)[:, channels].T.corrcoef().nan_to_num(0).abs()
        tree = hierarchy.linkage(squareform(distance.clamp(min=0).numpy(), checks=False), "average")
        order.append(channels[hierarchy.leaves_list(tree)])
    return torch.cat(order)
