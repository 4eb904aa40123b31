"""Chooses the weights of a blend from its candidates' backtest errors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SMALLEST = 0.02  # a weight below this is not worth its candidate's time
FEW_WINDOWS = 8  # so many give a quarter of the evidence that any number can


class Backtest(NamedTuple):
    errors: np.ndarray  # [K] the typical size of each candidate's
    windows: int
    maturity: float  # the share of the data that lay before the windows

    @property
    def evidence(self) -> float:
        """From 0 to 1. Windows of one period share its luck, so more of them count ever less; and what is best on
        a short history says little about a long one."""
        return (self.maturity * self.windows / (self.windows + FEW_WINDOWS)) ** 2

    @property
    def penalties(self) -> np.ndarray:
        """[K] a few per cent behind the best is mostly luck and costs little; a fifth behind is not."""
        errors = self.errors + 1e-9
        behind = np.minimum(np.log(errors / errors.min()), 1)
        return self.evidence * behind * (5 + 100 * behind)


def blend_weights(backtests: Sequence[Backtest], prior: np.ndarray) -> np.ndarray:
    """[K] the prior, less what each backtest holds against each candidate."""
    penalties = np.sum([backtest.penalties for backtest in backtests], axis=0)
    weights = prior * np.exp(penalties.min() - penalties)
    weights[weights < min(SMALLEST * weights.sum(), weights.max())] = 0
    return weights / weights.sum()
