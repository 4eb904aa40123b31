"""Windows that cover every row of a stretch, so that each row can be given a score."""

import numpy as np

from tsbench.data.kinds import Panel
from tsbench.data.rows import covering, series_at
from tsbench.data.scaling import Scaler
from tsbench.samples.windows import Rows, Windows
from tsbench.spec import Spec


class CoveringWindows(Windows):
    """They cover the rows from `starts` to the end of each series."""

    def __init__(self, panel: Panel, scaler: Scaler, spec: Spec, starts: np.ndarray, stride: int) -> None:
        ends = covering(starts, panel.bounds[1:], spec.lookback, min(stride, spec.lookback))
        series = series_at(panel, ends - 1)
        super().__init__(Rows(panel, scaler, spec), spec, ends, (panel.bounds[series], ends))
        self.panel, self.ends, self.series = panel, ends, series
        self.spans = [slice(start, end) for start, end in zip(starts, panel.bounds[1:], strict=True)]

    def steps(self) -> np.ndarray:
        """[windows, L] row numbers."""
        return np.maximum(self.ends[:, None] + np.arange(-self.spec.lookback, 0), 0)
