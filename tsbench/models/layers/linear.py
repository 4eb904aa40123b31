"""The linear layer, by the faster of torch's two libraries for the processor."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

CPU_INFO = Path("/proc/cpuinfo")
# MKL, behind F.linear, leaves AVX-512 unused on AMD processors. oneDNN, behind convolutions, uses it.
# The choice goes by the processor and not by a timing, so that a seed always gives the same result.
CONVOLVES = (
    torch.backends.cpu.get_cpu_capability() == "AVX512" and CPU_INFO.exists() and "AuthenticAMD" in CPU_INFO.read_text()
)
LARGE_PRODUCT = 2**26  # multiplications; below it a convolution's set-up outweighs its gain


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if not (CONVOLVES and x.is_cpu and x.numel() * len(weight) >= LARGE_PRODUCT):
        return F.linear(x, weight, bias)
    pixels = x.reshape(1, -1, 1, x.shape[-1]).permute(0, 3, 1, 2)
    return F.conv2d(pixels, weight[:, :, None, None], bias).permute(0, 2, 3, 1).reshape(*x.shape[:-1], -1)


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)
