"""Chooses the weights of a blend from its candidates' backtest errors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SMALLEST = 0.02  # a weight below this is not worth its candidate's time
MOST_EVIDENCE = 20
HALF_EVIDENCE = 15  # windows


class Backtest(NamedTuple):
    errors: np.ndarray  # [cells, K], signed
    windows: int
    maturity: float  # the share of the data that lay before the windows

    @property
    def evidence(self) -> float:
        """Windows of one period share its luck, so more of them count ever less. What is best on a short history
        says little about a long one."""
        return MOST_EVIDENCE * self.windows / (self.windows + HALF_EVIDENCE) * self.maturity**3


def blend_weights(backtests: Sequence[Backtest], prior: np.ndarray, power: int) -> np.ndarray:
    """[K] they minimise their divergence from the prior, plus the logarithm of the blend's error in each backtest
    times its evidence. So two candidates that err in opposite ways both gain, where a ranking would keep one."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    log_prior = np.log(prior / prior.sum())
    telling = [(part.errors / np.abs(part.errors).mean(), part.evidence) for part in backtests if part.errors.any()]

    def cost_and_gradient(logits: np.ndarray) -> tuple[float, np.ndarray]:
        log_weights = log_softmax(logits)
        weights, by_weight = np.exp(log_weights), log_weights - log_prior
        cost = weights @ by_weight
        for errors, evidence in telling:
            misses = errors @ weights
            slopes = misses if power == 2 else np.sign(misses)
            total = slopes @ misses + 1e-9
            cost += evidence * np.log(total) / power
            by_weight += evidence * (slopes @ errors) / total
        return cost, weights * (by_weight - weights @ by_weight)

    best = minimize(cost_and_gradient, log_prior, jac=True, method="L-BFGS-B", options={"maxiter": 40})
    weights = np.exp(log_softmax(best.x))
    weights[weights < min(SMALLEST, weights.max())] = 0
    return weights / weights.sum()
