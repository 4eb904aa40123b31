"""How often each word occurs in a case. A word is the signs of a dilated window's strongest Fourier coefficients.

After WEASEL 2.0 (Schäfer and Leser 2023).
"""

from typing import NamedTuple

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor

from tsbench.models.estimators.feature_ridge import FeatureRidge
from tsbench.models.layers.dilated import Signals
from tsbench.spec import Spec

LETTERS, FEWEST_TAPS, MOST_TAPS = 8, 4, 32
STEPS_PER_VIEW = 3  # short cases have few different windows
FLAT = 1e-6


class View(NamedTuple):
    differenced: bool
    taps: int
    dilation: int


def _views(steps: int, count: int) -> list[View]:
    """The same for every seed, as they are not saved."""
    random, views = np.random.RandomState(0), []
    for index in range(count):
        taps = min(steps, random.randint(FEWEST_TAPS, max(FEWEST_TAPS, min(MOST_TAPS, steps // 2)) + 1))
        widest = max(1, (steps - 1) / max(1, taps - 1))
        views.append(View(index % 2 == 1, taps, int(widest ** random.rand())))
    return views


class Words(FeatureRidge):
    damping = 10.0
    channels: Tensor
    kernels: Tensor
    thresholds: Tensor

    def __init__(self, spec: Spec, views: PositiveInt = 64) -> None:
        views = min(views, max(4, spec.lookback // STEPS_PER_VIEW))
        super().__init__(spec, features=views * 2**LETTERS, responses=LETTERS)
        self.views = _views(spec.lookback, views)
        self.register_buffer("channels", torch.zeros(views, 1, dtype=torch.long))
        self.register_buffer("kernels", torch.zeros(views, LETTERS, MOST_TAPS))
        self.register_buffer("thresholds", torch.zeros(views, LETTERS, 1))

    def _windows(self, signals: Signals, index: int) -> tuple[Tensor, Tensor, Tensor]:
        """Values [taps, B × T], their deviations [B × T], and which windows count [B, T]."""
        view = self.views[index]
        source = signals.differenced if view.differenced else signals
        channel = Signals(source.values[self.channels[index]], source.real)
        windows = channel.inner_windows(view.taps, view.dilation, smooth=False)
        values = windows.values.flatten(1)
        return values, (values - values.mean(0)).square_().mean(0).add_(FLAT).sqrt_(), windows.real

    def draw(self, examples: Signals) -> None:
        """Thresholds are medians in half of the views, and lie midway between the extremes in the others."""
        self.channels.random_(self.spec.channels)
        for index, view in enumerate(self.views):
            values, deviations, real = self._windows(examples.random(), index)
            waves = torch.view_as_real(torch.fft.rfft(torch.eye(view.taps))).flatten(1).T.to(values.device)
            responses = (waves @ values / deviations)[:, real.flatten() > 0]
            strongest = responses.var(1, correction=0).argsort(descending=True, stable=True)[: min(LETTERS, view.taps)]
            responses = responses[strongest]
            middle = responses.median(1).values if index % 4 < 2 else (responses.amin(1) + responses.amax(1)) / 2
            self.kernels[index, : len(strongest), : view.taps] = waves[strongest]
            self.thresholds[index, : len(strongest), 0] = middle + 1e-3  # never on a response

    def features(self, signals: Signals) -> Tensor:
        counts = signals.real.new_zeros(len(signals.real), len(self.views), 2**LETTERS)
        places = 2.0 ** torch.arange(LETTERS, device=counts.device)
        for index, view in enumerate(self.views):
            values, deviations, real = self._windows(signals, index)
            responses = self.kernels[index, :, : view.taps] @ values
            words = places @ responses.gt_(self.thresholds[index] * deviations)
            counts[:, index].scatter_add_(1, words.long().view_as(real), real / real.sum(1, keepdim=True))
        return counts.flatten(1).sqrt_()
