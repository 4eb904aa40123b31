"""Scores each channel by its distances to normal windows and by its residuals, at several lengths and on one scale."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from tsbench.models.detection.profile import Counter, Profile
from tsbench.models.detector import Detector, Findings
from tsbench.progress import with_progress
from tsbench.spec import Spec


class Novelty(Detector):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.profiles: list[Profile] = []
        self.digest = ""  # of the rows that they were learned from

    def learn(self, normal: list[np.ndarray]) -> None:
        digest = _digest(normal)
        if digest == self.digest:
            return  # a refit on the same file has no rows to add
        series, channels = _progress(len(normal), "Learning normal rows")
        self.profiles = [Profile.learn(normal[index], self.spec.lookback, channels) for index in series]
        self.digest = digest

    def held_out(self, series: int) -> np.ndarray:
        return self.profiles[series].held_out

    def left_out(self, series: int) -> np.ndarray:
        return self.profiles[series].lone

    def detect(self, series: list[int], values: list[np.ndarray]) -> list[Findings]:
        each, channels = _progress(len(series), "Scoring rows")
        return [self.profiles[series[index]].detect(values[index], self.spec.lookback, channels) for index in each]

    def get_extra_state(self) -> dict[str, Any]:
        """The sizes follow the data, so these cannot be buffers."""
        profiles = [{name: torch.from_numpy(x) for name, x in each._asdict().items()} for each in self.profiles]
        return {"profiles": profiles, "digest": torch.tensor(list(self.digest.encode()), dtype=torch.uint8)}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.profiles = [Profile(**{name: x.cpu().numpy() for name, x in each.items()}) for each in state["profiles"]]
        self.digest = bytes(state["digest"].tolist()).decode()


def _digest(series: list[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for values in series:
        digest.update(str(values.shape).encode())
        digest.update(values.tobytes())
    return digest.hexdigest()


def _progress(series: int, title: str) -> tuple[Iterable[int], Counter]:
    """The series' numbers and a counter of channels. The bar counts series, or the channels of the only one."""

    def counted(total: int) -> Iterable[int]:
        return with_progress(range(total), total, title)

    if series == 1:
        return range(1), counted
    return counted(series), range
