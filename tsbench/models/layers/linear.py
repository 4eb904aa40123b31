"""The linear layer, by the faster of torch's two libraries for the processor."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

CPU_INFO = Path("/proc/cpuinfo")
# MKL, behind F.linear, leaves AVX-512 unused on AMD processors, and oneDNN uses it.
# The choice goes by the processor and not by a timing, so that a seed always gives the same result.
PREFERS_ONEDNN = (
    torch.backends.cpu.get_cpu_capability() == "AVX512"
    and torch.backends.mkldnn.is_available()
    and CPU_INFO.exists()
    and "AuthenticAMD" in CPU_INFO.read_text()
)
LARGE_PRODUCT = 2**26  # multiplications; below it oneDNN's set-up outweighs its gain


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x @ weight.T + bias, by the operator that torch.compile uses. It has no gradient of its own."""
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _product(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        (x, weight), (for_x, _, for_bias) = ctx.saved_tensors, ctx.needs_input_grad
        gradient = gradient.contiguous()
        return (
            _product(gradient, weight.T) if for_x else None,
            _product(gradient.T, x.T),
            gradient.sum(0) if for_bias else None,
        )


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        large = PREFERS_ONEDNN and x.is_cpu and x.numel() * self.out_features >= LARGE_PRODUCT
        if not large or x.dtype != torch.float32 or torch.is_autocast_enabled("cpu"):
            return F.linear(x, self.weight, self.bias)
        rows = x.reshape(-1, self.in_features).contiguous()
        return _OneDnnLinear.apply(rows, self.weight, self.bias).view(*x.shape[:-1], -1)
