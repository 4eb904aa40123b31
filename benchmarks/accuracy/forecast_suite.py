"""The forecasting suite's tasks, windows and scores. The peers' environment imports it too, so it needs only pandas."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

KEYS = ["unique_id", "ds"]
LEVELS = (80, 90)


class Window(NamedTuple):
    past: pd.DataFrame
    future: pd.DataFrame  # the keys and the known covariates
    truth: pd.DataFrame


# Forecasts a window from its past and its future rows: the keys, y, and y_lower_NN and y_upper_NN for each level.
Predict = Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame]


@dataclass(frozen=True)
class SuiteTask:
    name: str
    path: Path
    horizon: int
    season: int  # for the score only
    window_count: int
    known: tuple[str, ...]
    seasonal_naive_mase: float

    def windows(self) -> Iterator[Window]:
        """The last horizons of each series, oldest first. A contender is fitted on the past of the first."""
        table = pd.read_csv(self.path, dtype={"unique_id": str}, parse_dates=["ds"])
        rows_after = table.groupby("unique_id").cumcount(ascending=False)
        for back in range(self.window_count * self.horizon, 0, -self.horizon):
            ahead = table[rows_after.between(back - self.horizon, back - 1)]
            yield Window(table[rows_after >= back], ahead.drop(columns="y"), ahead[[*KEYS, "y"]])

    def mase(self, window: Window, forecast: pd.DataFrame) -> float:
        """The mean of the finite ratios of each error to its series' mean seasonal change."""
        past = window.past
        changes = past.groupby("unique_id")["y"].diff(self.season).abs()
        units = window.truth["unique_id"].map(changes.groupby(past["unique_id"]).mean()).to_numpy()
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.abs(window.truth["y"].to_numpy() - forecast["y"].to_numpy()) / units
        return float(ratios[np.isfinite(ratios)].mean())

    def score(self, windows: list[Window], forecasts: list[pd.DataFrame]) -> dict[str, float]:
        """MASE over seasonal naive's, and each band's coverage in per cent, averaged over the windows."""
        rows = []
        for window, forecast in zip(windows, forecasts, strict=True):
            aligned = _aligned(forecast, window.truth)
            row = {"mase": self.mase(window, aligned) / self.seasonal_naive_mase}
            for level in LEVELS:
                row[f"coverage_{level}"] = _coverage(aligned, window.truth["y"].to_numpy(), level)
            rows.append(row)
        return pd.DataFrame(rows).mean().to_dict()


def _aligned(forecast: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """The forecast's rows in the order of the truth's. A contender gains nothing by leaving a row out."""
    forecast = forecast.astype({"unique_id": str, "ds": truth["ds"].dtype})
    aligned = truth[KEYS].merge(forecast, how="left", on=KEYS, validate="one_to_one")
    missing = aligned["y"].isna().to_numpy() & truth["y"].notna().to_numpy()
    if missing.any():
        raise ValueError(f"{missing.sum()} values were not forecast, such as {aligned[KEYS][missing].iloc[0].tolist()}")
    return aligned


def _coverage(forecast: pd.DataFrame, truth: np.ndarray, level: int) -> float:
    lower, upper = forecast[f"y_lower_{level}"].to_numpy(), forecast[f"y_upper_{level}"].to_numpy()
    inside = (lower <= truth) & (truth <= upper)
    return 100 * float(inside[~np.isnan(truth)].mean())


def read_tasks(folder: Path) -> dict[str, SuiteTask]:
    tasks = {}
    for row in pd.read_csv(folder / "tasks.csv", keep_default_na=False).itertuples():
        path, known = folder / f"{row.name}.csv", tuple(row.known.split())
        tasks[row.name] = SuiteTask(
            row.name, path, row.horizon, row.season, row.windows, known, row.seasonal_naive_mase
        )
    return tasks
