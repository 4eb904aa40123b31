"""Windows over pedestrian tracks, and the frame in which a model sees them."""

import copy
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import torch
from torch import Tensor

from tsbench.data.kinds import Recording
from tsbench.masks import everywhere
from tsbench.spec import Batch, Inputs, Samples


@dataclass(frozen=True)
class View:
    """How positions become a model's inputs and targets."""

    lookback: int
    horizon: int
    input_type: Literal["speed", "position"]
    frame: Literal["world", "heading"]
    residual: bool
    neighbours: int
    origin: tuple[float, ...] = (0.0, 0.0)
    unit: tuple[float, ...] = (1.0, 1.0)


@dataclass(frozen=True)
class Augmentation:
    mirror: bool
    scale: float
    noise: float


class TrackWindows(Samples):
    """Every run of look-back plus horizon consecutive frames; or, with `latest`, each track's last look-back."""

    def __init__(
        self,
        recordings: list[Recording],
        view: View,
        centre: np.ndarray,
        augmentation: Augmentation | None = None,
        latest: bool = False,
    ) -> None:
        self.view, self.augmentation = view, augmentation
        positions = np.concatenate([recording.positions for recording in recordings]) - centre
        starts = np.concatenate([_starts_run(recording) for recording in recordings])
        rows = np.arange(len(starts))
        age = rows - np.maximum.accumulate(np.where(starts, rows, 0))  # consecutive frames before each row
        if latest:
            last = np.concatenate([np.diff(recording.people, append=-1) != 0 for recording in recordings])
            now = rows[last & (age >= view.lookback - 1)]
        else:
            now = rows[age >= view.lookback + view.horizon - 1] - view.horizon
        self.longest = int(age.max(initial=-1)) + 1
        self.positions = torch.tensor(positions, dtype=torch.float32)
        self.age, self.now = (
            torch.from_numpy(age),
            torch.from_numpy(now),
        )  # `now` is a window's last observed row
        self.offsets = torch.arange(1 - view.lookback, view.horizon + 1)
        self.nearby = torch.from_numpy(_nearest(recordings, positions, now, view.neighbours))

    def __len__(self) -> int:
        return len(self.now)

    def thinned(self, view: View, count: int) -> Self:
        """About `count` of the windows, evenly spread, in another view."""
        some, stride = copy.copy(self), 1 + len(self) // count
        some.view, some.now, some.nearby = view, self.now[::stride], self.nearby[::stride]
        return some

    def paths(self, rows: Tensor) -> Tensor:
        """[B, L + H, 2] positions, less the centre."""
        return self.positions[(self.now[rows.to(self.device), None] + self.offsets).clamp(max=len(self.age) - 1)]

    def _frame(self, paths: Tensor) -> tuple[Tensor, Tensor]:
        """Each window's origin [B, 1, 2] and the rotation [B, 2, 2] that takes row vectors into its frame."""
        now = self.view.lookback - 1
        if self.view.frame == "world":
            return torch.zeros_like(paths[:, :1]), torch.eye(2, device=paths.device).expand(len(paths), 2, 2)
        heading = paths[:, now] - paths[:, max(0, now - 2)]
        angle = torch.atan2(heading[:, 1], heading[:, 0])
        cos, sin = angle.cos(), angle.sin()
        return paths[:, now, None], torch.stack([cos, -sin, sin, cos], -1).view(-1, 2, 2)

    def batch(self, rows: Tensor) -> Batch:
        view, paths = self.view, self.paths(rows)
        distortion = torch.eye(2, device=self.device).expand(len(rows), 2, 2)
        if self.augmentation:
            paths, distortion = self._augment(paths, self.augmentation)
        origin, rotation = self._frame(paths)
        local = (paths - origin) @ rotation
        values = local.diff(dim=1) if view.input_type == "speed" else local
        values = (values - values.new_tensor(view.origin)) / values.new_tensor(view.unit)
        past, future = values[:, : -view.horizon], values[:, -view.horizon :]
        inputs = Inputs(past, everywhere(past))
        if view.residual:
            inputs = inputs._replace(prior=self._constant_velocity(past))
        if view.neighbours:
            inputs = inputs._replace(neighbours=self._neighbours(rows, distortion, paths, rotation))
        return Batch(inputs, future, everywhere(future), rows)

    def _constant_velocity(self, past: Tensor) -> Tensor:
        last = past[:, -1:]
        if self.view.input_type == "speed":
            return last.expand(-1, self.view.horizon, -1)
        return last + (last - past[:, -2:-1]) * self.offsets[self.view.lookback :, None]

    def _augment(self, paths: Tensor, how: Augmentation) -> tuple[Tensor, Tensor]:
        stretch, flip, noisy = torch.rand(3, len(paths), device=self.device)
        stretch = how.scale ** (2 * stretch - 1)
        distortion = torch.diag_embed(torch.stack([stretch, stretch * (1 - 2 * (how.mirror & (flip < 0.5)))], -1))
        # Half of the windows stay clean, so that a model learns to tell smooth tracks from jittery ones.
        jitter = torch.randn_like(paths) * (how.noise * (2 * noisy - 1).clamp(min=0))[:, None, None]
        return paths @ distortion + jitter, distortion

    def _neighbours(self, rows: Tensor, distortion: Tensor, paths: Tensor, rotation: Tensor) -> Tensor:
        """Their observed pasts only, relative to the walker's last position."""
        nearby, past = self.nearby[rows], self.offsets[: self.view.lookback]
        seen = ((nearby >= 0)[..., None] & (self.age[nearby][..., None] >= -past))[..., None]
        positions = self.positions[(nearby[..., None] + past).clamp(min=0)].flatten(1, 2) @ distortion
        relative = ((positions - paths[:, self.view.lookback - 1, None]) @ rotation).view(*seen.shape[:3], 2)
        return torch.cat([relative / relative.new_tensor(self.view.unit) * seen, seen], -1)

    def to_positions(self, rows: Tensor, predicted: Tensor) -> Tensor:
        """A model's [B, S, H, 2] as positions, less the centre."""
        paths = self.paths(rows).cpu()
        origin, rotation = self._frame(paths)
        local = predicted * torch.tensor(self.view.unit) + torch.tensor(self.view.origin)
        if self.view.input_type == "speed":
            local, origin = local.cumsum(2), paths[:, self.view.lookback - 1, None]
        return local @ rotation.transpose(1, 2)[:, None] + origin[:, None]


def _starts_run(recording: Recording) -> np.ndarray:
    follows = np.isclose(np.diff(recording.frames, prepend=np.nan), recording.step, rtol=0.05)
    return ~follows | (np.diff(recording.people, prepend=-1) != 0)


def _nearest(recordings: list[Recording], positions: np.ndarray, now: np.ndarray, count: int) -> np.ndarray:
    """[windows, count] rows of the nearest others in the same frame, -1 where there are fewer."""
    if not count or not len(now):
        return np.empty((len(now), count), dtype=np.int64)
    from scipy.spatial import KDTree

    frames = [np.unique(recording.frames, return_inverse=True)[1] for recording in recordings]
    moments = np.concatenate([frame * len(frames) + index for index, frame in enumerate(frames)])
    reach = 2 * np.ptp(positions) + 1  # other frames lie farther off than anyone in this one
    points = np.column_stack([positions, moments * 2 * reach])
    _, found = KDTree(points).query(points[now], count + 1, distance_upper_bound=reach)
    others = np.take_along_axis(found, np.argsort(found == now[:, None], axis=1, kind="stable"), 1)[:, :count]
    return np.where(others < len(points), others, -1)
