"""The objects that a run's settings describe."""

import math
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch

from tsbench.app.config.schema import Settings, build
from tsbench.data.reading.file import File
from tsbench.data.source import Source
from tsbench.errors import UserError
from tsbench.hardware import choose_device, keep_freed_memory
from tsbench.learning.trainer import Options
from tsbench.models.assemble import assemble
from tsbench.models.base import Estimator
from tsbench.models.heads.categorical import CategoricalHead
from tsbench.models.heads.point import PointHead
from tsbench.models.predictor import Fitted, Predictor
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.metrics import Scores
from tsbench.spec import Spec
from tsbench.store.folder import RunFolder
from tsbench.tasks.base import Record, Task

_baselines: dict[str, dict[str, Scores]] = {}


class Parts:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.options: Options = self.make("trainer")()
        self.task: Task = self.make("task")()
        self.task.published = settings["protocol"] == "published"
        self.device = choose_device(self.options.device)
        self._refuse_misfits()
        keep_freed_memory()

    def make(self, group: str) -> partial[Any]:
        return build(self.settings[group], group)

    def _refuse_misfits(self) -> None:
        chosen = self.settings["choices"]
        for group in ("model", "head"):
            if self.task.target not in getattr(self.make(group).func, "targets", [self.task.target]):
                raise UserError(
                    f"{group}={chosen[group]} cannot predict a {self.task.target}, which task={chosen['task']} "
                    "asks for; see 'tsbench list'."
                )
        if chosen["positional_encoding"] != "sinusoidal" and "position" not in self.settings["model"]:
            raise UserError(f"model={chosen['model']} has no positional encoding to choose; leave that override out.")

    def source(self, frame: Any = None) -> Source:
        source = self.make("dataset")()
        source.require(self.task.kind)
        if frame is not None and not isinstance(source, File):
            raise UserError("A DataFrame goes with dataset=file; leave the other dataset out.")
        return source if frame is None else source.of(frame)

    def describe(self, source: Source) -> dict[str, Any]:
        """What is being tested, for result.json."""
        return {
            **{group: self.settings["choices"][group] for group in ("task", "dataset", "model", "head")},
            "variant": source.variant,
            "synthetic": source.synthetic,
            "protocol": self.settings["protocol"],
            "seed": self.settings["seed"],
            "setting": self.task.setting(),
            "lookback": self.task.spec.lookback + self.task.spec.differenced,
            "windows": {split: len(self.task.samples[split]) for split in ("train", "val", "test")},
            "shown": list(self.task.columns()),
        }

    def predictor(self, spec: Spec) -> Predictor:
        return assemble(self.make("model")(spec), self.make("head")(spec))

    def evaluator(self, model: Predictor | Estimator, **options: bool) -> Evaluator:
        if isinstance(model, Estimator):
            model = Fitted(model, (CategoricalHead if model.spec.classes else PointHead)(model.spec))
        size, precision = self.options.eval_batch_size, self.options.precision
        return Evaluator(model.to(self.device), self.device, size, precision, **options)

    def test(self, predictor: Predictor, folder: Path) -> Scores:
        """Score the test split, leaving predictions and charts in the folder."""
        record = Record(folder)
        scores = self.task.score(self.evaluator(predictor), "test", record)
        if broken := [name for name, value in scores.items() if not math.isfinite(value)]:
            raise UserError(f"The test {broken[0]} is not finite. Look for extreme values in the test data.")
        RunFolder(folder).write("charts", [asdict(chart) for chart in record.charts])
        return scores

    @torch.no_grad()
    def baselines(self, fingerprint: str) -> dict[str, Scores]:
        """Scored once for all of a sweep's jobs that pose the same problem."""
        problem = repr([fingerprint, *(self.settings[key] for key in ("dataset", "task", "protocol"))])
        if problem not in _baselines:
            models = self.task.baselines()
            scores = {name: self.task.score(self.evaluator(model), "test") for name, model in models.items()}
            _baselines[problem] = scores | self.task.chance()
        return _baselines[problem]
