"""Checkpoint files. They hold tensors and plain values only, and are read without running any code."""

import pickle
from pathlib import Path
from typing import Any

import torch

from tsbench.errors import UserError
from tsbench.files import atomically


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, name: str | int) -> Path:
        """`best` and epoch numbers hold weights; `last` holds all that resuming needs."""
        return self.folder / (f"epoch_{name}.pt" if isinstance(name, int) else f"{name}.pt")

    def save(self, name: str | int, state: dict[str, Any]) -> None:
        with atomically(self.path(name)) as partial, partial.open("wb") as file:
            try:
                torch.save(state, file)
            except RuntimeError as error:
                if isinstance(error.__context__, OSError):  # torch hides a full disk behind its failure to close
                    raise error.__context__ from None
                raise

    def load(self, name: str | int) -> dict[str, Any]:
        path = self.path(name)
        if not path.exists():
            kept = ", ".join(sorted(file.stem for file in self.folder.glob("[!.]*.pt"))) or "none"
            raise UserError(f"There is no {path} (kept: {kept}). trainer.save_every=N keeps every Nth epoch.")
        try:
            return torch.load(path, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError, EOFError, OSError) as error:
            raise UserError(f"{path} is damaged or is no tsbench checkpoint; copy it again or retrain.") from error
