"""The interface of a task."""

from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field
from torch import Tensor

from tsbench.chart import Chart
from tsbench.data.source import Kind
from tsbench.models.base import Estimator
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.metrics import Scores
from tsbench.spec import Samples, Spec, Target

if TYPE_CHECKING:
    from tsbench.data.reading.file import File

Share = Annotated[float, Field(gt=0, le=1)]
EXAMPLES = 6


@dataclass
class Record:
    """Where scoring leaves what it has besides scores."""

    folder: Path
    charts: list[Chart] = field(default_factory=list)


@dataclass
class Answer:
    table: pd.DataFrame
    charts: list[Chart]
    extras: dict[str, pd.DataFrame] = field(default_factory=dict)


class Task(ABC):
    """A dataclass of options. `prepare` sets the three attributes below; a saved run restores the first two."""

    spec: Spec
    state: dict[str, Any]  # plain values: all that `answer` needs of the training data
    samples: dict[str, Samples]

    kind: ClassVar[Kind]
    target: ClassVar[Target]
    shown: ClassVar[tuple[str, ...]]  # scores for tables, the leading one first
    criterion: ClassVar[str]  # the validation score that compares runs
    published = False

    @abstractmethod
    def prepare(self, data: Any) -> None:
        """Split the data, fit what is fitted on the training part, and make the samples."""

    @abstractmethod
    def score(self, evaluate: Evaluator, split: str, record: Record | None = None) -> Scores: ...

    @abstractmethod
    def baselines(self) -> dict[str, Estimator]: ...

    @abstractmethod
    def answer(self, evaluate: Evaluator, file: "File", draws: int) -> Answer:
        """Apply a trained model to a new file."""

    def chance(self) -> dict[str, Scores]:
        """Test scores of baselines that are no model."""
        return {}

    def monitor(self) -> str:
        """The validation score that chooses the epoch."""
        return self.criterion

    def columns(self) -> tuple[str, ...]:
        return self.shown

    def watched(self) -> dict[str, str]:
        """Splits besides validation that are scored after each epoch, by the name of their curves."""
        return {}

    def setting(self) -> dict[str, Any]:
        """What must be equal, besides the data and the protocol, for two runs' scores to be comparable."""
        return {"horizon": self.spec.horizon} if self.target == "future" else {}


class Means:
    """Running means, so that scoring keeps one batch in memory."""

    def __init__(self) -> None:
        self.sums: defaultdict[str, float] = defaultdict(float)
        self.counts: defaultdict[str, int] = defaultdict(int)

    def add(self, name: str, values: Tensor, count: int | None = None) -> None:
        """Give `count` where the cells that do not count have been zeroed."""
        self.sums[name] += float(values.sum())
        self.counts[name] += values.numel() if count is None else count

    def scores(self) -> Scores:
        return {name: total / self.counts[name] for name, total in self.sums.items() if self.counts[name]}


def example_rows(count: int) -> set[int]:
    """Evenly spread samples to draw: the same ones for every model."""
    return set(np.linspace(0, count - 1, EXAMPLES).astype(int).tolist())
