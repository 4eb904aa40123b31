"""Figures from the papers, for runs whose setting is the paper's."""

import csv
from functools import cache
from importlib import resources
from typing import Any

# On these the strict protocol tests the same cases in the same way as the papers.
EITHER_PROTOCOL = ("long_term_forecast", "trajectory")


@cache
def _figures() -> list[dict[str, str]]:
    return list(csv.DictReader((resources.files(__package__) / "published.csv").read_text().splitlines()))


def published_figure(result: dict[str, Any], config: dict[str, Any]) -> str:
    usual = config["task.train_fraction"] == 1 and result["head"] in ("point", "categorical")
    comparable = result["protocol"] == "published" or result["task"] in EITHER_PROTOCOL
    if not (usual and comparable) or {"target", "block"} & set(result["setting"]):
        return ""
    facts = {f"{key}={value}" for key, value in (result["setting"] | {"lookback": result["lookback"]}).items()}
    for figure in _figures():
        if all(figure[key] == result[key] for key in ("task", "dataset", "variant", "model")) and facts >= set(
            figure["case"].split()
        ):
            return f"{figure['metric']} {figure['value']}, {figure['source']}"
    return ""
