"""How closely, how often and where a case matches short shapes that are cut from training cases at random.

After the random dilated shapelet transform (Guillaume et al. 2022), with Euclidean distances, which are one product,
and smoothed windows.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor

from tsbench.models.estimators.feature_ridge import FeatureRidge
from tsbench.models.layers.dilated import DRAWN, Signals, dilations, response_quantiles, some_channels
from tsbench.spec import Spec

TAPS, MAX_DILATIONS = 11, 10
AS_THEY_ARE = 0.2  # the share of shapes that keep their level and size
FLAT = 1e-4  # a window with less variance is not blown up to look like a shape
FAR = 1e4  # added to the distances at padding


class Shapelets(FeatureRidge):
    kernels: Tensor
    thresholds: Tensor

    def __init__(self, spec: Spec, shapes: PositiveInt = 2000) -> None:
        taps = max(1, min(TAPS, spec.lookback // 2))
        spacings = dilations(int(0.9 * spec.lookback), taps, MAX_DILATIONS)
        views = [(dilation, True) for dilation in spacings]
        views += [(dilation, False) for dilation in spacings[:: round((1 - AS_THEY_ARE) / AS_THEY_ARE)]]
        each = DRAWN * max(1, round(shapes / (DRAWN * len(views))))
        super().__init__(spec, features=3 * len(views) * each, responses=each)
        self.taps, self.views = taps, views
        self.register_buffer("kernels", torch.zeros(len(views), each, spec.channels * (taps + 1) + 1))
        self.register_buffer("thresholds", torch.zeros(len(views), each))

    def _windows(self, signals: Signals, view: int) -> Signals:
        """Each window's values, each channel's sum of squares, and 1. Its product with a kernel is a distance."""
        dilation, standardised = self.views[view]
        windows = signals.inner_windows(self.taps, dilation, smooth=True)
        values = windows.values.unflatten(0, (-1, self.taps))
        if standardised:
            values = values - values.mean(1, keepdim=True)
            values *= (values.square().mean(1, keepdim=True) + FLAT).rsqrt()
        terms = [values.flatten(0, 1), values.square().sum(1), torch.ones_like(windows.real)[None]]
        return Signals(torch.cat(terms), windows.real)

    def draw(self, examples: Signals) -> None:
        """A shape counts as matched by the closest 5 to 10 % of some example's windows."""
        each, channels, device = self.kernels.shape[1], self.spec.channels, self.kernels.device
        for view in range(len(self.views)):
            windows = self._windows(examples.random(), view)
            places = torch.multinomial(windows.real.flatten(), each, replacement=True)
            shapes = windows.values.flatten(1)[: channels * self.taps, places].T.unflatten(1, (channels, -1))
            read = some_channels((each,), channels).to(device)
            shapes = (shapes * read[..., None]).flatten(1)
            self.kernels[view] = torch.cat([-2 * shapes, read, shapes.square().sum(1, keepdim=True)], 1)
            shares = 0.05 + 0.05 * torch.rand(1, each, device=device)
            windows = self._windows(examples.random(), view)
            self.thresholds[view] = response_quantiles(self.kernels[view], windows, shares)[0]

    def features(self, signals: Signals) -> Tensor:
        features = []
        for view, (kernels, thresholds) in enumerate(zip(self.kernels, self.thresholds, strict=True)):
            windows = self._windows(signals, view)
            distances = windows.values.permute(2, 1, 0).contiguous() @ kernels.T  # [T, B, K]: pooling is fastest so
            if not windows.real.all():
                distances += FAR * (1 - windows.real.T[..., None])
            least, flags = distances.amin(0), torch.empty_like(distances)
            share = torch.lt(distances, thresholds, out=flags).sum(0) / windows.steps()[:, None]
            positions = torch.arange(len(distances), device=least.device) / len(distances)
            place = (positions @ torch.eq(distances, least, out=flags).flatten(1)).view_as(least).clamp_(max=1)
            features += [(least + 0.01).clamp_(min=0).sqrt_(), share, place]
        return torch.cat(features, 1)
