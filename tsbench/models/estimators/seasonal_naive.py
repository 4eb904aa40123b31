"""Baseline: repeat the last season, however long the look-back is."""

import numpy as np
import torch
from torch import Tensor

from tsbench.masks import is_complete
from tsbench.models.base import Estimator
from tsbench.models.layers.gaps import fill_forward
from tsbench.spec import Inputs


def last_rows(inputs: Inputs, count: int, outputs: int) -> Tensor:
    """[B, count, O] with gaps filled forwards. Rows before a series' first value take its last."""
    history, within_window = inputs.history, count <= inputs.values.shape[1]
    if history is None or (within_window and is_complete(inputs.observed)):
        return fill_forward(inputs.values, inputs.observed)[:, -count:, -outputs:]
    rows = history.last(count, filled=True)[..., -outputs:]
    rows = np.where(np.isnan(rows), rows[:, -1:], rows)
    return history.scaled(rows).nan_to_num(0).to(inputs.values.device)


class SeasonalNaive(Estimator):
    targets = ("future",)
    reads = ("history",)

    def forward(self, inputs: Inputs) -> Tensor:
        ahead = torch.arange(self.spec.horizon, device=inputs.values.device)
        return last_rows(inputs, self.spec.season, self.spec.outputs).index_select(1, ahead % self.spec.season)
