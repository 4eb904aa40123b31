"""tsbench from Python."""

from pathlib import Path
from typing import TYPE_CHECKING

from tsbench.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

    from tsbench.app.saved import Run


def train(*overrides: str, data: "pd.DataFrame | None" = None, config_dir: str | Path | None = None) -> "Run":
    """Train and test one run with the command line's overrides. `data` takes the place of dataset.path."""
    from tsbench.app.config.composition import compose, explained, quoted, to_settings, use_config_dir
    from tsbench.app.job import log_to_console, run_alone

    if not all(isinstance(override, str) for override in overrides):
        raise UserError('Give overrides as strings and a DataFrame by name: train("task.horizon=14", data=frame).')
    log_to_console()
    folder = Path(config_dir) if config_dir else None
    if folder:
        use_config_dir(folder)
    words = quoted([*overrides] if data is None else ["dataset=file", *overrides])
    with explained(words, folder):
        config = compose(words, folder)
        settings, path = to_settings(config, config.hydra.runtime.choices), Path(config.hydra.run.dir)
    return load(run_alone(settings, path.resolve(), data).path, trust=True)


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
