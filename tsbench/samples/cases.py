"""Labelled cases, padded to one length."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from tsbench.data.kinds import Cases
from tsbench.data.limits import check_shape
from tsbench.data.scaling import Scaler
from tsbench.spec import Batch, Inputs, Samples


class CaseSamples(Samples):
    """Cases padded on the right. Gaps are interpolated but stay unobserved; an overlong case is resampled."""

    def __init__(self, cases: Cases, chosen: np.ndarray, scaler: Scaler, length: int, classes: list[str]) -> None:
        panel = cases.panel
        check_shape("The padded cases", len(chosen) * length, len(panel.columns))
        scaled = scaler.scale(panel)
        self.values = torch.zeros(len(chosen), length, len(panel.columns))
        self.observed = torch.zeros_like(self.values, dtype=torch.bool)
        for row, case in enumerate(chosen):
            values, observed = _fitted_to(scaled[panel.bounds[case] : panel.bounds[case + 1]], length)
            self.values[row, : len(values)], self.observed[row, : len(values)] = values, observed
        self.labels = [cases.labels[case] for case in chosen] if cases.labels else []
        self.classes = torch.zeros(len(chosen), dtype=torch.long)
        if self.labels:
            self.classes = torch.from_numpy(pd.Index(classes).get_indexer(self.labels)).clamp(min=0)

    def __len__(self) -> int:
        return len(self.values)

    def batch(self, rows: Tensor) -> Batch:
        target = self.classes[rows, None, None]
        return Batch(Inputs(self.values[rows], self.observed[rows]), target, torch.ones_like(target).bool(), rows)


def _fitted_to(case: np.ndarray, length: int) -> tuple[Tensor, Tensor]:
    observed = torch.from_numpy(~np.isnan(case))
    if not observed.all():
        case = pd.DataFrame(case).interpolate(limit_direction="both").fillna(0).to_numpy(np.float32, copy=True)
    values = torch.from_numpy(case)
    if len(values) <= length:
        return values, observed
    resampled = torch.nn.functional.interpolate(values.T[None], length, mode="linear", align_corners=True)[0].T
    return resampled, observed[torch.linspace(0, len(values) - 1, length).round().long()]
