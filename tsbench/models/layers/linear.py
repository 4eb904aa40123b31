"""The linear layer, with its three products given to the faster library for the processor."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tsbench.models.layers.products import suits_onednn, through_onednn


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        with through_onednn():
            return F.linear(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        (x, weight), (for_x, for_weight, for_bias) = ctx.saved_tensors, ctx.needs_input_grad
        gradient = gradient.contiguous()
        with through_onednn():
            return (
                gradient @ weight if for_x else None,
                gradient.T @ x if for_weight else None,
                gradient.sum(0) if for_bias else None,
            )


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x @ weight.T + bias"""
    if not suits_onednn(x, x.numel() * weight.shape[0]):
        return F.linear(x, weight, bias)
    return _OneDnnLinear.apply(x.reshape(-1, x.shape[-1]), weight, bias).view(*x.shape[:-1], -1)


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)
