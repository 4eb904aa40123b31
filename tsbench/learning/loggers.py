"""Where a run's curves and scores go, besides its folder."""

import logging
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import PositiveFloat

from tsbench.errors import UserError

log = logging.getLogger(__name__)


class Logger:
    """Sends nothing anywhere."""

    wants_plots = False

    @contextmanager
    def running(self, folder: Path, name: str, group: str | None, config: dict[str, Any]) -> Iterator[None]:
        failed = True
        try:
            self.start(folder, name, group, config)
            yield
            failed = False
        finally:
            self.close(failed)

    def start(self, folder: Path, name: str, group: str | None, config: dict[str, Any]) -> None:
        pass

    def epoch(self, record: dict[str, float]) -> None:
        pass

    def result(self, result: dict[str, Any], plots: list[Path]) -> None:
        pass

    def close(self, failed: bool) -> None:
        pass


class WandbLogger(Logger):
    """One W&B run a job. A fault on W&B's side is logged and never stops the job."""

    wants_plots = True

    def __init__(
        self,
        mode: Literal["online", "offline", "disabled"] | None = None,
        project: str | None = None,
        entity: str | None = None,
        finish_timeout: PositiveFloat = 60,
    ) -> None:
        """What is None is left to wandb, which reads WANDB_MODE and the like, and its settings files."""
        self.mode, self.project, self.entity, self.finish_timeout = mode, project, entity, finish_timeout
        self.run: Any = None

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:
            log.warning("W&B failed (%s). The run goes on, and its folder will hold every result.", error)

    def start(self, folder: Path, name: str, group: str | None, config: dict[str, Any]) -> None:
        import wandb

        # A run that has logged epochs goes on under its id. Any other is new, even if its config has run before.
        id_file = folder / "wandb" / "run_id"
        resuming = id_file.exists() and (folder / "history.json").exists()
        if not resuming:
            id_file.parent.mkdir(exist_ok=True)
            id_file.write_text(secrets.token_hex(8))
        with self._tolerant():
            try:
                self.run = wandb.init(
                    project=self.project or wandb.setup().settings.project or "tsbench",
                    entity=self.entity,
                    mode=self.mode,
                    dir=folder,
                    id=id_file.read_text(),
                    resume="allow" if resuming else None,
                    name=name,
                    group=group,
                    tags=[config["protocol"]],
                    config=config,
                    settings=wandb.Settings(
                        init_timeout=30, finish_timeout=self.finish_timeout, quiet=True, console="off"
                    ),
                )
            except wandb.errors.UsageError as error:
                raise UserError(f"W&B refuses to start: {error} Or add logger.mode=offline.") from error
            self.run.define_metric("*", step_metric="epoch")

    def epoch(self, record: dict[str, float]) -> None:
        if self.run:
            with self._tolerant():
                self.run.log({re.sub(r"^(train|val|test)_", r"\1/", key): value for key, value in record.items()})

    def result(self, result: dict[str, Any], plots: list[Path]) -> None:
        import wandb

        if not self.run:
            return
        groups = result["metrics"] | {f"baseline/{name}": scores for name, scores in result["baselines"].items()}
        summary = {f"{group}/{name}": value for group, scores in groups.items() for name, value in scores.items()}
        with self._tolerant():
            self.run.log({f"plots/{plot.stem}": wandb.Image(str(plot)) for plot in plots})
            self.run.summary.update(summary | {key: result[key] for key in ("parameters", "best_epoch")})

    def close(self, failed: bool) -> None:
        if self.run:
            with self._tolerant():
                self.run.finish(exit_code=int(failed))
            self.run = None
