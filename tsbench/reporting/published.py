"""Figures from the papers, for runs whose setting is the paper's."""

import csv
from functools import cache
from importlib import resources
from typing import Any

# On these the strict protocol tests the same cases in the same way as the papers.
EITHER_PROTOCOL = ("long_term_forecast", "trajectory")
SUBJECT = ("task", "dataset", "variant", "model")


@cache
def _figures() -> dict[tuple[str, ...], list[dict[str, str]]]:
    figures: dict[tuple[str, ...], list[dict[str, str]]] = {}
    for figure in csv.DictReader((resources.files(__package__) / "published.csv").read_text().splitlines()):
        figures.setdefault(tuple(figure[key] for key in SUBJECT), []).append(figure)
    return figures


def published_figure(result: dict[str, Any], config: dict[str, Any]) -> str:
    """Such as "mse 0.384, Wu et al. 2023", or nothing."""
    if not _is_comparable(result, config):
        return ""
    facts = {f"{key}={value}" for key, value in result["setting"].items()} | {f"lookback={result['lookback']}"}
    for figure in _figures().get(tuple(result[key] for key in SUBJECT), []):
        if facts.issuperset(figure["case"].split()):
            return f"{figure['metric']} {figure['value']}, {figure['source']}"
    return ""


def _is_comparable(result: dict[str, Any], config: dict[str, Any]) -> bool:
    if config.get("task.train_fraction", 1) != 1 or result["head"] not in ("point", "categorical"):
        return False
    if "target" in result["setting"] or "block" in result["setting"]:  # the papers' figures are for neither
        return False
    return result["protocol"] == "published" or result["task"] in EITHER_PROTOCOL
