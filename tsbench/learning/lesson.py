"""What a learner is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import Any

from tsbench.history import History
from tsbench.scoring.base import Scorer
from tsbench.spec import Samples, Spec


@dataclass(frozen=True)
class Lesson:
    """The part of a problem that may be learned from. Under the strict protocol no test data is in it."""

    spec: Spec
    train: Samples
    val: Scorer
    criterion: str  # the validation score that compares models
    monitor: str  # the one that chooses the epoch
    history: History | None = None  # for forecasts of series: each series up to the end of its training rows
    watched: dict[str, Scorer] = field(default_factory=dict)  # scored after each epoch, by the name of their curves


@dataclass(frozen=True)
class Learned:
    """What fitting found out besides weights. A refit repeats these choices."""

    best_epoch: int = 0
    history: list[dict[str, float]] = field(default_factory=list)  # a record for each epoch
    leaderboard: list[dict[str, Any]] = field(default_factory=list)  # of an ensemble's candidates
