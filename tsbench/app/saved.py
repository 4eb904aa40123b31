"""A saved run, opened again."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from pydantic import TypeAdapter

from tsbench.app.config.catalogue import own_targets
from tsbench.app.config.schema import Settings, build, targets
from tsbench.app.parts import Parts
from tsbench.data.reading.file import File
from tsbench.errors import UserError, suggest
from tsbench.learning.checkpoints import Checkpoints
from tsbench.models.predictor import Predictor
from tsbench.reporting.closing import print_scores
from tsbench.reporting.plots import draw_run
from tsbench.scoring.metrics import Scores
from tsbench.spec import Spec
from tsbench.store.folder import RunFolder
from tsbench.tasks.base import Answer

CHANGEABLE = (
    "data_dir",
    "dataset.path",
    "dataset.test_path",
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
    def _loaded(self) -> tuple[Parts, Predictor]:
        parts, saved = Parts(self.config), self._folder.read("task")
        parts.task.spec = TypeAdapter(Spec).validate_python(saved["spec"])
        parts.task.state = saved["state"]
        weights = Checkpoints(self.path / "checkpoints").load("best" if self._epoch is None else self._epoch)
        predictor = parts.predictor(parts.task.spec)
        try:
            predictor.load_state_dict(weights)
        except RuntimeError as error:
            raise UserError(
                f"The weights in {self.path} do not fit its model. Was the config or the code edited?"
            ) from error
        return parts, predictor.to(parts.device)

    def answer(self, data: pd.DataFrame | str | Path, samples: int = 0) -> Answer:
        """The table that `predict` gives, with its charts and any further tables, such as anomalies' events."""
        parts, predictor = self._loaded
        told = {name: value for name, value in self.config["dataset"].items() if name in SPELLING}
        file: File = build({"_target_": "tsbench.data.reading.file.File"} | told | self._spelling, "dataset")()
        if samples and not predictor.head.probabilistic:
            raise UserError("This run's head gives a single guess; train with head=gaussian or hypotheses for samples.")
        if not 0 <= samples <= 1000:
            raise UserError("The number of samples must be from 0 to 1000.")
        file = file.of(data if isinstance(data, pd.DataFrame) else Path(data))
        answer = parts.task.answer(parts.evaluator(predictor), file, samples)
        if isinstance(data, pd.DataFrame):  # names are read as text; numbered series get their numbers back
            numbered = data.select_dtypes("integer").columns.intersection(answer.table.select_dtypes("str").columns)
            answer.table = answer.table.astype(data.dtypes[numbered].to_dict(), errors="ignore")
        return answer

    def predict(self, data: pd.DataFrame | str | Path, samples: int = 0) -> pd.DataFrame:
        """Apply the run to a DataFrame or a file. `samples` adds sampled futures to trajectories."""
        return self.answer(data, samples).table

    def evaluate(self, data: pd.DataFrame | None = None) -> Scores:
        """Test again, leaving the run's own files as they are. A run trained on a DataFrame needs it as `data`."""
        from tsbench.app.config.composition import default_data_dir

        if (root := self.config["dataset"].get("root")) and not Path(root).exists():
            self.config["dataset"]["root"] = default_data_dir()  # the run comes from another machine
        parts, predictor = self._loaded
        source = parts.source(data)
        if (fingerprint := source.fingerprint()) != self._folder.read("identity")["data"]:
            names = ", ".join(str(file) for file in source.files()[:3]) or "The data"
            raise UserError(f"{names}: the content differs from what this run was trained on (its hash has changed).")
        state = parts.task.state
        parts.task.prepare(source.read(parts.task.kind, fingerprint))
        output = RunFolder(self.path / "evaluation" / ("best" if self._epoch is None else f"epoch_{self._epoch}"))
        output.path.mkdir(parents=True, exist_ok=True)
        result = parts.describe(source) | {"metrics": {"test": parts.test(predictor, output.path)}}
        result["baselines"] = parts.baselines(fingerprint)
        parts.task.state = state
        output.write("scores", result)
        draw_run(output, result)
        print_scores(result)
        print(f"\nSaved in {output.path}")
        return result["metrics"]["test"]
