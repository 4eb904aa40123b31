"""Scores and saved arrays of values that are predicted cell by cell."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tsbench import masks
from tsbench.scoring.base import Means, Record
from tsbench.scoring.metrics import Scores, coverage_name

DRAWS = 30  # their levels (i + 1/2) / 30 include 5 % and 95 % exactly
MAX_ARRAY_BYTES = 2**26  # of one file that holds overlapping windows


def sample_quantile(ordered: Tensor, level: float) -> Tensor:
    """Of sorted, stratified samples [B, draws, ...]. Beyond the outermost it is the outermost."""
    draws = ordered.shape[1]
    position = min(max(round(level * draws - 0.5, 9), 0), draws - 1)
    return torch.lerp(ordered[:, math.floor(position)], ordered[:, math.ceil(position)], position % 1)


def pinball(miss: Tensor, level: float | Tensor) -> Tensor:
    """The loss of a quantile that lies `miss` below the truth."""
    return miss.relu().addcmul_(miss, torch.as_tensor(level - 1, dtype=miss.dtype))


def band_levels(level: float) -> tuple[float, float]:
    """The quantiles that bound an interval of this many per cent."""
    return (100 - level) / 200, (100 + level) / 200


class CellScores(Means):
    """Where there is a `unit` [B, 1, O], it is that of the scores in terms of the values; NaN if there is none."""

    def add_errors(self, error: Tensor, mask: Tensor, unit: Tensor | None) -> Tensor:
        """Returns each window's mean squared error."""
        error, mask = _in_unit(error, mask, unit)
        squares, count = error.square().sum((1, 2)), masks.count(mask)
        self.add("mse", squares, count)
        self.add("mae", error.abs(), count)
        return squares / (mask[0].numel() if masks.is_complete(mask) else mask.sum((1, 2)))

    def add_samples(self, ordered: Tensor, target: Tensor, mask: Tensor, unit: Tensor | None) -> None:
        levels = (torch.arange(DRAWS) + 0.5) / DRAWS
        crps, mask = _in_unit(2 * pinball(target[:, None] - ordered, levels[:, None, None]).mean(1), mask, unit)
        self.add("crps", crps, masks.count(mask))

    def add_coverage(self, level: float, low: Tensor, high: Tensor, target: Tensor, mask: Tensor) -> None:
        self.add(coverage_name(level), masks.masked((low <= target) & (target <= high), mask), masks.count(mask))

    def add_original(self, error: Tensor, mask: Tensor) -> None:
        """Errors in the data's units, zero where they do not count."""
        self.add("mse_original", error.double().square_(), masks.count(mask))
        self.add("mae_original", error.abs(), masks.count(mask))

    def add_percentages(self, error: Tensor, truth: Tensor, mask: Tensor) -> None:
        """Over the cells whose truth is not zero."""
        nonzero = masks.masked(truth != 0, mask)
        ratio, count = (error / truth).masked_fill_(~nonzero, 0), int(nonzero.count_nonzero())
        self.add("mape", ratio.abs(), count / 100)
        self.add("mspe", ratio.double().square_(), count)

    def scores(self) -> Scores:
        scores = super().scores()
        return scores | {f"r{name}": value**0.5 for name, value in scores.items() if name.startswith("mse")}


def _in_unit(error: Tensor, mask: Tensor, unit: Tensor | None) -> tuple[Tensor, Tensor]:
    """The errors, zero where they do not count, and where they do."""
    if unit is None:
        return masks.masked(error, mask), mask
    mask = mask & ~unit.isnan()
    return torch.where(mask, error / unit, 0), mask


def unit_of(score_std: np.ndarray, scaler_std: np.ndarray) -> Tensor | None:
    """[B, 1, O] from both [B, O]; None where the values are in the scores' unit already, which is usual."""
    if np.array_equal(score_std, scaler_std):
        return None
    return torch.from_numpy(score_std / scaler_std).float()[:, None]


class ArrayFiles:
    """pred.npy and true.npy, written a batch at a time. A cell that is not scored is NaN in true.npy.

    Overlapping windows repeat each row many times, so large files keep only one window in each `overlap`.
    """

    def __init__(self, record: Record, shape: tuple[int, int, int], overlap: int) -> None:
        self.paths = (record.folder / "pred.npy", record.folder / "true.npy")
        self.stride = overlap if 4 * math.prod(shape) > MAX_ARRAY_BYTES else 1
        if self.stride > 1:
            record.notes.append(
                f"pred.npy and true.npy hold one window in {self.stride}; task.all_arrays=true keeps all."
            )
        header = {"descr": "<f4", "fortran_order": False, "shape": (math.ceil(shape[0] / self.stride), *shape[1:])}
        for path in self.paths:
            with path.open("wb") as file:
                np.lib.format.write_array_header_1_0(file, header)

    def append(self, windows: Tensor, predicted: Tensor, truth: Tensor, mask: Tensor) -> None:
        kept = slice(-int(windows[0]) % self.stride, None, self.stride)
        for path, values in zip(
            self.paths, (predicted[kept], truth[kept].masked_fill(~mask[kept], torch.nan)), strict=True
        ):
            with path.open("ab") as file:
                np.ascontiguousarray(values.numpy(), "<f4").tofile(file)


def save_metrics_array(folder: Path, scores: Scores) -> None:
    """As Time-Series-Library writes it, with MAPE as a fraction."""
    fractions = scores | {"mape": scores.get("mape", np.nan) / 100}
    np.save(folder / "metrics.npy", [fractions.get(name, np.nan) for name in ("mae", "mse", "rmse", "mape", "mspe")])
