"""Name the class of a short series."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from torch import Tensor

from tsbench.chart import Chart
from tsbench.data import terms
from tsbench.data.kinds import Cases, CaseSplits, Panel
from tsbench.data.limits import check_shape
from tsbench.data.scaling import Scaler
from tsbench.errors import UserError
from tsbench.models.base import Estimator
from tsbench.models.estimators.majority import Majority
from tsbench.models.layers.gaps import interpolate
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.metrics import Scores
from tsbench.spec import Batch, Inputs, Samples, Spec
from tsbench.tasks import series
from tsbench.tasks.base import EXAMPLES, Answer, Record, Share, Task

if TYPE_CHECKING:
    from tsbench.data.reading.file import File

log = logging.getLogger(__name__)
TEST_SHARE = 0.2


class CaseSamples(Samples):
    """Cases padded on the right. Gaps are interpolated but stay unobserved; an overlong case is resampled."""

    def __init__(self, panel: Panel, chosen: np.ndarray, scaler: Scaler, length: int, labels: list[str]) -> None:
        check_shape("The padded cases", len(chosen) * length, len(panel.columns))
        scaled, self.labels = scaler.scale(panel), [labels[case] for case in chosen] if labels else []
        self.values = torch.zeros(len(chosen), length, len(panel.columns))
        self.observed = torch.zeros_like(self.values, dtype=torch.bool)
        for row, case in enumerate(chosen):
            values = torch.from_numpy(scaled[None, panel.bounds[case] : panel.bounds[case + 1]])
            observed = ~values.isnan()
            values = interpolate(values.nan_to_num(0), observed)
            if values.shape[1] > length:
                values = torch.nn.functional.interpolate(values.mT, length, mode="linear", align_corners=True).mT
                observed = observed[:, torch.linspace(0, observed.shape[1] - 1, length).round().long()]
            self.values[row, : values.shape[1]], self.observed[row, : values.shape[1]] = values, observed
        self.classes = torch.zeros(len(chosen), dtype=torch.long)

    def __len__(self) -> int:
        return len(self.values)

    def batch(self, rows: Tensor) -> Batch:
        target = self.classes[rows, None, None]
        return Batch(Inputs(self.values[rows], self.observed[rows]), target, torch.ones_like(target).bool(), rows)


def stratified(labels: np.ndarray, cases: np.ndarray, share: float, spare: int) -> tuple[np.ndarray, np.ndarray]:
    """A share of each class, at least one case but leaving `spare`, and the rest. It is the same for every seed."""
    shuffled = np.random.default_rng(0).permutation(cases)
    members = (shuffled[labels[shuffled] == label] for label in np.unique(labels[cases]))
    taken = np.concatenate([own[: min(max(1, round(share * len(own))), len(own) - spare)] for own in members])
    return np.sort(taken), np.setdiff1d(cases, taken)


def _fit_scaler(panel: Panel, cases: np.ndarray) -> Scaler:
    return Scaler.standard(Panel.of({"": panel.values}), np.isin(panel.series_of_row, cases))


@dataclass
class Classification(Task):
    val_fraction: Annotated[float, Field(gt=0, lt=1)] = 0.2
    train_fraction: Share = 1.0

    kind = "cases"
    target = "label"
    shown = ("accuracy", "f1")
    criterion = "accuracy"

    def prepare(self, data: CaseSplits) -> None:
        own, other = data.train, data.test or data.train
        if not own.labels or not other.labels:
            raise UserError("The cases have no class labels; training and testing need them (dataset.label).")
        self._require_channels(other.panel, len(own.panel.columns))
        labels, known, test = np.array(own.labels), np.arange(len(own.labels)), np.arange(len(other.labels))
        if not data.test:
            test, known = stratified(labels, known, TEST_SHARE, spare=1)
        classes = sorted(map(str, set(labels[known])))
        if len(classes) < 2 or not len(test):
            raise UserError(
                f"{len(labels)} cases of {len(classes)} classes are too few; two classes of two are needed."
            )
        val, train = (known[:0], known) if self.published else stratified(labels, known, self.val_fraction, spare=1)
        train, _ = stratified(labels, train, self.train_fraction, spare=0)
        scaler = test_scaler = _fit_scaler(own.panel, train)
        length = int(own.panel.lengths[known].max())
        if self.published:
            test_scaler, length = (
                _fit_scaler(other.panel, test),
                max(length, int(other.panel.lengths[test].max())),
            )
        elif not len(val):
            log.warning("No class has a case to spare, so validation scores are those of the training cases.")
        self.spec = Spec("label", length, 1, len(own.panel.columns), 1, classes=len(classes))
        self.state = series.state_of(own.panel, scaler) | {"classes": classes}

        def samples(cases: Cases, chosen: np.ndarray, scaled_by: Scaler = scaler) -> CaseSamples:
            made = CaseSamples(cases.panel, chosen, scaled_by, length, cases.labels)
            made.classes = torch.from_numpy(pd.Index(classes).get_indexer(made.labels)).clamp(min=0)
            return made

        self.samples = {"train": samples(own, train), "test": samples(other, test, test_scaler)}
        self.samples["val"] = self.samples["test"] if self.published else samples(own, val if len(val) else train)
        self.samples["train_and_val"] = samples(own, np.union1d(train, val))

    @staticmethod
    def _require_channels(panel: Panel, channels: int) -> None:
        if len(panel.columns) != channels:
            raise UserError(f"These cases have {len(panel.columns)} channels and the training cases {channels}.")

    def monitor(self) -> str:
        """On a few dozen cases accuracy moves in steps too coarse to choose an epoch by."""
        return "accuracy" if self.published else "nll"

    def _cases(self, split: str) -> CaseSamples:
        cases = self.samples[split]
        assert isinstance(cases, CaseSamples)
        return cases

    def baselines(self) -> dict[str, Estimator]:
        majority = Majority(self.spec)
        majority.count(self._cases("train"))
        return {"majority": majority}

    def score(self, evaluate: Evaluator, split: str, record: Record | None = None) -> Scores:
        cases = self._cases(split)
        probabilities = torch.cat([prediction.point[:, 0] for _, prediction in evaluate(cases)]).numpy()
        # A class that training never saw gets a row of its own, and can only be missed.
        names = [*self.state["classes"], *sorted(set(cases.labels) - set(self.state["classes"]))]
        truth, matrix = pd.Index(names).get_indexer(cases.labels), np.zeros((len(names), len(names)), int)
        np.add.at(matrix, (truth, probabilities.argmax(1)), 1)
        involved = matrix.sum(0) + matrix.sum(1)
        padded = np.pad(probabilities, ((0, 0), (0, len(names) - self.spec.classes)))
        if record:
            record.charts.append(Chart("confusion matrix", matrix=matrix.tolist(), classes=names))
            np.save(record.folder / "pred.npy", probabilities)
            np.save(record.folder / "true.npy", truth)
        return {
            "accuracy": float(matrix.trace() / len(truth)),
            "f1": float((2 * matrix.diagonal()[involved > 0] / involved[involved > 0]).mean()),
            "nll": float(-np.log(padded[np.arange(len(truth)), truth].clip(1e-12)).mean()),
        }

    def answer(self, evaluate: Evaluator, file: "File", draws: int) -> Answer:
        panel, classes = file.labelled_cases(like=self.state["layout"]).panel, self.state["classes"]
        self._require_channels(panel, self.spec.channels)
        terms.require_same_step(panel, self.state)
        everything = np.arange(len(panel.ids))
        scaler = _fit_scaler(panel, everything) if self.published else Scaler.from_state(self.state["scaler"])
        cases = CaseSamples(panel, everything, scaler, self.spec.lookback, [])
        probabilities = torch.cat([prediction.point[:, 0] for _, prediction in evaluate(cases)]).numpy()
        table = terms.keys(panel, panel.bounds[:-1]).iloc[:, :-1]
        named = np.array(classes)[probabilities.argmax(1)]
        table[self.state["layout"].get("label") or "class"] = named
        charts = [Chart(f"{name}: {label}") for name, label in zip(panel.ids[:EXAMPLES], named, strict=False)]
        for chart, span in zip(charts, panel.spans(), strict=False):
            for name, values in zip(panel.columns[:EXAMPLES], panel.values[span].T, strict=False):
                chart.line(name, np.arange(len(values)), values)
        return Answer(table.join(pd.DataFrame(probabilities, columns=[f"p_{name}" for name in classes])), charts)
