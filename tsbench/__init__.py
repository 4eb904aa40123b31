"""Leak-free, fast experiments on time series and trajectories."""

from tsbench.app.api import load, sweep, train
from tsbench.errors import UserError

__all__ = ["UserError", "load", "sweep", "train"]
