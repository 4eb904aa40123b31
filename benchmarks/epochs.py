"""Stretches of an epoch, batching included, beside plain torch and neuralforecast."""

from collections.abc import Callable, Iterator

import torch
from torch.nn import functional as F

from benchmarks import peers, plain
from benchmarks.timing import Prepared, Row, prepared, race, share_in, short_trainer
from tsbench.learning.trainer import Trainer
from tsbench.spec import Batch

SHAPES = {
    "7 channels, horizon 96": ("dataset.channels=7 dataset.rows=12400 trainer.batch_size=32", 24),
    "321 channels, horizon 720": ("dataset.channels=321 dataset.rows=3600 task.horizon=720 trainer.batch_size=4", 3),
}


def _plain_epoch(parts: Prepared, steps: int) -> Callable[[], object]:
    """The leanest loop that one would write: windows are views of a tensor, and there is no DataLoader."""
    spec, settings, size = parts.spec, parts.settings, parts.options.batch_size
    model = plain.MODELS[settings["choices"]["model"]](spec, **settings["model"]).to(parts.device)
    optimizer, rows = torch.optim.Adam(model.parameters()), parts.samples["train"].to(parts.device).rows
    windows = rows.values.contiguous().unfold(0, spec.lookback + spec.horizon, 1).mT
    times = rows.time.unfold(0, spec.lookback, 1).mT

    def epoch() -> float:
        for chosen in torch.randperm(steps * size, device=parts.device).split(size):
            past, future = windows[chosen].split([spec.lookback, spec.horizon], 1)
            optimizer.zero_grad()
            loss = F.mse_loss(model(past, times[chosen]), future)
            loss.backward()
            optimizer.step()
        return loss.item()

    return epoch


def models() -> Iterator[Row]:
    for shape, (overrides, steps) in SHAPES.items():
        problems = {name: prepared(f"{overrides} model={name}") for name in plain.MODELS}
        peers.share_values(problems["dlinear"])
        theirs, _ = peers.run_peers([peers.training_job(parts, steps) for parts in problems.values()])
        for (name, parts), neuralforecast in zip(problems.items(), theirs, strict=True):
            epoch = short_trainer(parts, steps).train_epoch
            ours, stock = race(epoch, _plain_epoch(parts, steps), 30 if name == "dlinear" else 4)
            what = f"{name}, {steps} steps, {shape}"
            yield Row(f"{what} ({share_in(epoch)} matrix products)", ours, None, "plain torch", stock)
            yield Row(what, ours, None, "neuralforecast", neuralforecast)


def overhead() -> Iterator[Row]:
    """The same epoch with batches gathered beforehand and nothing but the model and the optimizer in the loop."""
    for name, steps, rounds in (("timesnet", 8, 5), ("itransformer", 32, 15), ("dlinear", 264, 20)):
        parts = prepared(f"dataset.channels=7 dataset.rows=12400 model={name} optimizer.lr=1e-9")
        trainer = short_trainer(parts, steps)
        order = torch.randperm(len(trainer.samples), device=parts.device)
        batches = [trainer.samples.batch(rows) for rows in order.split(parts.options.batch_size)]

        def bare(trainer: Trainer = trainer, batches: list[Batch] = batches) -> float:
            for batch in batches:
                trainer.clear_gradients()
                loss = trainer.predictor(batch)
                loss.backward()
                trainer.optimizer.step()
            return loss.item()

        whole, alone = race(trainer.train_epoch, bare, rounds)
        what = f"{name}, {steps} steps ({1 - alone / whole:.0%} outside)"
        yield Row(what, whole, None, "its model and optimizer alone", alone)
