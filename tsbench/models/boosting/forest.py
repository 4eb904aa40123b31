"""Boosted trees as tensors. scikit-learn grows them; walking them here keeps saved runs independent of its version."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

WALKS_AT_ONCE = 2**15  # rows times trees, few enough to stay in the processor's cache
MAX_DEPTH = 8


class Capacity(NamedTuple):
    rounds: int
    rate: float
    leaves: int
    rows_in_leaf: int


class Resizable(nn.Module):
    """A module whose buffers get their shapes from fitting, and so from the state that is loaded."""

    def _load_from_state_dict(self, state_dict: dict[str, Tensor], prefix: str, *rest: Any) -> None:  # type: ignore[override]
        for name, buffer in self.named_buffers(recurse=False):
            if prefix + name in state_dict:
                setattr(self, name, buffer.new_empty(state_dict[prefix + name].shape))
        super()._load_from_state_dict(state_dict, prefix, *rest)

    def store(self, name: str, values: np.ndarray) -> None:
        setattr(self, name, torch.tensor(values).to(self.get_buffer(name)))

    def array(self, name: str) -> np.ndarray:
        return self.get_buffer(name).cpu().numpy()


class Forest(Resizable):
    """The nodes of all trees, end to end. Both children of a leaf are the leaf itself. Unfitted, it predicts 0."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("roots", torch.zeros(0, dtype=torch.int32))
        self.register_buffer("branches", torch.zeros(0, 2, dtype=torch.int32))
        self.register_buffer("features", torch.zeros(0, dtype=torch.int32))
        self.register_buffer("thresholds", torch.zeros(0))
        self.register_buffer("values", torch.zeros(0))

    def fit(self, rows: np.ndarray, targets: np.ndarray, loss: str, capacity: Capacity, seed: int) -> None:
        from sklearn.ensemble import HistGradientBoostingRegressor

        booster = HistGradientBoostingRegressor(
            loss=loss,
            learning_rate=capacity.rate,
            max_iter=capacity.rounds,
            max_leaf_nodes=capacity.leaves,
            max_depth=MAX_DEPTH,
            min_samples_leaf=capacity.rows_in_leaf,
            max_features=0.4,
            max_bins=63,
            early_stopping=False,
            random_state=seed,
        )
        self.adopt(booster.fit(rows, targets))

    def adopt(self, booster: Any) -> None:
        """Take over a fitted booster's trees, to which scikit-learn gives no public access."""
        trees = [predictor.nodes for (predictor,) in booster._predictors]
        sizes = [len(tree) for tree in trees]
        nodes, roots = np.concatenate(trees), np.cumsum([0, *sizes[:-1]])
        branches = np.stack([nodes["left"], nodes["right"]], 1) + np.repeat(roots, sizes)[:, None]
        leaves = np.flatnonzero(nodes["is_leaf"])
        branches[leaves] = leaves[:, None]
        values = nodes["value"].copy()
        values[: sizes[0]] += booster._baseline_prediction.item()
        self.store("roots", roots)
        self.store("branches", branches)
        self.store("features", nodes["feature_idx"].copy())
        self.store("thresholds", _rounded_down(nodes["num_threshold"]))
        self.store("values", values)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """[n] for finite float32 rows [n, F]."""
        roots, branches, features = (self.array(name).astype(np.intp) for name in ("roots", "branches", "features"))
        thresholds, values = self.array("thresholds"), self.array("values")
        sums = np.zeros(len(rows))
        count = max(1, WALKS_AT_ONCE // max(1, len(roots)))
        for first in range(0, len(rows), count):
            some = rows[first : first + count].astype(np.float32, order="C")
            row_starts = np.arange(len(some))[:, None] * some.shape[1]
            nodes = np.tile(roots, (len(some), 1))
            for _ in range(MAX_DEPTH):
                goes_right = some.take(row_starts + features.take(nodes)) > thresholds.take(nodes)
                nodes = branches.take(2 * nodes + goes_right)
            sums[first : first + count] = values.take(nodes).sum(1, dtype=float)
        return sums


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """As float32, which every device has. Rounding down sends each float32 value the same way as before."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
