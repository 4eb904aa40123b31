"""Where a run's curves and scores go, besides its folder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from tsbench.errors import UserError

log = logging.getLogger(__name__)


class Logger:
    """Sends nothing anywhere."""

    wants_plots = False

    def start(self, folder: Path, run_id: str, name: str, group: str | None, config: dict[str, Any]) -> None:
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
        mode: Literal["online", "offline", "disabled"] = "online",
        project: str = "tsbench",
        entity: str | None = None,
    ) -> None:
        self.mode, self.project, self.entity = mode, project, entity
        self.run: Any = None

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            log.warning("W&B failed (%s). The run goes on, and its folder will hold every result.", error)

    def start(self, folder: Path, run_id: str, name: str, group: str | None, config: dict[str, Any]) -> None:
        import wandb

        if self.mode == "online" and not self._logged_in():
            raise UserError("W&B has no login: run 'wandb login', set WANDB_API_KEY or add logger.mode=offline.")
        with self._tolerant():
            self.run = wandb.init(
                project=self.project,
                entity=self.entity,
                mode=self.mode,
                dir=folder,
                id=run_id,
                resume="allow" if self.mode == "online" else None,
                name=name,
                group=group,
                tags=[config["protocol"]],
                config=config,
                settings=wandb.Settings(init_timeout=30, quiet=True, console="off"),
            )

    @staticmethod
    def _logged_in() -> bool:
        """Looks where wandb looks, without its prompt."""
        import requests
        import wandb

        settings = wandb.setup().settings
        return bool(
            settings.api_key or settings.identity_token_file or requests.utils.get_netrc_auth(settings.base_url)
        )

    def epoch(self, record: dict[str, float]) -> None:
        if self.run:
            with self._tolerant():
                self.run.log(record, step=int(record["epoch"]), commit=True)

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
