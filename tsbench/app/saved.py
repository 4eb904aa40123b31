"""A saved run, opened again."""

from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import yaml
from pydantic import TypeAdapter

from tsbench.app.config.catalogue import own_targets
from tsbench.app.config.identity import config_hash
from tsbench.app.config.schema import Settings, build, targets
from tsbench.app.parts import Parts
from tsbench.app.run import Bench, test
from tsbench.app.update import Update, read_like
from tsbench.data.frames import same_kind
from tsbench.data.reading.file import File
from tsbench.errors import UserError, suggest
from tsbench.hardware import reproducibly
from tsbench.learning.checkpoints import Checkpoints
from tsbench.learning.loggers import Logger
from tsbench.models.predictor import Predictor
from tsbench.reporting.closing import print_scores
from tsbench.reporting.plots import draw_run
from tsbench.scoring.metrics import Scores
from tsbench.spec import Spec
from tsbench.store.folder import RunFolder
from tsbench.tasks.base import Answer, Posed, Question

CHANGEABLE = (
    "data_dir",
    "dataset.path",
    "dataset.test_path",
    "dataset.events",
    "trainer.device",
    "trainer.eval_batch_size",
    "trainer.precision",
)
# How a file is spelled. What training was told holds for later files, unless overridden.
SPELLING = (
    "separator",
    "decimal",
    "missing",
    "header_line",
    "sheet",
    "day_first",
    "date_format",
    "timezone",
    "step",
    "columns",
    "absent",
    "duplicates",
)


class Run:
    def __init__(self, path: Path, overrides: list[str], trust: bool, epoch: int | None) -> None:
        self.path, self._folder, self._epoch = path, RunFolder(path), epoch
        self.config = self._folder.settings()
        if not trust and (foreign := sorted(set(targets(self.config)) - own_targets())):
            raise UserError(
                f"{path} names {foreign[0]}, which is not part of tsbench, and loading the run would execute it. "
                "If you trust the run, pass --trust (trust=True in Python), and --config-dir for its code."
            )
        self._spelling: Settings = {}
        self.frame: Any = None  # what it was trained on in this process, if that was no file
        self.config["trainer"]["device"] = "auto"
        for override in overrides:
            self._override(*override.lstrip("+").partition("=")[::2])

    def _override(self, key: str, text: str) -> None:
        known = [*CHANGEABLE, *(f"dataset.{name}" for name in SPELLING)]
        if key not in known:
            raise UserError(f"{key} cannot be changed in a saved run. {suggest(key, known)}")
        group, _, name = key.replace("data_dir", "dataset.root").partition(".")
        try:
            value = yaml.safe_load(text)
        except yaml.YAMLError:
            value = text
        if key not in CHANGEABLE:
            self._spelling[name] = value
        elif name in self.config[group]:
            self.config[group][name] = value

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @property
    def result(self) -> dict[str, Any]:
        return self._folder.read("result")

    @cached_property
    def _parts(self) -> Parts:
        return Parts(self.config)

    @cached_property
    def _tested(self) -> tuple[Predictor, Posed]:
        return self._load("best" if self._epoch is None else self._epoch, self._folder.terms())

    @cached_property
    def _in_use(self) -> tuple[Predictor, Posed]:
        """The model that has learned from every row, if there is one."""
        if self._folder.has("refit") and self._epoch is None:
            return self._load("refit", self._folder.read("refit"))
        return self._tested

    def _load(self, checkpoint: str | int, terms: dict[str, Any]) -> tuple[Predictor, Posed]:
        posed = Posed(TypeAdapter(Spec).validate_python(terms["spec"]), terms["state"], terms["calibration"])
        weights = Checkpoints(self.path / "checkpoints").load(checkpoint)
        with torch.random.fork_rng(devices=[]):  # the caller's random numbers are not ours to use up
            predictor = self._parts.predictor(posed.spec)
        if self._folder.format() == 1:  # buffers that models have gained since keep their starting values
            gained = dict(predictor.named_buffers()).keys() - weights.keys()
            weights |= {name: value for name, value in predictor.state_dict().items() if name in gained}
        try:
            predictor.load_state_dict(weights)
        except RuntimeError as error:
            raise UserError(
                f"The weights in {self.path} do not fit its model. Was the config or the code edited?"
            ) from error
        return predictor.to(self._parts.device), posed

    def answer(self, data: Any, samples: int = 0, future: Any = None) -> Answer:
        """The table that `predict` gives, with its charts and any further tables, such as anomalies' events."""
        predictor, posed = self._in_use
        if samples and not predictor.head.probabilistic:
            raise UserError("This run's head gives a single guess; train with head=gaussian or hypotheses for samples.")
        if not 0 <= samples <= 1000:
            raise UserError("The number of samples must be from 0 to 1000.")
        if future is not None and not posed.state.get("roles", {}).get("known"):
            raise UserError(
                "This run has no known covariates to read from --future; train it with dataset.known=[...]."
            )
        question = Question(self._file(data), samples, _path_or_frame(future))
        with reproducibly(self._parts.device):
            answer = self._parts.task.answer(self._parts.setup.evaluator(predictor), posed, question)
        if (frame := question.file.frame) is not None:  # names are read as text; numbered ones get their numbers back
            numbered = frame.select_dtypes("integer").columns.intersection(answer.table.select_dtypes("str").columns)
            answer.table = answer.table.astype(frame.dtypes[numbered].to_dict(), errors="ignore")
        return answer

    def _file(self, data: Any) -> File:
        return build(self._file_settings(), "dataset")().of(_path_or_frame(data))

    def _file_settings(self) -> Settings:
        told = {name: value for name, value in self.config["dataset"].items() if name in SPELLING}
        return {"_target_": "tsbench.data.reading.file.File"} | told | self._spelling

    def predict(self, data: Any, samples: int = 0, future: Any = None) -> Any:
        """Apply the run to a file, or to a table or series, which comes back as the same kind. `samples` adds sampled
        futures to trajectories, and `future` is a second table or file, of known covariates."""
        return same_kind(self.answer(data, samples, future).table, data)

    def evaluate(self, data: Any = None) -> Scores:
        """Test again, leaving the run's own files as they are. A run that was trained on a frame and then loaded needs
        that frame as `data`."""
        from tsbench.app.config.composition import default_data_dir

        if (root := self.config["dataset"].get("root")) and not Path(root).exists():
            self.config["dataset"]["root"] = default_data_dir()  # the run comes from another machine
        parts, (predictor, posed) = self._parts, self._tested
        source = parts.source(self.frame if data is None else data)
        if isinstance(source, File) and source.path is None and source.frame is None:
            raise UserError(
                "This run was trained on a frame, and its folder holds no copy of it. Evaluate it from Python: "
                f"tsbench.load({str(self.path)!r}).evaluate(frame)."
            )
        if (fingerprint := source.fingerprint()) != self._folder.read("identity")["data"]:
            names = ", ".join(str(file) for file in source.files()[:3]) or "The data"
            raise UserError(f"{names}: the content differs from what this run was trained on (its hash has changed).")
        output = RunFolder(self.path / "evaluation" / ("best" if self._epoch is None else f"epoch_{self._epoch}"))
        bench = Bench(parts, source, fingerprint, output, Logger())
        problem, calibration = parts.task.pose(read_like(bench, posed), posed), posed.calibration
        with reproducibly(parts.device):
            if self._epoch is not None or not calibration:
                calibration = problem.calibrate(parts.setup.evaluator(predictor))
            output.path.mkdir(parents=True, exist_ok=True)
            result = test(bench, problem, predictor, calibration)
        output.write("scores", result)
        draw_run(output, result)
        print_scores(result)
        print(f"\nSaved in {output.path}")
        return result["metrics"]["test"]

    def update(self, data: Any, folder: str | Path | None = None) -> "Run":
        """Score the run on the rows of `data` that it has not seen, and refit it on them all, in a new folder."""
        from tsbench.app.config.composition import unique_name
        from tsbench.app.job import run_alone

        work, data = Update(*self._in_use, self.result), _path_or_frame(data)
        path = data if isinstance(data, Path) else None
        choices = self.config["choices"] | {"dataset": "file", "updates": config_hash(self.result["hashes"])[:16]}
        settings = self.config | {"dataset": self._file_settings() | {"path": path}, "choices": choices}
        home = Path(folder or Path("outputs", unique_name())).resolve()
        frame = None if path else data
        updated = Run(run_alone(settings, home, frame, work).path, [], trust=True, epoch=None)
        updated.frame = frame
        return updated


def _path_or_frame(data: Any) -> Any:
    return Path(data) if isinstance(data, str | Path) else data
