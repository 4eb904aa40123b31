"""Scores each channel by its distances to normal windows and by its residuals, at several lengths and on one scale."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from tsbench.models.detection.profile import Profile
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
        count = _Progress("Learning normal rows")
        self.profiles = [Profile.learn(normal[index], self.spec.lookback, count) for index in count(len(normal))]
        self.digest = digest

    def held_out(self, series: int) -> np.ndarray:
        return self.profiles[series].held_out

    def left_out(self, series: int) -> np.ndarray:
        return self.profiles[series].lone

    def detect(self, series: list[int], values: list[np.ndarray]) -> list[Findings]:
        count, lookback = _Progress("Scoring rows"), self.spec.lookback
        return [self.profiles[series[index]].detect(values[index], lookback, count) for index in count(len(series))]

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


class _Progress:
    """A `range` that shows a bar for the outermost loop with several steps: over series, channels or members."""

    def __init__(self, title: str) -> None:
        self.title, self.showing = title, False

    def __call__(self, total: int) -> Iterator[int]:
        if self.showing or total == 1:
            yield from range(total)
            return
        self.showing = True
        yield from with_progress(range(total), total, self.title)
        self.showing = False
