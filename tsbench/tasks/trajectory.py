"""Where will a pedestrian walk next? Scores are in the data's units, metres for ETH/UCY."""

import logging
from dataclasses import dataclass, replace
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pandas as pd
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor

from tsbench.data.kinds import Recording, Scenes
from tsbench.data.reading.tracks import bridge_gaps
from tsbench.errors import UserError, listed
from tsbench.learning.lesson import Lesson
from tsbench.models.estimators.constant_velocity import ConstantVelocity
from tsbench.samples.track_windows import Augmentation, TrackWindows, View
from tsbench.scoring.base import EXAMPLES, Scorer
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.paths import DRAWS, PathScorer, futures_of, path_chart
from tsbench.spec import Spec
from tsbench.tasks.base import Answer, Posed, Problem, Protocol, Question, Refit, Share, Task

log = logging.getLogger(__name__)
WATCHED_TRAINING_WINDOWS = 512


class Rules(NamedTuple):
    watches_test: bool  # after each epoch
    shrinks_validation: bool  # by train_fraction


RULES = {"strict": Rules(False, False), "published": Rules(True, True)}


@dataclass(frozen=True)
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
    protocol: Protocol = "strict"

    kind = "scenes"
    target = "future"

    def pose(self, data: Scenes, like: Posed | None = None) -> Problem:
        rules, train = RULES[self.protocol], [self._share(recording) for recording in data.train]
        val = [self._share(recording) for recording in data.val] if rules.shrinks_validation else data.val
        # Map coordinates are too large for float32, so positions are kept relative to a centre.
        everywhere = np.concatenate([recording.positions for recording in train])
        centre = everywhere.sum(0) / max(1, len(everywhere))
        unaugmented = self._windows(train, "training", self._view(), centre)
        spec = like.spec if like else self._spec(unaugmented)
        view = self._view(spec)
        test = PathScorer(self._windows(data.test, "test", view, centre), centre)
        watched: dict[str, Scorer] = {"train": PathScorer(unaugmented.thinned(view, WATCHED_TRAINING_WINDOWS), centre)}
        if rules.watches_test:
            watched["test"] = test
        validated = PathScorer(self._windows(val, "validation", view, centre), centre)
        return Problem(
            Lesson(
                spec, TrackWindows(train, view, centre, self._augmentation()), validated, "ade", "ade", None, watched
            ),
            {"centre": centre.tolist(), "step": train[0].step},
            test,
            ("ade", "fde", f"min_ade_{DRAWS}", f"min_fde_{DRAWS}"),
            {"constant_velocity": ConstantVelocity(spec)},
            {"horizon": self.horizon},
            offers={"neighbours": [f"the {self.neighbours} nearest"] if self.neighbours else []},
        )

    def pose_whole(self, data: Scenes, tested: Problem) -> Refit:
        """Test files of their own stay unseen, as their user may well ask for their paths next."""
        files = {recording.name for recording in data.train}
        parts = (*data.train, *data.val, *(recording for recording in data.test if recording.name in files))
        recordings = [self._share(recording) for recording in parts]
        view, centre = self._view(tested.spec), np.array(tested.state["centre"])
        train = TrackWindows(recordings, view, centre, self._augmentation())
        return Refit(replace(tested.lesson, train=train), tested.state)

    def _spec(self, windows: TrackWindows) -> Spec:
        origin, unit = self._normalisation(windows)
        speed = self.input_type == "speed"
        return Spec(
            "future",
            self.lookback - 1 if speed else self.lookback,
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

    def _view(self, spec: Spec | None = None) -> View:
        """Without a spec, in the data's units."""
        view = View(self.lookback, self.horizon, self.input_type, self.frame, self.residual, self.neighbours)
        return replace(view, origin=spec.origin, unit=spec.unit) if spec else view

    def _augmentation(self) -> Augmentation | None:
        if self.mirror or self.scale > 1 or self.noise > 0:
            return Augmentation(self.mirror, self.scale, self.noise)
        return None

    def _share(self, recording: Recording) -> Recording:
        people = np.unique(recording.people)
        return recording.with_rows(np.isin(recording.people, people[: int(len(people) * self.train_fraction + 1e-9)]))

    def _windows(self, recordings: list[Recording], part: str, view: View, centre: np.ndarray) -> TrackWindows:
        windows = TrackWindows(recordings, view, centre)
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

    def answer(self, evaluate: Evaluator, posed: Posed, question: Question) -> Answer:
        recording, draws = bridge_gaps(question.file.recording()), question.draws
        centre = np.array(posed.state["centre"])
        if not np.isclose(recording.step, posed.state["step"], rtol=0.05):
            raise UserError(
                f"{recording.name} steps by {recording.step:g} frames, but the run learned steps of "
                f"{posed.state['step']:g}; resample the file."
            )
        windows = TrackWindows([recording], self._view(posed.spec), centre, latest=True)
        now = windows.now.numpy()
        if not len(now):
            raise UserError(f"No track in {recording.name} ends with the {self.lookback} consecutive frames needed.")
        if short := sorted(set(recording.people) - set(recording.people[now])):
            names = listed(recording.ids[person] for person in short)
            log.warning(
                "Left out %d pedestrians with under %d frames of history: %s.", len(short), self.lookback, names
            )
        futures = torch.cat([futures_of(windows, batch.rows, guess) for batch, guess in evaluate(windows, draws)])
        window, sample, step = np.indices(futures.shape[:3]).reshape(3, -1)
        frames = recording.frames[now][window] + (step + 1) * recording.step
        ids = np.array(recording.ids)[recording.people[now]]
        x, y = (futures.numpy().reshape(-1, 2) + centre).T
        frames = frames.astype(int) if (frames % 1 == 0).all() else frames.round(6)
        table = pd.DataFrame(dict(zip(recording.columns, (frames, ids[window], x, y), strict=True)))
        if draws:
            table["sample"] = sample  # 0 is the single guess
        pasts = windows.paths(torch.arange(min(EXAMPLES, len(now)))).cpu()[:, : self.lookback]
        charts = [path_chart(f"pedestrian {ids[i]}", centre, past, futures[i]) for i, past in enumerate(pasts)]
        return Answer(table, charts)
