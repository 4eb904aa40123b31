"""Leak-free, fast experiments on time series and trajectories."""

from tsbench.api import load, train
from tsbench.errors import UserError

__all__ = ["UserError", "load", "train"]
