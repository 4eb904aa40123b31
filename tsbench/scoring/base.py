"""The interface of a scorer: one held-out part of the data, and how predictions of it are judged."""

import hashlib
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from tsbench.chart import Chart
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.metrics import Scores
from tsbench.spec import Samples

# What is fitted on held-out rows once the weights are, such as a threshold or intervals. Plain values.
Calibration = dict[str, Any]
EXAMPLES = 6


@dataclass
class Record:
    """Where scoring leaves what it has besides scores."""

    folder: Path
    charts: list[Chart] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    paired: dict[str, Any] | None = None

    def save_losses(self, metric: str, losses: np.ndarray, block: int) -> None:
        """Each window's score, for paired tests. `block` neighbouring windows overlap."""
        np.save(self.folder / "losses.npy", losses.astype(np.float32))
        self.paired = {"metric": metric, "block": block}


class Scorer(ABC):
    samples: Samples

    @abstractmethod
    def score(self, evaluate: Evaluator, calibration: Calibration, record: Record | None = None) -> Scores:
        """Changes nothing but the record. The calibration is empty while a model is being fitted."""

    @abstractmethod
    def targets(self) -> str:
        """A hash that is equal exactly when two scorers of the same data judge the same targets in the same unit."""


def hash_of(*parts: Any) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(np.ascontiguousarray(part).tobytes())
    return digest.hexdigest()[:16]


class Means:
    """Running means, so that scoring keeps one batch in memory."""

    def __init__(self) -> None:
        self.sums: defaultdict[str, float] = defaultdict(float)
        self.counts: defaultdict[str, float] = defaultdict(float)

    def add(self, name: str, values: Tensor, count: float | None = None) -> None:
        """Give `count` where the cells that do not count have been zeroed."""
        self.sums[name] += float(values.sum())
        self.counts[name] += values.numel() if count is None else count

    def scores(self) -> Scores:
        return {name: total / self.counts[name] for name, total in self.sums.items() if self.counts[name]}


def examples_in(rows: Tensor, count: int) -> list[int]:
    """Positions in a batch of the samples that are drawn: a few of the `count`, evenly spread, for every model."""
    drawn = np.linspace(0, count - 1, EXAMPLES).astype(int)
    return np.flatnonzero(np.isin(rows.numpy(), drawn)).tolist()
