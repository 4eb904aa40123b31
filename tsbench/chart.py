"""A picture as plain data, so that it can be saved with a run and drawn later, alone or among others."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike


@dataclass
class Chart:
    title: str
    axis: Literal["number", "date", "plane", "epoch"] = "number"  # dates are days since 1970
    lines: dict[str, list[list[float]]] = field(default_factory=dict)  # name -> [x, y]
    samples: list[list[list[float]]] = field(default_factory=list)
    band: list[list[float]] | None = None  # [x, low, high]
    spans: list[list[float]] = field(default_factory=list)  # labelled events
    logarithmic: bool = False
    matrix: list[list[int]] | None = None
    classes: list[str] = field(default_factory=list)
    band_level: float = 90  # the per cent of outcomes that the band should hold
    stacked: bool = False  # drawn one above the other, so that their times line up

    def line(self, name: str, x: ArrayLike, y: ArrayLike) -> None:
        self.lines[name] = [np.asarray(x, float).tolist(), np.asarray(y, float).tolist()]
