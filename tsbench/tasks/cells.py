"""Scores and saved arrays for tasks that predict values cell by cell."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tsbench import masks
from tsbench.scoring.metrics import Scores
from tsbench.spec import Batch, Prediction
from tsbench.tasks.base import Means

DRAWS = 30  # their levels (i + 1/2) / 30 include 5 % and 95 % exactly


def _ends(ordered: Tensor) -> tuple[Tensor, Tensor]:
    return ordered[:, 1], ordered[:, -2]


def interval(samples: Tensor) -> tuple[Tensor, Tensor]:
    return _ends(samples.sort(1).values)


class CellScores(Means):
    def add_batch(self, batch: Batch, prediction: Prediction) -> Tensor:
        """Scores on scaled values. Returns the errors, zero where they do not count."""
        error, count = masks.masked(prediction.point - batch.target, batch.mask), masks.count(batch.mask)
        self.add("mse", error.square(), count)
        self.add("mae", error.abs(), count)
        if prediction.samples is not None:
            ordered = prediction.samples.sort(1).values
            miss, (low, high) = batch.target[:, None] - ordered, _ends(ordered)
            levels = ((torch.arange(DRAWS) + 0.5) / DRAWS)[:, None, None]
            self.add("crps", 2 * (miss * (levels - (miss < 0).float())).mean(1) * batch.mask, count)
            self.add("coverage_90", (low <= batch.target) & (batch.target <= high) & batch.mask, count)
        return error

    def add_original(self, error: Tensor, truth: Tensor, mask: Tensor) -> None:
        """Both in the data's units. Percentage errors are fractions, over the cells whose truth is not zero."""
        count, nonzero = masks.count(mask), masks.masked(truth != 0, mask)
        self.add("mse_original", error.double().square_(), count)
        self.add("mae_original", error.abs(), count)
        ratio, count = (error / truth).masked_fill_(~nonzero, 0), int(nonzero.count_nonzero())
        self.add("mape", ratio.abs(), count)
        self.add("mspe", ratio.double().square_(), count)

    def scores(self) -> Scores:
        scores = super().scores()
        return scores | {f"r{name}": value**0.5 for name, value in scores.items() if name.startswith("mse")}


class ArrayFiles:
    """pred.npy and true.npy, written a batch at a time. A cell that is not scored is NaN in true.npy."""

    def __init__(self, folder: Path, shape: tuple[int, ...]) -> None:
        self.paths = (folder / "pred.npy", folder / "true.npy")
        for path in self.paths:
            with path.open("wb") as file:
                np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})

    def append(self, predicted: Tensor, truth: Tensor, mask: Tensor) -> None:
        for path, values in zip(self.paths, (predicted, truth.masked_fill(~mask, torch.nan)), strict=True):
            with path.open("ab") as file:
                np.ascontiguousarray(values.numpy(), "<f4").tofile(file)

    def finish(self, scores: Scores) -> None:
        order = ("mae", "mse", "rmse", "mape", "mspe")  # Time-Series-Library's
        np.save(self.paths[0].with_name("metrics.npy"), [scores.get(name, np.nan) for name in order])
