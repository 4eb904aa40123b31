"""Training steps and test passes, beside the literal forms with the same weights and batches."""

import copy
from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor, nn

from benchmarks.literal import LiteralTransformer, literal_timesnet
from benchmarks.timing import Prepared, Row, fastest, prepared, race, share_in
from tsbench.models.networks.timesnet import TimesBlock

# What a model trained on hourly data settles on. An untrained one picks periods that flatter the ratio.
TRAINED_PERIODS = (24, 21, 16, 12, 8)


def _pin_periods(block: TimesBlock, frequencies: Tensor) -> None:
    """A second softmax evens the weights out, so that no branch is skipped."""
    discover = block.periods

    def periods(x: Tensor) -> tuple[Tensor, Tensor]:
        return len(x) // frequencies[None], discover(x)[1].softmax(1)

    block.periods = periods


def our_step(parts: Prepared, model: nn.Module) -> Callable[[], object]:
    trainer = parts.trainer(model)
    rows = torch.randperm(len(trainer.samples), device=parts.device)[: parts.options.batch_size]
    return lambda: float(trainer.step(trainer.samples.batch(rows)))


def _plain_step(parts: Prepared, model: nn.Module) -> Callable[[], object]:
    optimizer = torch.optim.Adam(model.to(parts.device).parameters(), 1e-4)
    batch = next(parts.samples["train"].to(parts.device).batches(parts.options.batch_size))

    def step() -> float:
        optimizer.zero_grad()
        loss = model(batch)
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def timesnet_steps() -> Iterator[Row]:
    """The worst case, by size. recipes.py times the usual one."""
    for width, inner, horizon in ((16, 32, 96), (64, 64, 96), (128, 128, 96), (16, 32, 720), (64, 64, 720)):
        parts = prepared(
            f"dataset.channels=7 dataset.rows=8000 task.horizon={horizon} model.d_model={width} model.d_ff={inner}"
        )
        model = parts.predictor(parts.spec)
        frequencies = (96 + horizon) // torch.tensor(TRAINED_PERIODS, device=parts.device)
        literal = literal_timesnet(model, frequencies)
        for block in model.backbone.blocks:
            _pin_periods(block, frequencies)
        small = width * horizon < 2000
        ours = fastest(our_step(parts, model), 10 if small else 3)
        theirs = fastest(_plain_step(parts, literal), 3 if small else 1)
        what = f"TimesNet step with no branch skipped, d/f {width}/{inner}, horizon {horizon}"
        yield Row(what, ours, None, "literal block", theirs)


def timesnet_test() -> Iterator[Row]:
    parts = prepared("dataset.channels=7 dataset.rows=3100")
    model, test = parts.predictor(parts.spec), parts.samples["test"]
    parts.trainer(model).train_epoch()  # the periods settle in an epoch
    literal = parts.setup.evaluator(literal_timesnet(model))
    literal.batch_size = 1
    ours = fastest(partial(parts.problem.test.score, parts.setup.evaluator(model), {}), 3)
    theirs = fastest(partial(parts.problem.test.score, literal, {}), 1, warm_up=False)
    yield Row(f"TimesNet test pass, {len(test)} windows", ours, None, "literal block, one window at a time", theirs)


def transformer() -> Iterator[Row]:
    parts = prepared("experiment=transformer_zara1 dataset=synthetic")
    model = parts.predictor(parts.spec)
    literal = LiteralTransformer(copy.deepcopy(model))
    step = our_step(parts, model)
    ours, theirs = race(step, _plain_step(parts, literal), 2)
    what = f"Transformer step, 31.6 M parameters, batch 512 ({share_in(step)} matrix products)"
    yield Row(what, ours, None, "literal", theirs)
    inputs = next(parts.samples["train"].batches(512)).inputs

    def rollout() -> Tensor:
        return model.eval().predict(inputs).point.cpu()

    with torch.no_grad():
        ours, theirs = fastest(rollout, 3), fastest(lambda: literal.eval().rollout(inputs).cpu(), 1, warm_up=False)
        what = f"Transformer rollout, batch 512 ({share_in(rollout)} matrix products)"
    yield Row(what, ours, None, "literal", theirs)
