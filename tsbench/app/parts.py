"""The objects that a run's settings describe."""

from functools import partial
from typing import Any

from tsbench.app.config.schema import Settings, build
from tsbench.data.reading.file import File
from tsbench.data.source import Source
from tsbench.errors import UserError
from tsbench.hardware import choose_device, seed_everything
from tsbench.learning.learners import Setup
from tsbench.learning.trainer import Options
from tsbench.models.assemble import assemble, refuse_oversized
from tsbench.models.predictor import Predictor
from tsbench.spec import Spec
from tsbench.tasks.base import Task


def source_of(settings: Settings, frame: Any = None) -> Source:
    source = build(settings["dataset"], "dataset")()
    if frame is None:
        return source
    if not isinstance(source, File):
        raise UserError("A DataFrame goes with dataset=file; leave the other dataset out.")
    return source.of(frame)


class Parts:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.options: Options = self.make("trainer")()
        self.task: Task = self.make("task")(protocol=settings["protocol"])
        self.device = choose_device(self.options.device)
        self.metrics = {name: build(node, f"metrics.{name}") for name, node in settings.get("metrics", {}).items()}
        self.setup = Setup(
            self.options, self.make("optimizer"), self.make("scheduler"), settings["seed"], self.device, self.metrics
        )
        self._refuse_misfits()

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
        source = source_of(self.settings, frame)
        source.require(self.task.kind_in(source))
        return source

    def read(self, source: Source, fingerprint: str) -> Any:
        return source.read(self.task.kind_in(source), fingerprint)

    def predictor(self, spec: Spec) -> Predictor:
        return assemble(self.make("model")(spec), self.make("head")(spec))

    def new_predictor(self, spec: Spec) -> Predictor:
        """With the starting weights of this run's seed, on its device."""
        refuse_oversized(self.predictor, spec)
        seed_everything(self.settings["seed"])
        return self.predictor(spec).to(self.device)
