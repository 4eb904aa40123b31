"""The windows of anomaly detection: normal ones to learn from, and ones that cover every row that is to be scored."""

import numpy as np

from tsbench.data.kinds import Panel
from tsbench.data.rows import covering, series_at
from tsbench.data.scaling import Scaler
from tsbench.samples.windows import Rows, Windows
from tsbench.spec import Spec


class NormalWindows(Windows):
    """Training windows, with each series' normal rows whole and unscaled for a `Detector`."""

    def __init__(self, rows: Rows, spec: Spec, origins: np.ndarray, normal: list[np.ndarray]) -> None:
        super().__init__(rows, spec, origins)
        self.normal = normal


class CoveringWindows(Windows):
    """They cover the rows from `starts` to the end of each series. `known` is the training series that each series
    continues, whose scale and threshold it takes."""

    def __init__(
        self, panel: Panel, known: np.ndarray, trained: Scaler, spec: Spec, starts: np.ndarray, stride: int
    ) -> None:
        ends = covering(starts, panel.bounds[1:], spec.lookback, min(stride, spec.lookback))
        series = series_at(panel, ends - 1)
        rows = Rows(panel, Scaler(panel.ids, *trained.at(known)), spec)
        super().__init__(rows, spec, ends, (panel.bounds[series], ends))
        self.panel, self.known, self.ends, self.series = panel, known, ends, series
        self.spans = [slice(start, end) for start, end in zip(starts, panel.bounds[1:], strict=True)]

    def steps(self) -> np.ndarray:
        """[windows, L] row numbers."""
        return np.maximum(self.ends[:, None] + np.arange(-self.spec.lookback, 0), 0)
