"""The interface of a task: it poses a problem, and answers a file."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal

import pandas as pd
from pydantic import Field

from tsbench.chart import Chart
from tsbench.data.reading.file import File
from tsbench.data.source import Kind, Source
from tsbench.learning.lesson import Lesson
from tsbench.models.base import Estimator, Reading
from tsbench.scoring.base import Calibration, Scorer
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.metrics import Scores
from tsbench.spec import Samples, Spec, Target

Share = Annotated[float, Field(gt=0, le=1)]
Protocol = Literal["strict", "published"]
State = dict[str, Any]  # plain values: all that `answer` needs of the training data


@dataclass(frozen=True)
class Posed:
    """The terms in which a model was fitted. They are saved with it."""

    spec: Spec
    state: State
    calibration: Calibration = field(default_factory=dict)


def uncalibrated(evaluate: Evaluator) -> Calibration:
    return {}


@dataclass(frozen=True)
class Problem:
    lesson: Lesson
    state: State
    test: Scorer
    shown: tuple[str, ...]  # scores for tables, the leading one first
    baselines: dict[str, Estimator]
    setting: dict[str, Any] = field(default_factory=dict)  # such as the horizon: what a table has rows for
    calibrate: Callable[[Evaluator], Calibration] = uncalibrated  # for a fitted model, before its test
    chance: Callable[[], dict[str, Scores]] = dict  # test scores of baselines that are no model
    train_and_val: Samples | None = None  # to fit again on, between validation and the test
    offers: dict[Reading, list[str]] = field(default_factory=dict)  # what a model could ignore, by name
    tested_series: int | None = None
    notes: list[str] = field(default_factory=list)  # what a reader of the scores must know

    @property
    def spec(self) -> Spec:
        return self.lesson.spec


@dataclass(frozen=True)
class Refit:
    """The problem again, with every row to learn from."""

    lesson: Lesson
    state: State
    backtests: tuple[Scorer, ...] = ()  # held-out parts whose errors an ensemble may now learn from
    # From the tested model and the refitted one. None keeps the tested model's calibration.
    calibrate: Callable[[Evaluator, Evaluator], Calibration] | None = None


@dataclass(frozen=True)
class Question:
    file: File
    draws: int = 0
    future: Any = None  # a file or frame of known covariates


@dataclass
class Answer:
    table: pd.DataFrame
    charts: list[Chart]
    extras: dict[str, pd.DataFrame] = field(default_factory=dict)


class Task(ABC):
    """A frozen dataclass of options."""

    target: ClassVar[Target]
    kind: ClassVar[Kind]

    def kind_in(self, source: Source) -> Kind:
        """Which of the source's kinds of data to read."""
        return self.kind

    @abstractmethod
    def pose(self, data: Any, like: Posed | None = None) -> Problem:
        """Split the data and scale it. With `like`, in the terms of a saved run."""

    @abstractmethod
    def pose_whole(self, data: Any, tested: Problem) -> Refit: ...

    @abstractmethod
    def answer(self, evaluate: Evaluator, posed: Posed, question: Question) -> Answer:
        """Apply a fitted model to a new file."""
