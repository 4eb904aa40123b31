"""The kind of model that scores rows itself, where the others reconstruct a window and are scored by their error."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from torch import Tensor

from tsbench.errors import UserError
from tsbench.models.base import Estimator
from tsbench.spec import Fitting, Inputs, Spec


class Findings(NamedTuple):
    """Of one series. Higher is stranger, and a row with nothing observed is NaN."""

    score: np.ndarray  # [rows] ranks the rows; it may be high all around an anomaly
    own: np.ndarray  # [rows] decides the flags: at most the score, and high in the anomaly alone
    channels: np.ndarray | None = None  # [rows, C] each channel's part in it

    def after(self, rows: int) -> "Findings":
        channels = None if self.channels is None else self.channels[rows:]
        return Findings(self.score[rows:], self.own[rows:], channels)


@runtime_checkable
class NormalRows(Protocol):
    """Training samples that a detector can learn from."""

    normal: list[np.ndarray]


class Detector(Estimator, ABC):
    """It reads whole series [rows, C] in the data's units, with NaN in gaps. Series are numbered as in `learn`."""

    targets = ("window",)

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.require_hidden_targets(False)

    @abstractmethod
    def learn(self, normal: list[np.ndarray]) -> None:
        """From all of each series' normal rows, those of validation too. What is learned lives in the state dict."""

    @abstractmethod
    def held_out(self, series: int) -> np.ndarray:
        """The `own` scores of normal rows, each from a model that had not seen it. They set the threshold."""

    @abstractmethod
    def detect(self, series: list[int], values: list[np.ndarray]) -> list[Findings]: ...

    def left_out(self, series: int) -> np.ndarray:
        """[rows, C] the normal cells that were not learned from, as they look like anomalies."""
        return np.zeros((0, self.spec.channels), bool)

    def fit(self, data: Fitting) -> None:
        assert isinstance(data.train, NormalRows)
        self.learn(data.train.normal)

    def forward(self, inputs: Inputs) -> Tensor:
        raise UserError(
            f"{type(self).__name__} scores rows and reconstructs nothing: use it alone, with head=point, "
            "and not as a member of another model."
        )
