"""Where will a pedestrian walk next? Scores are in the data's units, metres for ETH/UCY."""

import logging
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor

from tsbench.chart import Chart
from tsbench.data.kinds import Recording, Scenes
from tsbench.errors import UserError
from tsbench.models.base import Estimator
from tsbench.models.estimators.constant_velocity import ConstantVelocity
from tsbench.samples.track_windows import Augmentation, TrackWindows, View
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.metrics import Scores
from tsbench.spec import Prediction, Spec
from tsbench.tasks.base import EXAMPLES, Answer, Means, Record, Share, Task, example_rows

if TYPE_CHECKING:
    from tsbench.data.reading.file import File

log = logging.getLogger(__name__)
DRAWS = 20
WATCHED_TRAINING_WINDOWS = 512


@dataclass
class Trajectory(Task):
    lookback: Annotated[int, Field(ge=2)] = 8
    horizon: PositiveInt = 12
    train_fraction: Share = 1.0
    input_type: Literal["speed", "position"] = "speed"
    frame: Literal["world", "heading"] = "heading"
    residual: bool = False
    neighbours: NonNegativeInt = 0
    mirror: bool = False
    scale: Annotated[float, Field(ge=1)] = 1.0
    noise: NonNegativeFloat = 0.0

    kind = "scenes"
    target = "future"
    shown = ("ade", "fde", f"min_ade_{DRAWS}", f"min_fde_{DRAWS}")
    criterion = "ade"

    def prepare(self, data: Scenes) -> None:
        train = [self._share(recording) for recording in data.train]
        val = [self._share(recording) for recording in data.val] if self.published else data.val
        # Map coordinates are too large for float32, so positions are kept relative to a centre.
        everywhere = np.concatenate([recording.positions for recording in train])
        centre = everywhere.sum(0) / max(1, len(everywhere))
        self.state = {"centre": centre.tolist(), "step": train[0].step}
        raw = self._windows(train, "training", self._view())
        origin, unit = self._normalisation(raw)
        speed = self.input_type == "speed"
        self.spec = Spec(
            "future",
            self.lookback - speed,
            self.horizon,
            channels=2,
            outputs=2,
            loss="euclidean",
            joint=True,
            differenced=speed,
            neighbours=self.neighbours,
            unit=tuple(unit.tolist()),
            origin=tuple(origin.tolist()),
        )
        view = replace(self._view(), origin=self.spec.origin, unit=self.spec.unit)
        augmented = self.mirror or self.scale > 1 or self.noise > 0
        augmentation = Augmentation(self.mirror, self.scale, self.noise) if augmented else None
        raw.view = view
        raw.now, raw.nearby = (rows[:: 1 + len(raw) // WATCHED_TRAINING_WINDOWS] for rows in (raw.now, raw.nearby))
        self.samples = {
            "train": TrackWindows(train, view, centre, augmentation),
            "val": self._windows(val, "validation", view),
            "test": self._windows(data.test, "test", view),
            "some_train": raw,
        }

    def _view(self) -> View:
        return View(self.lookback, self.horizon, self.input_type, self.frame, self.residual, self.neighbours)

    def _share(self, recording: Recording) -> Recording:
        people = np.unique(recording.people)
        return recording.with_rows(np.isin(recording.people, people[: int(len(people) * self.train_fraction + 1e-9)]))

    def _windows(self, recordings: list[Recording], part: str, view: View) -> TrackWindows:
        windows = TrackWindows(recordings, view, np.array(self.state["centre"]))
        if not len(windows):
            raise UserError(
                f"The {part} part of {', '.join(recording.name for recording in recordings[:5])} has no track of "
                f"{self.lookback + self.horizon} consecutive frames (the longest has {windows.longest}). "
                "Lower task.horizon or task.lookback, or use more data."
            )
        return windows

    def _normalisation(self, windows: TrackWindows) -> tuple[Tensor, Tensor]:
        batches = windows.batches(8192)
        values = torch.cat([torch.cat([batch.inputs.values, batch.target], 1) for batch in batches]).flatten(0, 1)
        if self.frame == "heading":  # one unit for both axes, so that the loss stays a distance
            return torch.zeros(2), values.square().mean().sqrt().clamp(min=1e-6).expand(2)
        return values.mean(0), values.std(0).clamp(min=1e-6)

    def watched(self) -> dict[str, str]:
        return {"train": "some_train"} | ({"test": "test"} if self.published else {})

    def baselines(self) -> dict[str, Estimator]:
        return {"constant_velocity": ConstantVelocity(self.spec)}

    @staticmethod
    def _futures(windows: TrackWindows, rows: Tensor, prediction: Prediction) -> Tensor:
        """[B, 1 + draws, H, 2] positions: the single guess, then the samples."""
        drawn = [] if prediction.samples is None else [prediction.samples]
        return windows.to_positions(rows, torch.cat([prediction.point[:, None], *drawn], 1))

    def score(self, evaluate: Evaluator, split: str, record: Record | None = None) -> Scores:
        windows, means, kept = self.samples[split], Means(), []
        assert isinstance(windows, TrackWindows)
        centre, examples = np.array(self.state["centre"]), example_rows(len(windows))
        for batch, prediction in evaluate(windows, DRAWS):
            paths, futures = windows.paths(batch.rows).cpu(), self._futures(windows, batch.rows, prediction)
            past, truth = paths[:, : self.lookback], paths[:, self.lookback :]
            error = (futures - truth[:, None]).norm(dim=-1)
            for name, errors in (("ade", error.mean(-1)), ("fde", error[..., -1])):
                means.add(name, errors[:, 0])
                if prediction.samples is not None:
                    means.add(f"min_{name}_{DRAWS}", errors[:, 1:].amin(1))
            if record:
                kept.append(torch.stack([futures[:, 0], truth]).numpy() + centre)
                for i, row in enumerate(batch.rows.tolist()):
                    if row in examples:
                        record.charts.append(_chart(f"test window {row}", centre, past[i], futures[i], truth[i]))
        if record:
            for name, array in zip(("pred", "true"), np.concatenate(kept, 1), strict=True):
                np.save(record.folder / f"{name}.npy", array)
        return means.scores()

    def answer(self, evaluate: Evaluator, file: "File", draws: int) -> Answer:
        recording = file.recording()
        if not np.isclose(recording.step, self.state["step"], rtol=0.05):
            raise UserError(
                f"{recording.name} steps by {recording.step:g} frames, but the run learned steps of "
                f"{self.state['step']:g}; resample the file."
            )
        view, centre = (
            replace(self._view(), origin=self.spec.origin, unit=self.spec.unit),
            self.state["centre"],
        )
        windows = TrackWindows([recording], view, np.array(centre), latest=True)
        now = windows.now.numpy()
        if not len(now):
            raise UserError(f"No track in {recording.name} ends with the {self.lookback} consecutive frames needed.")
        if short := sorted(set(recording.people) - set(recording.people[now])):
            names = ", ".join(recording.ids[person] for person in short[:10])
            log.warning(
                "Left out %d pedestrians with under %d frames of history: %s.",
                len(short),
                self.lookback,
                names,
            )
        futures = torch.cat([self._futures(windows, b.rows, p) for b, p in evaluate(windows, draws)])
        window, sample, step = np.indices(futures.shape[:3]).reshape(3, -1)
        frames = recording.frames[now][window] + (step + 1) * recording.step
        ids = np.array(recording.ids)[recording.people[now]]
        x, y = (futures.numpy().reshape(-1, 2) + np.array(centre)).T
        frames = frames.astype(int) if (frames % 1 == 0).all() else frames.round(6)
        table = pd.DataFrame(dict(zip(recording.columns, (frames, ids[window], x, y), strict=True)))
        if draws:
            table["sample"] = sample  # 0 is the single guess
        pasts = windows.paths(torch.arange(min(EXAMPLES, len(now)))).cpu()[:, : self.lookback]
        charts = [_chart(f"pedestrian {ids[i]}", np.array(centre), past, futures[i]) for i, past in enumerate(pasts)]
        return Answer(table, charts)


def _chart(title: str, centre: np.ndarray, past: Tensor, futures: Tensor, truth: Tensor | None = None) -> Chart:
    def onward(path: Tensor) -> np.ndarray:
        return (torch.cat([past[-1:], path]).numpy() + centre).T

    chart = Chart(title, axis="plane")
    chart.line("observed", *(past.numpy() + centre).T)
    if truth is not None:
        chart.line("true", *onward(truth))
    chart.line("predicted", *onward(futures[0]))
    chart.samples = [onward(sample).tolist() for sample in futures[1:]]
    return chart
