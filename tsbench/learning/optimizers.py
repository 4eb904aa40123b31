"""Optimizers that torch has only in a slow form."""

import math
from typing import Any

import torch

DROWNING_EPS = 2.0**60  # beside it the gradients' variance is lost, which leaves Adam with its momentum alone


class RAdam(torch.optim.Adam):
    """Rectified Adam (Liu et al. 2020), with the steps of torch's RAdam.

    Each is a step of Adam at another rate and epsilon, so it can use Adam's fused kernel, which RAdam lacks.
    """

    def step(self, closure: Any = None) -> Any:
        asked = [{key: group[key] for key in ("lr", "eps", "weight_decay")} for group in self.param_groups]
        for group in self.param_groups:
            _rectify(group)
        try:
            return super().step(closure)
        finally:
            for group, settings in zip(self.param_groups, asked, strict=True):
                group.update(settings)


def _rectify(group: dict[str, Any]) -> None:
    step = group["steps"] = group.get("steps", 0) + 1
    decay = group["betas"][1]
    correction, longest = 1 - decay**step, 2 / (1 - decay) - 1
    length = longest - 2 * step * decay**step / correction  # of the moving average that the variance amounts to
    if length > 5:
        factor = math.sqrt((length - 4) * (length - 2) * longest / ((longest - 4) * (longest - 2) * length))
        group["eps"] /= math.sqrt(correction)
    else:
        factor = group["eps"] = DROWNING_EPS
    group["lr"] *= factor
    if group.get("decoupled_weight_decay"):  # which goes by the rate that was asked for
        group["weight_decay"] /= factor
