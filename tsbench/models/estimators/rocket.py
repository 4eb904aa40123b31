"""Random dilated convolutions, pooled, into a ridge classifier.

The kernels and their thresholds are MiniRocket's (Dempster et al., KDD 2021). As in MultiRocket (Tan et al.
2022), they also run over first differences, and the mean excess over a threshold joins the share above it.
"""

from itertools import combinations

import torch
from pydantic import PositiveInt
from torch import Tensor

from tsbench.models.estimators.feature_ridge import FeatureRidge
from tsbench.models.layers.dilated import Signals, dilations, response_quantiles, some_channels, total
from tsbench.spec import Spec

TAPS, KERNELS, MAX_DILATIONS = 9, 84, 16
GOLDEN_RATIO = (1 + 5**0.5) / 2


class Rocket(FeatureRidge):
    kernels: Tensor
    thresholds: Tensor

    def __init__(self, spec: Spec, features: PositiveInt = 20_000, smooth: bool = False) -> None:
        """With `smooth`, a tap reads the mean of the steps around it and not one step."""
        spacings = dilations(spec.lookback, TAPS, MAX_DILATIONS)
        views = 2 * len(spacings)
        levels = max(1, round(features / (2 * KERNELS * views)))
        super().__init__(spec, features=2 * views * levels * KERNELS, responses=KERNELS)
        self.dilations, self.smooth = spacings, smooth
        self.register_buffer("kernels", torch.zeros(views, KERNELS, spec.channels, TAPS))
        self.register_buffer("thresholds", torch.zeros(views, levels, KERNELS, 1))

    def _windows(self, signals: Signals, view: int) -> Signals:
        """The views are the values at each dilation, and then their changes."""
        differenced, index = divmod(view, len(self.dilations))
        source = signals.differenced if differenced else signals
        return source.centred_windows(TAPS, self.dilations[index], self.smooth)

    def draw(self, examples: Signals) -> None:
        """Kernels are three taps of 2 among six of -1, summed over a few channels. Thresholds are evenly spread
        quantiles of a kernel's response to some example."""
        views, levels = self.thresholds.shape[:2]
        shapes = torch.full((KERNELS, TAPS), -1.0).scatter(1, torch.tensor(list(combinations(range(TAPS), 3))), 2.0)
        self.kernels.copy_(some_channels((views, KERNELS), self.spec.channels)[..., None] * shapes[:, None])

        shares = (torch.arange(1, self.thresholds.numel() + 1).double() * GOLDEN_RATIO % 1).float()
        shares = shares.view(views, KERNELS, levels).mT.to(self.thresholds.device)
        for view in range(views):
            windows = self._windows(examples.random(), view)
            self.thresholds[view, ..., 0] = response_quantiles(self.kernels[view].flatten(1), windows, shares[view])

    def features(self, signals: Signals) -> Tensor:
        views, levels = self.thresholds.shape[:2]
        cases, padded = len(signals.real), not signals.real.all()
        sums, counts = signals.real.new_empty(2, views, levels, KERNELS, cases)
        steps = signals.real.new_empty(views, 1, 1, cases)
        for view in range(views):
            windows = self._windows(signals, view)
            responses = windows.responses(self.kernels[view].flatten(1))
            if padded:
                responses += torch.where(windows.real.flatten() > 0, 0, -torch.inf)
            for level, threshold in enumerate(self.thresholds[view]):
                excess = responses.sub_(threshold) if level == levels - 1 else responses - threshold
                excess = excess.relu_().view(KERNELS, cases, -1)
                sums[view, level] = total(excess)
                counts[view, level] = total(excess.sign_())
            steps[view] = windows.steps()
        return torch.stack([counts / steps, sums / counts.clamp(min=1)], 2).flatten(0, 3).T
