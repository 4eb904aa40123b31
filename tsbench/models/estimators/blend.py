"""A weighted mean of straight lines and of several krigings, with weights for each channel and depth in a gap.

Wherever the mean is behind straight lines on validation, or ahead by no more than luck, those are used alone.
"""

import logging
from collections.abc import Callable

import torch
from torch import Tensor, nn

from tsbench.errors import UserError
from tsbench.models.base import Estimator
from tsbench.models.estimators.kriging import Kriging
from tsbench.models.filling.trials import trials
from tsbench.models.layers.gaps import distance_to_observed, interpolate
from tsbench.progress import with_progress
from tsbench.samples.masked_windows import MaskedWindows
from tsbench.spec import Fitting, Inputs, Spec, batch_size_for

log = logging.getLogger(__name__)
DEPTHS = (1, 3, 8, 2**30)  # steps to the nearest value that a class of cells goes up to; in the last there is none
ROWS_PER_GAP = (2.0, 5.0, 12.0, 24.0, 24.0)  # for each class: how many rows give one independent error
LUCK = 1.0  # the square of the gain that luck gives on one gap
TRIAL_CELLS = 1_000_000
POOLING = 1.0  # how much all channels' errors count towards one channel's weights, beside its own
CAUTIOUS_ROWS = 10  # the fewer validation rows beside these, the more even the weights
SWEEPS = 100


class Blend(Estimator):
    targets = ("window",)
    weights: Tensor  # [candidates, depths, channels]

    def __init__(self, spec: Spec, members: dict[str, Callable[[Spec], Kriging]]) -> None:
        super().__init__(spec)
        self.require_hidden_targets(True)
        self.fillers = {name: make(spec) for name, make in members.items()}
        if not all(isinstance(member, Kriging) for member in self.fillers.values()):
            raise UserError("model.members must each be a Kriging.")
        self.members = nn.ModuleDict(self.fillers)
        self.any_length = all(member.any_length for member in self.fillers.values())
        self.register_buffer("weights", torch.zeros(1 + 2 * len(members), len(DEPTHS) + 1, spec.channels))

    def _candidates(self, values: Tensor, observed: Tensor) -> Tensor:
        """[candidates, B, L, C] the lines, each member's fills, and those again within the window's range."""
        lines = interpolate(values, observed)
        fills = [member.improve(lines, observed) for member in self.fillers.values()]
        low, high = lines.amin(1, keepdim=True), lines.amax(1, keepdim=True)
        return torch.stack([lines, *fills, *(fill.clamp(low, high) for fill in fills)])

    def _classes(self, observed: Tensor) -> Tensor:
        """[B, L, C] each cell's place among the depths by channels."""
        distance, channels = distance_to_observed(observed), self.spec.channels
        depth = sum((distance > limit).long() for limit in DEPTHS)
        return depth * channels + torch.arange(channels, device=observed.device)

    def fit(self, data: Fitting) -> None:
        for member in self.fillers.values():
            member.fit(data)
        count = len(self.weights)
        products = torch.zeros(self.weights[0].numel(), count, count, dtype=torch.double)
        tried = trials(data.val, self.spec, TRIAL_CELLS, most_windows=1000)
        parts = tried.split([len(rows) for rows in tried.rows.split(batch_size_for(self.spec))])
        for inputs, target, mask, _ in with_progress(parts, len(parts), "Weights"):
            misses = (self._candidates(inputs.values, inputs.observed) - target)[:, mask].T.double()
            for candidate in range(count):
                products[:, candidate].index_add_(
                    0, self._classes(inputs.observed)[mask], misses * misses[:, [candidate]]
                )
        assert isinstance(data.val, MaskedWindows)
        rows = data.val.distinct_rows
        self.weights.copy_(_weights(products.unflatten(0, (-1, self.spec.channels)), rows).permute(2, 0, 1))
        shares = self.weights[:, :-1].mean((1, 2))
        votes = zip(["lines", *self.fillers], [shares[0], *shares[1:].view(2, -1).sum(0)], strict=True)
        log.info("Mean weights by validation: %s.", ", ".join(f"{name} {share:.0%}" for name, share in votes))

    def refit(self, data: Fitting) -> None:
        for member in self.fillers.values():
            member.refit(data)

    def forward(self, inputs: Inputs) -> Tensor:
        classes, filled = self._classes(inputs.observed), torch.zeros_like(inputs.values)
        for weights, fills in zip(self.weights, self._candidates(inputs.values, inputs.observed), strict=True):
            filled.addcmul_(weights.flatten()[classes], fills)
        return filled


def _weights(products: Tensor, rows: int) -> Tensor:
    """[depths, channels, candidates] from the sums of products of the candidates' errors. The first is the lines."""
    size = products.diagonal(dim1=2, dim2=3).mean(2)[..., None, None]
    own = products / size.clamp(min=1e-12)
    caution = 0.01 + CAUTIOUS_ROWS / rows
    pooled = own + POOLING * own.mean(1, keepdim=True)
    weights = _least_squares_mean(pooled + torch.diag_embed(caution * pooled.diagonal(dim1=2, dim2=3) + 1e-9))
    error = torch.einsum("dci,dcij,dcj->dc", weights, products, weights)
    gain = 1 - (error + 1e-12) / (products[..., 0, 0] + 1e-12)
    gaps = rows / torch.tensor(ROWS_PER_GAP)[:, None]
    trust = torch.maximum(_trust(gain, gaps), _trust(gain.mean(1, keepdim=True), gaps * gain.shape[1]))
    lines = torch.eye(weights.shape[2], dtype=weights.dtype)[0]
    return torch.lerp(lines, weights, (trust * (gain > 0))[..., None])


def _trust(gain: Tensor, gaps: Tensor) -> Tensor:
    """The share to keep of a departure from lines, by James and Stein's rule: none if luck would gain as much."""
    log_ratio = -torch.log1p(-gain.clamp(1e-6, 1 - 1e-6))
    return (1 - LUCK / (gaps * log_ratio.square())).clamp(min=0)


def _least_squares_mean(products: Tensor) -> Tensor:
    """The weights, none negative and 1 in sum, with the least w'Pw. They are proportional to the non-negative v with
    the least v'Pv - 2 sum(v), which coordinate descent finds for all matrices at once."""
    count = products.shape[-1]
    weights = products.new_zeros(products.shape[:-1])
    for index in list(range(count)) * SWEEPS:
        step = (1 - (products[..., index, :] * weights).sum(-1)) / products[..., index, index]
        weights[..., index] = (weights[..., index] + step).clamp(min=0)
    return weights / weights.sum(-1, keepdim=True)
