"""What tasks, models and the trainer exchange. B batch, L look-back, H horizon, C channels, O outputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, Literal, NamedTuple, Self

import torch
from torch import Tensor

from tsbench.history import History

Target = Literal["future", "window", "label"]


@dataclass(frozen=True)
class Covariate:
    """A column that is known in advance, or constant within a series."""

    name: str
    categories: int = 0  # positive for text, whose values are then the codes 0, 1, ...
    calendar: bool = False  # made from the dates, not given by the user
    period: int = 0  # positive for a field of the calendar that runs from 0 up to this and starts again


@dataclass(frozen=True)
class Spec:
    """The shape of a problem, made by the task from the data."""

    target: Target
    lookback: int
    horizon: int  # target steps: the look-back for a window, 1 for a label
    channels: int
    outputs: int  # the last `outputs` channels are predicted
    classes: int = 0
    calendar: tuple[str, ...] = ()  # names of the time features
    season: int = 1
    cycles: tuple[int, ...] = ()  # steps in the calendar's cycles, shortest first: (24, 168, 8736) for hours
    known: tuple[Covariate, ...] = ()
    static: tuple[Covariate, ...] = ()
    loss: str = "mse"  # the point head's
    hidden_targets: bool = False  # the scored cells of a window are missing from its input
    marks_zero: bool = False  # inputs say where the data's 0 lies, for ratios such as sMAPE
    joint: bool = False  # the channels are coordinates of one point
    differenced: bool = False  # values are changes from step to step
    neighbours: int = 0
    # Data units of joint values: value * unit + origin.
    unit: tuple[float, ...] = (1.0,)
    origin: tuple[float, ...] = (0.0,)

    @property
    def steps(self) -> int:
        """How many steps a backbone with per-step features must describe."""
        return self.horizon if self.target == "future" else self.lookback

    @property
    def dim(self) -> int:
        """Size of one predicted vector."""
        return self.outputs if self.joint else 1

    @property
    def groups(self) -> int:
        """Predicted vectors per step."""
        return self.outputs // self.dim


class Inputs(NamedTuple):
    """All that a backbone may see."""

    values: Tensor  # [B, L, C], zero or interpolated where not observed
    observed: Tensor  # [B, L, C] bool
    time: Tensor | None = None  # [B, L, len(spec.calendar)] in [-0.5, 0.5]
    date: Tensor | None = None  # [B, L, 5] month, day, weekday, hour, quarter of the hour
    phase: Tensor | None = None  # [B] where in the season the first target step falls
    prior: Tensor | None = None  # [B, H, O] a guess; networks predict the difference from it
    neighbours: Tensor | None = None  # [B, N, steps, C + 1] others' pasts, and 1 where they were seen
    known: Tensor | None = None  # [B, L + H, len(spec.known)] in the data's units, NaN where missing
    static: Tensor | None = None  # [B, len(spec.static)] likewise
    zero: Tensor | None = None  # [B, 1, C] the data's 0, scaled like the values
    history: History | None = None  # the whole past, for forecasts of series


class Batch(NamedTuple):
    inputs: Inputs
    target: Tensor  # [B, H, O]; a class index is [B, 1, 1]
    mask: Tensor  # [B, H, O] bool, true where the target counts
    rows: Tensor  # [B] which samples these are

    def split(self, sizes: list[int]) -> list["Batch"]:
        def parts(fields: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
            pieces = (repeat(None) if field is None else field.split_with_sizes(sizes) for field in fields)
            return zip(*pieces, strict=False)

        return [Batch(Inputs(*x), *rest) for x, rest in zip(parts(self.inputs), parts(self[1:]), strict=True)]


class Prediction(NamedTuple):
    point: Tensor  # [B, H, O]; class probabilities are [B, 1, classes]
    samples: Tensor | None = None  # [B, draws, H, O]


class Samples(ABC):
    """One split of a task's data, gathered a batch at a time."""

    device = torch.device("cpu")

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def batch(self, rows: Tensor) -> Batch: ...

    def batches(self, size: int, at_most: int | None = None) -> Iterator[Batch]:
        """Every sample in order, or `at_most` of them evenly spread."""
        count = min(len(self), at_most or len(self))
        for rows in (torch.arange(count, device=self.device) * len(self) // count).split(size):
            yield self.batch(rows)

    def gathered(self, batches: list[Tensor], together: int) -> Iterator[Batch]:
        """The batches with these rows. Gathering several at once costs little more than gathering one."""
        for first in range(0, len(batches), together):
            some = batches[first : first + together]
            yield from self.batch(torch.cat(some)).split([len(rows) for rows in some])

    def to(self, device: torch.device) -> Self:
        for name, value in vars(self).items():
            if isinstance(value, Tensor | Samples):
                setattr(self, name, value.to(device))
        self.device = device
        return self


class Fitting(NamedTuple):
    """What a model may learn from. Test data is not in it."""

    train: Samples
    val: Samples
    error: Callable[[Callable[[Inputs], Tensor]], float]  # a predictor's validation score, lower is better
    history: History | None = None  # for forecasts of series: each series up to the end of its training rows


def batch_size_for(spec: Spec, at_most: int = 512) -> int:
    """How many samples to gather at once, which keeps memory bounded whatever the shape."""
    return max(1, min(at_most, 2**21 // ((spec.lookback + spec.horizon) * spec.channels)))
