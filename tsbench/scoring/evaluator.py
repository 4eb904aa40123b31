"""Runs a predictor over samples without gradients."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import torch
from torch import Tensor

from tsbench.hardware import autocast
from tsbench.masks import count
from tsbench.models.assemble import plain
from tsbench.models.base import Estimator
from tsbench.models.predictor import Predictor
from tsbench.spec import Batch, Prediction, Samples, batch_size_for


@dataclass
class Evaluator:
    predictor: Predictor
    device: torch.device
    batch_size: int | None = None
    precision: str = "fp32"
    sampling: bool = True  # off while validating for a score that needs no samples
    measures_loss: bool = False
    _losses: list[tuple[float, int]] = field(default_factory=list, init=False)

    def __call__(self, samples: Samples, draws: int = 0) -> Iterator[tuple[Batch, Prediction]]:
        """Batches in order with their predictions. Targets and predictions come back on the CPU."""
        self.predictor.eval()
        self._losses = []
        if not self.sampling:
            draws = 0
        for batch in samples.to(self.device).batches(self.batch_size or batch_size_for(self.predictor.spec)):
            with torch.no_grad(), autocast(self.device, self.precision):
                if self.measures_loss:
                    prediction, loss = self.predictor.predict_with_loss(batch, draws)
                    self._losses.append((float(loss), count(batch.mask)))
                else:
                    prediction = self.predictor.predict(batch.inputs, draws, batch.rows)
            drawn = None if prediction.samples is None else _to_host(prediction.samples)
            on_host = Batch(batch.inputs, batch.target.cpu(), batch.mask.cpu(), batch.rows.cpu())
            yield on_host, Prediction(_to_host(prediction.point), drawn)

    def batches_in(self, samples: Samples) -> int:
        return -(-len(samples) // (self.batch_size or batch_size_for(self.predictor.spec)))

    @property
    def loss(self) -> float:
        """Over the last pass, each scored cell counting once."""
        return sum(loss * cells for loss, cells in self._losses) / max(1, sum(cells for _, cells in self._losses))


def evaluator_of(estimator: Estimator, device: torch.device, batch_size: int | None = None) -> Evaluator:
    """For an estimator that has no head yet, such as a baseline."""
    return Evaluator(plain(estimator).to(device), device, batch_size)


def _to_host(values: Tensor) -> Tensor:
    return values.float().cpu()
