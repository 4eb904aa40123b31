"""One linear map from any backbone's features to any head's parameters."""

from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.models.base import Backbone
from tsbench.models.layers.dropout import Dropout
from tsbench.models.layers.linear import Linear


def _last(x: Tensor, axis: int, count: int) -> Tensor:
    """Even a slice that keeps everything costs a copy in the backward pass."""
    return x if x.shape[axis] == count else x.narrow(axis, -count, count)


class Readout(nn.Module):
    """An axis that features and target share is kept; one that only the features have is flattened into
    the map's input; one that only the target has is unflattened from its output."""

    def __init__(self, backbone: Backbone, size: int) -> None:
        super().__init__()
        spec = self.spec = backbone.spec
        self.size = size
        self.has_steps = backbone.layout in ("steps", "cells")
        self.has_channels = backbone.layout in ("channels", "cells")
        self.keeps_steps = self.has_steps and spec.target != "label"
        self.keeps_channels = self.has_channels and spec.target != "label" and not spec.joint
        self.dropout = Dropout(backbone.label_dropout)
        merged_steps = spec.steps if self.has_steps and not self.keeps_steps else 1
        merged_channels = spec.channels if self.has_channels and not self.keeps_channels else 1
        self.made_steps = 1 if self.keeps_steps else spec.horizon
        self.made_groups = 1 if self.keeps_channels else spec.groups
        self.linear = Linear(merged_steps * merged_channels * backbone.width, self.made_steps * self.made_groups * size)
        backbone.initialise_readout(self.linear)

    def _as_stored(self, x: Tensor) -> Tensor:
        """The linear map, over the first three axes in the order of their memory, so that nothing is copied."""
        order = sorted(range(3), key=x.stride, reverse=True)
        stored = x.permute(*order, 3)
        return self.linear(stored.flatten(0, 2)).unflatten(0, stored.shape[:3]).movedim((0, 1, 2), order)

    def forward(self, features: Tensor, observed: Tensor) -> Tensor:
        """-> [B, H, G, size]"""
        x = _last(features, 1, self.spec.steps) if self.has_steps else features[:, None]
        x = x if self.has_channels else x[:, :, None]  # [B, T or 1, C or 1, D]
        if self.spec.target == "label":
            x = self.dropout(F.gelu(x))
            if self.has_steps:
                x = x * observed.any(-1)[:, :, None, None]
        x = _last(x, 2, self.spec.outputs) if self.keeps_channels else x.flatten(2)[:, :, None]
        x = x if self.keeps_steps or not self.has_steps else x.flatten(1)[:, None, None]
        y = self._as_stored(x).unflatten(-1, (self.made_steps, self.made_groups, self.size))
        return y.transpose(2, 3).reshape(len(y), self.spec.horizon, self.spec.groups, self.size)
