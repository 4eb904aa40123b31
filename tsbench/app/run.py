"""One run from settings to result: build, fit, test, save."""

import logging
import time
from contextlib import ExitStack
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from tsbench.app.config.identity import code_hash, config_hash
from tsbench.app.config.schema import Settings, targets
from tsbench.app.fitting import fit, fit_closed_form, pick_score
from tsbench.app.parts import Parts
from tsbench.data.source import Source
from tsbench.errors import UserError
from tsbench.hardware import peak_memory_mib, seed_everything
from tsbench.learning import distributed
from tsbench.learning.checkpoints import Checkpoints
from tsbench.learning.loggers import Logger
from tsbench.learning.trainer import Progress
from tsbench.models.assemble import refuse_oversized
from tsbench.models.predictor import Network, Predictor
from tsbench.reporting.plots import draw_run
from tsbench.store.claim import claimed
from tsbench.store.folder import FORMAT, RunFolder

log = logging.getLogger(__name__)
Result = dict[str, Any]


def run(parts: Parts, source: Source, home: RunFolder, sweep: str | None = None, name: str = "") -> tuple[Result, bool]:
    """The result (empty on all ranks but the first), and whether the folder held it already."""
    started, settings, leading = time.perf_counter(), parts.settings, distributed.rank() == 0
    distributed.on_first_rank(source.files)
    identity = identify(settings, source)
    with ExitStack() as held:

        def claim() -> tuple[RunFolder, bool]:
            working = held.enter_context(claimed(home, settings, identity, replace_stale=sweep is not None))
            return working, working.has("result")

        folder, finished = distributed.on_first_rank(claim)
        if finished:
            return folder.read("result") if leading else {}, True
        logger: Logger = parts.make("logger")() if leading else Logger()
        held.push(lambda failure, *_: logger.close(failed=failure is not None))
        run_id = config_hash(identity | {"folder": str(folder.path)})[:16]
        logger.start(folder.path, run_id, name or home.path.name, sweep, settings)

        predictor = build(parts, source, identity["data"])
        if leading:
            save_task(parts, folder)
        fitting_started = time.perf_counter()
        progress = fit(parts, predictor, folder, logger)
        if not leading:
            return {}, False
        result: Result = (
            {"format": FORMAT} | parts.describe(source) | describe(parts, predictor, progress) | {"hashes": identity}
        )
        result |= conclude(parts, predictor, progress, folder, time.perf_counter() - fitting_started)
        result["baselines"] = parts.baselines(identity["data"])

        wanted = settings["plots"] if settings["plots"] is not None else sweep is None or logger.wants_plots
        plots = draw_run(folder, result) if wanted else []
        seconds = result["seconds"]
        seconds["total"] = max(time.perf_counter() - started, seconds["train"] + seconds["test"])
        folder.write("result", result | {"peak_memory_mib": peak_memory_mib()})
        logger.result(result, plots)
        return folder.read("result"), False


def identify(settings: Settings, source: Source) -> dict[str, str]:
    return {
        "config": config_hash(settings),
        "data": source.fingerprint(),
        "code": code_hash(list(targets(settings))),
    }


def build(parts: Parts, source: Source, fingerprint: str) -> Predictor:
    task = parts.task
    task.prepare(source.read(task.kind, fingerprint))
    refuse_oversized(parts.predictor, task.spec)
    seed_everything(parts.settings["seed"])
    predictor = parts.predictor(task.spec).to(parts.device)
    if parts.options.refit and (isinstance(predictor, Network) or "train_and_val" not in task.samples):
        raise UserError("trainer.refit is for closed-form models on labelled cases; set trainer.refit=false.")
    sizes = " / ".join(f"{len(task.samples[split]):,}" for split in ("train", "val", "test"))
    model = f"{parts.settings['choices']['model']} with {count_parameters(predictor):,} parameters"
    log.info("%s on %s; %s training / validation / test windows.", model, parts.device, sizes)
    return predictor


def save_task(parts: Parts, folder: RunFolder) -> None:
    folder.write("task", {"spec": asdict(parts.task.spec), "state": parts.task.state})


def count_parameters(predictor: Predictor) -> int:
    return sum(weight.numel() for weight in predictor.parameters() if weight.requires_grad)


def conclude(parts: Parts, predictor: Predictor, progress: Progress, folder: RunFolder, fitted_in: float) -> Result:
    """Score validation, keep the model, and only then touch the test split."""
    task = parts.task
    val = task.score(parts.evaluator(predictor), "val")
    metric = parts.options.monitor if parts.options.monitor in val else task.criterion
    if parts.options.refit:
        fit_closed_form(parts, predictor, "train_and_val")
    if not progress.history:
        Checkpoints(folder.path / "checkpoints").save("best", predictor.state_dict())
    started = time.perf_counter()
    test = parts.test(predictor, folder.path)
    tested_in = time.perf_counter() - started
    save_task(parts, folder)  # scoring may have added to its state, as with a threshold
    return {
        "metrics": {"val": val, "test": test},
        "validation": {"metric": metric, "value": pick_score(val, metric)},
        "seconds": {
            "train": max(fitted_in, sum(epoch["seconds"] for epoch in progress.history)),
            "test": tested_in,
        },
    }


def describe(parts: Parts, predictor: Predictor, progress: Progress) -> Result:
    return {
        "parameters": count_parameters(predictor),
        "epochs": progress.epoch,
        "best_epoch": progress.best_epoch,
        "versions": {package: version(package) for package in ("tsbench", "torch")},
        "device": str(parts.device),
    }
