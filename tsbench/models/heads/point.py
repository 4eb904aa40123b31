"""One value per target cell, trained with the loss that the task names."""

from torch import Tensor
from torch.nn import functional as F

from tsbench.masks import is_complete, masked_mean
from tsbench.models.heads.base import Head, Output
from tsbench.spec import Spec

MASE_WEIGHT = 5  # about the ratio of a naive forecast's sMAPE to its MASE, so that the two count alike as in OWA


def _ratio(error: Tensor, size: Tensor) -> Tensor:
    """0 / 0 counts as 0, with a finite gradient."""
    return error / (size + (size == 0))


class PointHead(Head):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, size=spec.dim)

    def point(self, parameters: Tensor) -> Tensor:
        return parameters

    def loss(self, output: Output, target: Tensor, mask: Tensor) -> Tensor:
        guess = output.restore(output.parameters)
        if self.spec.loss == "mse" and is_complete(mask):
            return F.mse_loss(guess.mT, target.mT)  # in the order that windows are stored
        error = guess - target
        if output.zero is not None:  # ratios are those of the data's own values
            zero = output.zero[..., -self.spec.outputs :]
            guess, target = guess - zero, target - zero
        match self.spec.loss:
            case "mse":
                return masked_mean(error.square(), mask)
            case "mae" | "mase":  # series are divided by their MASE denominator beforehand
                return masked_mean(error.abs(), mask)
            case "huber":
                return masked_mean(F.huber_loss(guess, target, reduction="none", delta=0.3), mask)
            case "euclidean":
                return masked_mean(error.norm(dim=-1), mask.all(-1))
            case "mape":
                return 100 * masked_mean(_ratio(error.abs(), target.abs()), mask & (target != 0))
            case "smape" | "smape_mase":
                smape = 200 * _ratio(error.abs(), guess.abs() + target.abs())
                return masked_mean(smape if self.spec.loss == "smape" else smape + MASE_WEIGHT * error.abs(), mask)
            case "smape_published":  # no gradient through the denominator; padded cells dilute the mean
                return 200 * (_ratio(error.abs(), guess.detach().abs() + target.abs()) * mask).mean()
        raise ValueError(f"unknown loss {self.spec.loss}")
