"""tsbench from Python."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tsbench.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

    from tsbench.app.saved import Run


def train(
    *overrides: str | Mapping[str, Any],
    data: Any = None,
    model: type | str | None = None,
    config_dir: str | Path | None = None,
) -> "Run":
    """Train and test one run. Overrides are the command line's, or dicts of them. `data` takes the place of
    dataset.path, and a class as `model` that of its YAML file."""
    from hydra.types import RunMode

    from tsbench.app.config.composition import compose, explained, to_settings
    from tsbench.app.job import run_alone

    words, folder = _command(overrides, data, model, config_dir, sweeping=False)
    with explained(words, folder, to_sweep="Call tsbench.sweep"):
        config = compose(words, folder)
        if config.hydra.mode == RunMode.MULTIRUN:
            raise UserError("These overrides name a sweep, and tsbench.train is for one run; call tsbench.sweep.")
        settings, path = to_settings(config, config.hydra.runtime.choices), Path(config.hydra.run.dir)
    run = load(run_alone(settings, path.resolve(), data).path, trust=True)
    run.frame = data
    return run


def sweep(
    *overrides: str | Mapping[str, Any],
    data: Any = None,
    model: type | str | list[type | str] | None = None,
    config_dir: str | Path | None = None,
) -> "pd.DataFrame":
    """Run what `tsbench -m` would, and return a row for each job. In a dict, a list holds the values to try."""
    from tsbench.app.config.classes import named_in
    from tsbench.app.job import Job
    from tsbench.app.job_table import job_table
    from tsbench.app.launch import launch_sweep

    words, folder = _command(overrides, data, model, config_dir, sweeping=True)
    return job_table(launch_sweep(Job(words, folder, data, caller=os.getpid(), classes=named_in(words))))


def _command(
    overrides: tuple[Any, ...], data: Any, model: Any, config_dir: str | Path | None, sweeping: bool
) -> tuple[list[str], Path | None]:
    from tsbench.app.config.composition import use_config_dir
    from tsbench.app.config.overrides import spell_out
    from tsbench.app.config.recipes import with_best_recipe

    folder = Path(config_dir).resolve() if config_dir else None
    if folder:
        use_config_dir(folder)
    if data is not None:
        overrides = ("dataset=file", *overrides)
    if model is not None:
        overrides = (*overrides, {"model": model})
    return with_best_recipe(spell_out(overrides, sweeping), folder), folder


def load(
    run: str | Path,
    *overrides: str,
    trust: bool = False,
    config_dir: str | Path | None = None,
    epoch: int | None = None,
) -> "Run":
    """Open a saved run. Without `trust`, it may name nothing but tsbench's own classes."""
    from tsbench.app.saved import Run

    if config_dir:
        from tsbench.app.config.composition import use_config_dir

        use_config_dir(Path(config_dir))
    return Run(Path(run), list(overrides), trust, epoch)
