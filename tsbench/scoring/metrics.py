"""Every score's name, unit and direction. Nothing here imports torch."""

import re
from dataclasses import dataclass
from typing import Literal

Scores = dict[str, float]


@dataclass(frozen=True)
class Metric:
    name: str
    unit: str
    best: Literal["lowest", "highest"] | float = "lowest"  # or the value that is ideal

    def error(self, value: float) -> float:
        """The value, turned so that lower is better."""
        if self.best == "lowest":
            return value
        if self.best == "highest":
            return -value
        return abs(value - float(self.best))


METRICS = {
    each.name: each
    for each in (
        Metric("mse", "scaled, squared"),
        Metric("mae", "scaled"),
        Metric("rmse", "scaled"),
        Metric("crps", "scaled"),
        Metric("mse_original", "the data's, squared"),
        Metric("mae_original", "the data's"),
        Metric("rmse_original", "the data's"),
        Metric("mape", "per cent"),
        Metric("smape", "per cent"),
        Metric("mspe", "ratio, squared"),
        Metric("mase", "ratio"),
        Metric("owa", "ratio"),
        Metric("wql", "ratio"),
        Metric("ade", "the data's"),
        Metric("fde", "the data's"),
        Metric("min_ade_20", "the data's"),
        Metric("min_fde_20", "the data's"),
        Metric("nll", "nats"),
        Metric("accuracy", "share", "highest"),
        Metric("precision", "share", "highest"),
        Metric("recall", "share", "highest"),
        Metric("f1", "share", "highest"),
        Metric("f1_point_adjusted", "share", "highest"),
        Metric("pr_auc", "share", "highest"),
        Metric("vus_pr", "share", "highest"),
        Metric("flagged", "share"),
    )
}


def coverage_name(level: float) -> str:
    return f"coverage_{level:g}"


def metric(name: str) -> Metric:
    """One that is not listed has no unit. As in scikit-learn, it is better when higher if its name ends in _score,
    and else when lower; so a report needs none of a user's code to rank by it."""
    if coverage := re.fullmatch(r"coverage_(\d+(?:\.\d+)?)", name):
        return Metric(name, "share", float(coverage[1]) / 100)
    return METRICS.get(name, Metric(name, "", "highest" if name.endswith("_score") else "lowest"))


def is_built_in(name: str) -> bool:
    return bool(metric(name).unit) or name in ("loss", "threshold")


def as_error(name: str, value: float) -> float:
    return metric(name).error(value)
