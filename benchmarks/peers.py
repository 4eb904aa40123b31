"""tsbench beside other libraries, at equal sizes, batches and threads."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from benchmarks.commands import tsbench
from benchmarks.timing import Prepared, Row, command, fastest, prepared, share_in, short_trainer
from tsbench.learning.learners import ClosedForm

PEERS = Path(__file__).parents[1] / ".venv-peers"


def run_peers(jobs: list[dict[str, Any]], environment: Path = PEERS / "networks") -> tuple[list[float], float]:
    """What each of peer_side.py's jobs returns, and the seconds of the whole process."""
    Path("jobs.json").write_text(json.dumps(jobs))
    seconds, _ = command([str(environment / "bin/python"), str(Path(__file__).with_name("peer_side.py"))])
    return json.loads(Path("seconds.json").read_text()), seconds


def share_values(parts: Prepared) -> None:
    rows = parts.samples["train"].rows
    np.save("values.npy", rows.scaler.scale(rows.panel))


def training_job(parts: Prepared, steps: int) -> dict[str, Any]:
    spec, settings = parts.spec, parts.settings
    rows = int(0.7 * settings["dataset"]["rows"])
    shape = {"rows": rows, "channels": spec.channels, "horizon": spec.horizon, "batch": parts.options.batch_size}
    model = {"name": settings["choices"]["model"], "sizes": settings["model"]}
    return {"job": "training_steps", "steps": steps} | model | shape


def timesnet() -> Iterator[Row]:
    """neuralforecast's TimesNet reads one channel. No model here has trained for long, which flatters tsbench."""
    forecasting, filling = prepared("dataset.channels=1"), prepared("task=imputation dataset.channels=7")
    share_values(filling)
    batch = filling.options.batch_size
    filling_job = {"job": "imputation_epoch", "windows": 20 * batch, "batch": batch, "sizes": filling.settings["model"]}
    theirs, _ = run_peers([training_job(forecasting, 8), filling_job])
    ours = fastest(short_trainer(forecasting, 8).train_epoch, 2)
    yield Row("TimesNet, 8 steps, one channel", ours, None, "neuralforecast", theirs[0])
    ours = fastest(short_trainer(filling, 20).train_epoch, 2)
    yield Row("TimesNet imputation, 20 steps", ours, None, "PyPOTS", theirs[1])


def dlinear_job() -> Iterator[Row]:
    if not (folder := os.environ.get("TSBENCH_DATA")):
        return
    ours = tsbench("dataset=etth1 model=dlinear trainer.epochs=3")
    _, theirs = run_peers([{"job": "dlinear_job", "path": f"{folder}/ETT-small/ETTh1.csv", "epochs": 3}])
    yield Row("A whole DLinear job on ETTh1, 3 epochs", *ours, "neuralforecast", theirs)


def rocket() -> Iterator[Row]:
    for cases, channels, length in ((1000, 3, 50), (300, 6, 900)):
        table = pd.DataFrame(np.random.default_rng(0).normal(size=(cases * length, channels))).add_prefix("c")
        case, step = np.divmod(np.arange(len(table)), length)
        table.assign(case=case, t=step, label=case % 3).to_parquet("cases.parquet")
        parts = prepared(
            "task=classification dataset=file dataset.path=cases.parquet model=rocket model.features=10000"
        )
        train, model = parts.samples["train"], parts.predictor(parts.spec).to(parts.device)

        @torch.no_grad()
        def fit_and_predict(parts: Prepared = parts, model: Any = model) -> None:
            ClosedForm(parts.setup).fit(model, parts.problem.lesson)
            list(parts.setup.evaluator(model)(parts.samples["train"]))

        job = {"job": "minirocket", "cases": len(train), "channels": channels, "length": length, "features": 10_000}
        what = f"Rocket, 10,000 features: fit and predict {len(train)} cases of {channels} × {length}"
        ours, (theirs,) = fastest(fit_and_predict, 2), run_peers([job], PEERS)[0]
        yield Row(f"{what} ({share_in(fit_and_predict)} matrix products)", ours, None, "aeon's MiniRocket", theirs)
