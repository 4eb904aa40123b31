"""Learns the anchor's error: a linear map of the hints first, as trees add up badly, then trees on what is left."""

import numpy as np
import torch

from tsbench.models.boosting.forest import Capacity, Forest, Resizable

PENALTY = 200  # in distinct target values, of which the linear map needs about this many to count for half
HALF_TRUST = 200  # in horizons' worth of target values, which the trees need to learn at half their pace
FEWEST_HORIZONS = 10
RATE = 0.1
LINEAR_RANGE = 6  # units of error


class Corrector(Resizable):
    """Unfitted, it corrects nothing."""

    def __init__(self, loss: str, horizon: int, rounds: int, leaves: int) -> None:
        super().__init__()
        self.loss, self.horizon, self.rounds, self.leaves = loss, horizon, rounds, leaves
        self.register_buffer("weights", torch.zeros(0))
        self.forest = Forest()

    def fit(self, hints: np.ndarray, facts: np.ndarray, errors: np.ndarray, distinct: int, seed: int) -> None:
        """Rows overlap, so what there is to learn goes by the number of `distinct` target values among them."""
        repeats = len(errors) / distinct
        self.store("weights", self._linear_map(hints, errors, PENALTY * repeats))
        horizons = distinct / self.horizon
        if horizons < FEWEST_HORIZONS:
            return
        capacity = Capacity(
            rounds=self.rounds,
            rate=RATE * horizons / (horizons + HALF_TRUST),
            leaves=min(max(4, int(np.sqrt(distinct) / 2)), self.leaves),
            rows_in_leaf=int(10 * repeats * np.sqrt(self.horizon)),
        )
        linear = self._linear(hints)
        loss = "squared_error" if self.loss == "mse" else "absolute_error"
        self.forest.fit(np.column_stack([hints, linear, facts]), errors - linear, loss, capacity, seed)

    def predict(self, hints: np.ndarray, facts: np.ndarray) -> np.ndarray:
        if not len(self.array("weights")):
            return np.zeros(len(hints))
        linear = self._linear(hints)
        return linear + self.forest.predict(np.column_stack([hints, linear, facts]))

    def _linear(self, hints: np.ndarray) -> np.ndarray:
        # Summed in float64, so that a row's rounding, and so its leaf, does not depend on its batch.
        return (hints.clip(-LINEAR_RANGE, LINEAR_RANGE) @ self.array("weights").astype(float)).astype(np.float32)

    def _linear_map(self, hints: np.ndarray, errors: np.ndarray, penalty: float) -> np.ndarray:
        """Ridge regression; for absolute errors, by iteratively reweighted least squares."""
        rows = hints.clip(-LINEAR_RANGE, LINEAR_RANGE).astype(float)

        def solve(weighted: np.ndarray) -> np.ndarray:
            return np.linalg.solve(weighted @ rows + penalty * np.eye(rows.shape[1]), weighted @ errors)

        if self.loss == "mse":
            return solve(rows.T)
        weights = np.zeros(rows.shape[1])
        for _ in range(4):
            weights = solve(rows.T / np.maximum(np.abs(errors - rows @ weights), 0.3))
        return weights
