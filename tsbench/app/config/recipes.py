"""Sends the benchmarks' forecasting recipes, when they are given a user's file, to the recipe for files."""

import logging
from pathlib import Path

from tsbench.app.config.composition import known_keys

log = logging.getLogger(__name__)
FOR_BENCHMARKS = ("best_long_term_forecast", "best_short_term_forecast")
FOR_FILES = "experiment=best_forecast"


def with_best_recipe(overrides: list[str], config_dir: Path | None) -> list[str]:
    """A command that says more of the model or the task than the recipe for files can follow is left as it is."""
    values = {key.lstrip("+~"): value for key, _, value in (override.partition("=") for override in overrides)}
    if values.get("dataset") != "file" or values.get("experiment") not in FOR_BENCHMARKS:
        return overrides
    if any(key in ("model", "task", "protocol") or key.startswith(("model.", "model@")) for key in values):
        return overrides
    task_keys = {key for key in values if key.startswith("task.")}
    if not task_keys <= set(known_keys([FOR_FILES, "dataset=file"], config_dir)):
        return overrides
    log.warning("On a file, experiment=%s runs %s. Name a model= to keep it.", values["experiment"], FOR_FILES)
    return [FOR_FILES if override.startswith("experiment=") else override for override in overrides]
