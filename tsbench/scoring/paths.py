"""Scores of predicted paths, in the data's units."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tsbench.chart import Chart
from tsbench.samples.track_windows import TrackWindows
from tsbench.scoring.base import Calibration, Means, Record, Scorer, examples_in, hash_of
from tsbench.scoring.evaluator import Evaluator
from tsbench.scoring.metrics import Scores
from tsbench.spec import Prediction

DRAWS = 20


def futures_of(windows: TrackWindows, rows: Tensor, prediction: Prediction) -> Tensor:
    """[B, 1 + draws, H, 2] positions: the single guess, then the samples."""
    drawn = [] if prediction.samples is None else [prediction.samples]
    return windows.to_positions(rows, torch.cat([prediction.point[:, None], *drawn], 1))


@dataclass(frozen=True)
class PathScorer(Scorer):
    samples: TrackWindows
    centre: np.ndarray

    def targets(self) -> str:
        return hash_of(self.samples.now.cpu(), self.samples.view.horizon)

    def score(self, evaluate: Evaluator, calibration: Calibration, record: Record | None = None) -> Scores:
        windows, means, kept = self.samples, Means(), []
        for batch, prediction in evaluate(windows, DRAWS):
            futures = futures_of(windows, batch.rows, prediction)
            past, truth = windows.paths(batch.rows).cpu().split([windows.view.lookback, windows.view.horizon], 1)
            distance = (futures - truth[:, None]).norm(dim=-1)
            for name, errors in (("ade", distance.mean(-1)), ("fde", distance[..., -1])):
                means.add(name, errors[:, 0])
                if prediction.samples is not None:
                    means.add(f"min_{name}_{DRAWS}", errors[:, 1:].amin(1))
            if record:
                kept.append(torch.stack([futures[:, 0], truth]).numpy() + self.centre)
                for index in examples_in(batch.rows, len(windows)):
                    title = f"test window {batch.rows[index]}"
                    record.charts.append(path_chart(title, self.centre, past[index], futures[index], truth[index]))
        if record:
            predicted, true = np.concatenate(kept, 1)
            np.save(record.folder / "pred.npy", predicted)
            np.save(record.folder / "true.npy", true)
            record.save_losses("ade", np.linalg.norm(predicted - true, axis=-1).mean(1), len(windows.offsets))
        return means.scores()


def path_chart(title: str, centre: np.ndarray, past: Tensor, futures: Tensor, truth: Tensor | None = None) -> Chart:
    def onward(path: Tensor) -> np.ndarray:
        return (torch.cat([past[-1:], path]).numpy() + centre).T

    chart = Chart(title, axis="plane")
    chart.line("observed", *(past.numpy() + centre).T)
    if truth is not None:
        chart.line("true", *onward(truth))
    chart.line("predicted", *onward(futures[0]))
    chart.samples = [onward(sample).tolist() for sample in futures[1:]]
    return chart
