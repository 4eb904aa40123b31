"""The one training loop."""

import inspect
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Annotated, Any, Literal, cast

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor
from torch.optim.lr_scheduler import LRScheduler
from torch.optim.swa_utils import AveragedModel

from tsbench.errors import UserError
from tsbench.hardware import DeviceName, autocast, seed_everything
from tsbench.learning import distributed
from tsbench.learning.checkpoints import Checkpoints
from tsbench.models.predictor import Predictor
from tsbench.progress import with_progress
from tsbench.spec import Batch, Samples, batch_size_for

log = logging.getLogger(__name__)
Record = dict[str, float]
CHECK_EVERY = 50  # steps between looks at the loss, each of which stalls an accelerator
CELLS_AT_ONCE = 2**22  # a batch of more goes through the model in pieces, whose gradients add up


@dataclass(frozen=True)
class Options:
    """The `trainer` keys of the config."""

    epochs: PositiveInt = 10
    batch_size: PositiveInt = 32
    min_epoch_steps: PositiveInt = 1
    eval_batch_size: PositiveInt | None = None
    patience: PositiveInt | None = 3
    min_delta: NonNegativeFloat = 0.0
    monitor: str | None = None
    clip_norm: PositiveFloat | None = None
    average: Annotated[float, Field(gt=0, lt=1)] | None = None
    keep_start: bool = False
    refit: bool = False
    save_every: PositiveInt | None = None
    device: DeviceName = "auto"
    precision: Literal["fp32", "bf16", "fp16"] = "fp32"


@dataclass
class Progress:
    history: list[Record] = field(default_factory=list)
    best_epoch: int = 0
    best_error: float = math.inf

    @property
    def epoch(self) -> int:
        return len(self.history)


def _fastest_form(make_optimizer: partial[torch.optim.Optimizer]) -> dict[str, bool]:
    """Left to itself on a CPU, torch updates one weight after another from Python. A form in the config stands."""
    forms = [form for form in ("fused", "foreach") if form in inspect.signature(make_optimizer).parameters]
    if not forms or any(make_optimizer.keywords.get(form) is not None for form in forms):
        return {}
    return {forms[0]: True}


class Trainer:
    def __init__(
        self,
        options: Options,
        predictor: Predictor,
        samples: Samples,
        make_optimizer: partial[torch.optim.Optimizer],
        make_scheduler: Callable[..., LRScheduler],
        checkpoints: Checkpoints,
        seed: int,
    ) -> None:
        self.options, self.predictor, self.samples = options, predictor, samples
        self.checkpoints, self.seed = checkpoints, seed
        self.device = samples.device
        self.replica = distributed.replicate(predictor)
        self.weights = [weight for weight in predictor.parameters() if weight.requires_grad]
        self.optimizer = make_optimizer(self.weights, **_fastest_form(make_optimizer))
        steps = math.ceil(len(samples) / options.batch_size)
        self.passes = math.ceil(options.min_epoch_steps / steps)
        self.scheduler = make_scheduler(self.optimizer, self.passes * steps, options.epochs)
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=options.precision == "fp16")
        # What is validated and kept: the weights themselves, or their moving average.
        self.average = AveragedModel(predictor, multi_avg_fn=self._move_average) if options.average else None
        self.candidate = cast(Predictor, self.average.module) if self.average else predictor
        self.progress = Progress()

    def fit(
        self, validate: Callable[[Predictor], tuple[float, Record]], report: Callable[[list[Record]], None]
    ) -> Progress:
        """Train until done. `validate` returns the error to minimise and the scores to record."""
        if self.options.keep_start and not self.progress.epoch:
            self.progress.best_error, _ = distributed.on_first_rank(lambda: validate(self.candidate))
            distributed.on_first_rank(lambda: self.checkpoints.save("best", self.candidate.state_dict()))
        while not self._finished():
            started = time.perf_counter()
            record = {"epoch": self.progress.epoch + 1, "lr": float(self.scheduler.get_last_lr()[0])}
            record["train_loss"] = self.train_epoch()
            error, scores = distributed.on_first_rank(lambda: validate(self.candidate))
            self._require_finite(error, "validation score")
            self.progress.history.append(record | scores | {"seconds": time.perf_counter() - started})
            if error < self.progress.best_error - self.options.min_delta:
                self.progress.best_epoch, self.progress.best_error = self.progress.epoch, error
            if distributed.rank() == 0:
                self._save()
                report(self.progress.history)
        return self.progress

    def repeat(self, epochs: int) -> None:
        """Train for as long as an earlier run did, without validating."""
        for epoch in range(1, epochs + 1):
            self.progress.history.append({"epoch": epoch, "train_loss": self.train_epoch()})

    def _finished(self) -> bool:
        stalled = self.progress.epoch - self.progress.best_epoch
        return self.progress.epoch >= self.options.epochs or stalled >= (self.options.patience or math.inf)

    def train_epoch(self) -> float:
        epoch = self.progress.epoch + 1
        seed_everything(self.seed, epoch)
        orders = (torch.randperm(len(self.samples)).to(self.device) for _ in range(self.passes))
        batches = [rows for order in orders for rows in order.split(self.options.batch_size)]
        seed_everything(self.seed, epoch, distributed.rank())
        self.predictor.train()
        mine, shares = zip(*map(distributed.my_share, batches), strict=True)
        losses = torch.empty(len(batches), device=self.device)  # small tensors kept in a list would fragment the heap
        title = f"epoch {epoch}/{self.options.epochs}"
        for done, loss in enumerate(with_progress(self._steps(list(mine), shares), len(batches), title), 1):
            losses[done - 1] = loss
            if done % CHECK_EVERY == 0:
                recent = distributed.mean_over_ranks(losses[done - CHECK_EVERY : done].mean())
                self._require_finite(recent, f"training loss by step {done}")
        sizes = torch.tensor([len(rows) for rows in batches], device=self.device)
        mean = distributed.mean_over_ranks((losses * sizes).sum() / sizes.sum())
        self._require_finite(mean, "training loss")
        return mean

    def _steps(self, batches: list[Tensor], shares: Sequence[float]) -> Iterator[Tensor]:
        """Takes a step on each batch's rows, and gives its loss."""
        spec, size = self.predictor.spec, self.options.batch_size
        pieces = math.ceil(size * (spec.lookback + spec.horizon) * spec.channels / CELLS_AT_ONCE)
        if pieces > 1 and not self.predictor.model.pools_batch:
            return (self._step_in_pieces(rows, pieces, share) for rows, share in zip(batches, shares, strict=True))
        together = max(1, batch_size_for(spec, 2048) // size)
        return map(self.step, self.samples.gathered(batches, together), shares)

    def step(self, batch: Batch, share: float = 1) -> Tensor:
        self.clear_gradients()
        loss = self._add_gradients(batch, share)
        self._update()
        return loss

    def _step_in_pieces(self, rows: Tensor, count: int, share: float) -> Tensor:
        self.clear_gradients()
        pieces, loss = rows.chunk(count), torch.zeros((), device=self.device)
        for piece in pieces:
            with nullcontext() if piece is pieces[-1] else distributed.without_exchange(self.replica):
                loss += self._add_gradients(self.samples.batch(piece), share * len(piece) / len(rows))
        self._update()
        return loss

    def _add_gradients(self, batch: Batch, share: float) -> Tensor:
        with autocast(self.device, self.options.precision):
            loss = self.replica(batch) if share == 1 else self.replica(batch) * share
        self.scaler.scale(loss).backward()
        return loss.detach()

    def _update(self) -> None:
        if self.options.clip_norm:
            self.scaler.unscale_(self.optimizer)
            torch.nn.utils.clip_grad_norm_(self.weights, self.options.clip_norm)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.scheduler.step()
        if self.average:
            self.average.update_parameters(self.predictor)

    def clear_gradients(self) -> None:
        """What `zero_grad` does, without its wrappers, which take a twentieth of a small model's step."""
        for weight in self.weights:
            weight.grad = None

    def _move_average(self, averaged: Any, current: Any, _count: Any) -> None:
        steps = self.scheduler.last_epoch
        decay = min(self.options.average or 0, steps / (steps + 9))  # forget the random start quickly
        torch._foreach_lerp_(averaged, current, 1 - decay)

    def _require_finite(self, value: float, what: str) -> None:
        if math.isfinite(value):
            return
        kept = f"The checkpoint of epoch {self.progress.best_epoch} is kept" if self.progress.epoch else None
        raise UserError(
            f"The {what} of epoch {self.progress.epoch + 1} is {value}: training diverged at learning rate "
            f"{self.scheduler.get_last_lr()[0]:.3g} in {self.options.precision}. {kept or 'No epoch finished'}. "
            "Lower optimizer.lr, set trainer.clip_norm=1 or use trainer.precision=fp32."
        )

    def _parts(self) -> dict[str, Any]:
        parts: dict[str, Any] = {"model": self.predictor, "optimizer": self.optimizer, "scheduler": self.scheduler}
        parts["scaler"] = self.scaler
        if self.average:
            parts["average"] = self.average
        return parts

    def _save(self) -> None:
        epoch, every = self.progress.epoch, self.options.save_every
        if epoch == self.progress.best_epoch:
            self.checkpoints.save("best", self.candidate.state_dict())
        if every and epoch % every == 0:
            self.checkpoints.save(epoch, self.candidate.state_dict())
        # Written last: a kill before this point repeats the epoch, to the same weights.
        state = {name: part.state_dict() for name, part in self._parts().items()}
        self.checkpoints.save("last", state | {"progress": asdict(self.progress)})

    def resume(self) -> None:
        state = self.checkpoints.load("last")
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.progress = Progress(**state["progress"])
        log.info("Resuming after epoch %d.", self.progress.epoch)
