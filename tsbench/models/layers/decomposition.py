"""Trend and seasonal parts by a moving average."""

import torch
from torch import Tensor, nn


class Decomposition(nn.Module):
    """The average is one matrix product. The ends of the series are repeated beyond it."""

    average: Tensor

    def __init__(self, length: int, window: int) -> None:
        super().__init__()
        around = (torch.arange(length)[:, None] + torch.arange(window) - (window - 1) // 2).clamp(0, length - 1)
        average = torch.zeros(length, length).scatter_add(1, around, torch.full((length, window), 1 / window))
        self.register_buffer("average", average.T.contiguous(), persistent=False)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """[..., L] -> seasonal, trend"""
        trend = x @ self.average
        return x - trend, trend
