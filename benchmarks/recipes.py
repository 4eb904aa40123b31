"""What a user waits for: TimesNet's recipes on their real data, with the periods and weights that training finds."""

import math
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from benchmarks.commands import tsbench
from benchmarks.literal import literal_timesnet
from benchmarks.timing import Prepared, Row, fastest, prepared
from tsbench.files import read_json
from tsbench.models.predictor import Predictor

# Epochs before the timed one. An untrained model picks other periods, and skips fewer branches.
SETTLING = {"timesnet_etth1": 2, "timesnet_imputation": 1, "timesnet_msl": 1, "timesnet_uea": 20}
ROUNDS = 3
STRETCH = 16  # batches of the literal model, whose time does not change from one to the next
LIGHT_WORK = """
import time
while True:
    until = time.monotonic() + 0.01
    while time.monotonic() < until:
        pass
    time.sleep(0.02)
"""


def epochs() -> Iterator[Row]:
    for recipe, settling in SETTLING.items():
        parts = prepared(f"experiment={recipe}")
        model = parts.new_predictor(parts.spec)
        ours, literal = _later_epoch(parts, model, settling), _literal_epoch(parts, model)
        # They take turns, so that a slow spell of the machine hits both.
        seconds, literal_seconds = np.min([(ours(), literal()) for _ in range(ROUNDS)], 0)
        what = f"`{recipe}`, an epoch with its validation, after {settling}"
        yield Row(what, seconds, None, f"literal model, scaled up from {STRETCH} batches", literal_seconds)


def _later_epoch(parts: Prepared, model: Predictor, settling: int) -> Callable[[], float]:
    trainer = parts.trainer(model)
    trainer.repeat(settling)

    def epoch() -> None:
        trainer.train_epoch()
        parts.problem.lesson.val.score(parts.setup.evaluator(model), {})

    return partial(fastest, epoch, 1, warm_up=False)


def _literal_epoch(parts: Prepared, model: Predictor) -> Callable[[], float]:
    """It validates as the reference does, a training batch at a time with their periods pooled, which is quicker."""
    literal, size = literal_timesnet(model), parts.options.batch_size
    trainer = parts.trainer(literal)
    train, val = trainer.samples, parts.samples["val"]
    batches = [train.batch(torch.randperm(len(train), device=parts.device)[:size]) for _ in range(STRETCH)]
    evaluate = replace(parts.setup.evaluator(literal), batch_size=size)
    steps, validated = trainer.passes * math.ceil(len(train) / size), min(len(val), STRETCH * size)

    def seconds() -> float:
        literal.train()
        training = fastest(lambda: [float(trainer.step(batch)) for batch in batches], 1, warm_up=False)
        validating = fastest(lambda: list(islice(evaluate(val), STRETCH)), 1, warm_up=False)
        return training * steps / STRETCH + validating * len(val) / validated

    return seconds


def precision() -> Iterator[Row]:
    """The whole recipe from process start, and in bfloat16 too where the processor has instructions for it."""
    has = torch.cpu.get_capabilities()
    has_bf16 = torch.cuda.is_available() or any(has.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    for name in ("fp32", "bf16") if has_bf16 else ("fp32",):
        measured = tsbench(f"experiment=timesnet_etth1 trainer.precision={name} hydra.run.dir={name}")
        scores = read_json(Path(name, "result.json"))["metrics"]["test"]
        trained = len(read_json(Path(name, "history.json")))
        outcome = f"{trained} epochs, test MSE {scores['mse']:.5f}, MAE {scores['mae']:.5f}"
        yield Row(f"`timesnet_etth1` whole, in {name}: {outcome}", *measured)


def neighbours() -> Iterator[Row]:
    def run(folder: str) -> float:
        return tsbench(f"experiment=timesnet_etth1 trainer.epochs=2 hydra.run.dir={folder}")[0]

    what, alone = "`timesnet_etth1` for two epochs, alone", run("alone")
    with ThreadPoolExecutor() as pool:
        together = max(pool.map(run, ("first", "second")))
    yield Row(what, alone, None, "the slower of two at once", together)
    with subprocess.Popen([sys.executable, "-c", LIGHT_WORK]) as light:
        try:
            disturbed = run("disturbed")
        finally:
            light.kill()
    yield Row(what, alone, None, "beside a program that is busy a third of the time", disturbed)
