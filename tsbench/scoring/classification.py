"""Scores of class probabilities."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from tsbench.chart import Chart
from tsbench.errors import UserError
from tsbench.models.base import SelfValidating
from tsbench.progress import with_progress
from tsbench.samples.cases import CaseSamples
from tsbench.scoring.base import Calibration, Record, Scorer, hash_of
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.metrics import Scores


def probabilities_of(evaluate: Evaluator, cases: CaseSamples) -> np.ndarray:
    batches = with_progress(evaluate(cases), evaluate.batches_in(cases), "Classifying")
    return torch.cat([prediction.point[:, 0] for _, prediction in batches]).numpy()


def macro_f1(truth: np.ndarray, named: np.ndarray) -> float:
    """The mean over the classes that occur on either side. scikit-learn's would cost each job its slow import."""
    mentions = np.bincount(np.concatenate([truth, named]))
    hits = np.bincount(truth[truth == named], minlength=len(mentions))
    return float(np.mean(2 * hits[mentions > 0] / mentions[mentions > 0]))


@dataclass(frozen=True)
class ClassScorer(Scorer):
    samples: CaseSamples
    classes: list[str]

    def targets(self) -> str:
        return hash_of(self.samples.labels)

    def score(self, evaluate: Evaluator, calibration: Calibration, record: Record | None = None) -> Scores:
        return self._scores(probabilities_of(evaluate, self.samples), self.samples.labels, record)

    def _scores(self, probabilities: np.ndarray, labels: list[str], record: Record | None) -> Scores:
        # A class that training never saw gets a row of its own, and can only be missed.
        names = [*self.classes, *sorted(set(labels) - set(self.classes))]
        truth, named = pd.Index(names).get_indexer(labels), probabilities.argmax(1)
        of_truth = np.pad(probabilities, ((0, 0), (0, len(names) - len(self.classes))))[np.arange(len(truth)), truth]
        if record:
            matrix = np.zeros((len(names), len(names)), np.int64)
            np.add.at(matrix, (truth, named), 1)
            record.charts.append(Chart("confusion matrix", matrix=matrix.tolist(), classes=names))
            np.save(record.folder / "pred.npy", probabilities)
            np.save(record.folder / "true.npy", truth)
            record.save_losses("accuracy", truth == named, block=1)
        return {
            "accuracy": float((truth == named).mean()),
            "f1": macro_f1(truth, named),
            "nll": float(-np.log(of_truth.clip(1e-12)).mean()),
        }


class LeftOutScorer(ClassScorer):
    """Validation without validation cases: each training case is judged by the fit to all the others."""

    def score(self, evaluate: Evaluator, calibration: Calibration, record: Record | None = None) -> Scores:
        model = evaluate.predictor.model
        if not isinstance(model, SelfValidating):
            raise UserError(f"{type(model).__name__} needs validation cases; set task.val_fraction above 0.")
        logits, labels = model.left_out
        return self._scores(logits.softmax(1).numpy(), [self.classes[label] for label in labels.tolist()], record)
