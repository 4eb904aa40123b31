"""One run from settings to result: pose the problem, fit, calibrate, test, and refit."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from tsbench.app import summary
from tsbench.app.config.identity import code_hash, config_hash
from tsbench.app.config.schema import Settings, targets
from tsbench.app.parts import Parts
from tsbench.data.source import Source
from tsbench.errors import UserError
from tsbench.hardware import peak_memory_mib
from tsbench.learning import distributed
from tsbench.learning.checkpoints import Checkpoints
from tsbench.learning.ensemble import learner_for
from tsbench.learning.learners import ClosedForm, hand_over_choices, pick_score
from tsbench.learning.lesson import Learned, Lesson
from tsbench.learning.loggers import Logger
from tsbench.learning.trainer import Record as Epoch
from tsbench.models.assemble import plain
from tsbench.models.predictor import Predictor
from tsbench.reporting.closing import number
from tsbench.reporting.plots import draw_run
from tsbench.reporting.spreadsheet import to_csv
from tsbench.scoring.base import Calibration, Record
from tsbench.scoring.metrics import Scores
from tsbench.store.claim import claimed
from tsbench.store.folder import FORMAT, RunFolder
from tsbench.tasks.base import Posed, Problem

log = logging.getLogger(__name__)
Result = dict[str, Any]
_baseline_scores: dict[str, dict[str, Scores]] = {}


@dataclass(frozen=True)
class Bench:
    """What the steps of a run work with."""

    parts: Parts
    source: Source
    fingerprint: str  # of the data
    folder: RunFolder
    logger: Logger

    @property
    def checkpoints(self) -> Checkpoints:
        return Checkpoints(self.folder.path / "checkpoints")

    def save_tested(self, predictor: Predictor, posed: Posed) -> None:
        self.checkpoints.save("best", predictor.state_dict())
        self.folder.write("task", asdict(posed))

    def save_refitted(self, predictor: Predictor, posed: Posed) -> None:
        self.checkpoints.save("refit", predictor.state_dict())
        self.folder.write("refit", asdict(posed))


def train_and_test(bench: Bench) -> Result:
    """Every rank trains; the first alone scores and writes."""
    parts, first_rank = bench.parts, distributed.on_first_rank
    data = parts.read(bench.source, bench.fingerprint)
    problem = parts.task.pose(data)
    first_rank(lambda: bench.folder.write("task", asdict(Posed(problem.spec, problem.state))))

    started = time.perf_counter()
    predictor, learned = fit(bench, problem)
    calibration, val = first_rank(lambda: validate(parts, problem, predictor))
    if problem.train_and_val:
        predictor = fit_again(parts, predictor, learned, replace(problem.lesson, train=problem.train_and_val))
    first_rank(lambda: bench.save_tested(predictor, Posed(problem.spec, problem.state, calibration)))
    seconds = {"train": max(time.perf_counter() - started, sum(epoch["seconds"] for epoch in learned.history))}

    result = first_rank(lambda: test(bench, problem, predictor, calibration))
    if parts.options.refit:
        started = time.perf_counter()
        refit(bench, data, problem, predictor, learned, calibration)
        seconds["refit"] = time.perf_counter() - started

    result["metrics"]["val"] = val
    result["validation"] = judgement(parts, problem, val)
    result["seconds"] |= seconds
    return result | summary.of_model(parts, predictor, learned)


def fit(bench: Bench, problem: Problem) -> tuple[Predictor, Learned]:
    parts, lesson = bench.parts, problem.lesson
    predictor = parts.new_predictor(problem.spec)
    summary.announce(parts, predictor, problem)
    on_epoch = partial(_report_epoch, bench, parts.options.monitor or lesson.monitor)
    learner = learner_for(predictor, replace(parts.setup, checkpoints=bench.checkpoints, on_epoch=on_epoch))
    learned = learner.fit(predictor, lesson)
    if learned.history and distributed.rank() == 0:
        bench.folder.write("history", learned.history)
    return predictor, learned


def _report_epoch(bench: Bench, monitor: str, history: list[Epoch]) -> None:
    last = history[-1]
    bench.folder.write("history", history)
    bench.logger.epoch(last)
    loss, score = number(last["train_loss"]), number(last[f"val_{monitor}"])
    log.info("epoch %2d  loss %s  validation %s %s  %.1f s", last["epoch"], loss, monitor, score, last["seconds"])


def validate(parts: Parts, problem: Problem, predictor: Predictor) -> tuple[Calibration, Scores]:
    calibration = problem.calibrate(parts.setup.evaluator(predictor))
    return calibration, parts.setup.scores(problem.lesson.val, predictor, calibration)


def judgement(parts: Parts, problem: Problem, val: Scores) -> dict[str, Any]:
    """The validation score by which this run is compared with others."""
    name = parts.options.monitor if parts.options.monitor in val else problem.lesson.criterion
    return {"metric": name, "value": pick_score(val, name)}


def test(bench: Bench, problem: Problem, predictor: Predictor, calibration: Calibration) -> Result:
    """Scores the model and the baselines, and leaves predictions, tables and charts in the folder."""
    started, record = time.perf_counter(), Record(bench.folder.path)
    scores = bench.parts.setup.scores(problem.test, predictor, calibration, record)
    if broken := [name for name, value in scores.items() if not math.isfinite(value)]:
        raise UserError(f"The test {broken[0]} is not finite. Look for extreme values in the test data.")
    bench.folder.write("charts", [asdict(chart) for chart in record.charts])
    for name, table in record.tables.items():
        to_csv(table, bench.folder.path / f"{name}.csv")
    return summary.of_problem(bench.parts, bench.source, problem) | {
        "notes": [*problem.notes, *summary.ignored(bench.parts, predictor, problem), *record.notes],
        "paired": record.paired,
        "metrics": {"test": scores},
        "seconds": {"test": time.perf_counter() - started},
        "baselines": _baselines(bench, problem),
    }


def _baselines(bench: Bench, problem: Problem) -> dict[str, Scores]:
    """Scored once for all of a sweep's jobs that pose the same problem."""
    settings, setup = bench.parts.settings, bench.parts.setup
    posed_alike = [settings.get(name) for name in ("dataset", "task", "protocol", "metrics")]
    key = repr([bench.fingerprint, problem.test.targets(), posed_alike])
    if key not in _baseline_scores or setup.own_metrics:  # a notebook may have redefined those
        scores = {}
        for name, baseline in problem.baselines.items():
            evaluate = setup.evaluator(plain(baseline))
            ClosedForm(setup).fit(evaluate.predictor, problem.lesson)
            scores[name] = setup.scores(problem.test, evaluate.predictor, problem.calibrate(evaluate))
        _baseline_scores[key] = scores | problem.chance()
    return _baseline_scores[key]


def refit(
    bench: Bench,
    data: Any,
    problem: Problem,
    tested: Predictor,
    learned: Learned,
    kept: Calibration,
    review: bool = True,
) -> None:
    """Saves the model that `predict` uses, which has learned from every row. With `review` the test's errors, too,
    have a say in an ensemble's weights and in the calibration."""
    parts = bench.parts
    log.info("Refitting on every row, for predict.")
    whole = parts.task.pose_whole(data, problem)
    if review and whole.backtests:
        learner_for(tested, parts.setup).review(tested, problem.lesson, whole.backtests)
    refitted = fit_again(parts, tested, learned, whole.lesson)
    calibration = kept
    if review and whole.calibrate:
        evaluators = map(parts.setup.evaluator, (tested, refitted))
        calibration = distributed.on_first_rank(partial(whole.calibrate, *evaluators))
    distributed.on_first_rank(lambda: bench.save_refitted(refitted, Posed(problem.spec, whole.state, calibration)))


def fit_again(parts: Parts, fitted: Predictor, learned: Learned, lesson: Lesson) -> Predictor:
    predictor = parts.new_predictor(lesson.spec)
    hand_over_choices(fitted, predictor)
    learner_for(predictor, parts.setup).refit(predictor, lesson, learned)
    return predictor


def identify(settings: Settings, source: Source) -> dict[str, str]:
    config = config_hash(settings)
    if earlier := settings["choices"].get("updates"):
        config = config_hash({"config": config, "updates": earlier})
    return {"config": config, "data": source.fingerprint(), "code": code_hash(list(targets(settings)))}


def run(
    parts: Parts,
    source: Source,
    home: RunFolder,
    sweep: str | None = None,
    name: str = "",
    work: Callable[[Bench], Result] = train_and_test,
) -> tuple[Result, bool]:
    """Does the work in a folder. Returns the result (empty on all ranks but the first), and whether the folder held
    it already."""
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
        held.enter_context(logger.running(folder.path, name or home.path.name, sweep, settings))

        result: Result = {"format": FORMAT, "hashes": identity}
        result |= work(Bench(parts, source, identity["data"], folder, logger))
        if not leading:
            return {}, False
        wanted = settings["plots"] if settings["plots"] is not None else sweep is None or logger.wants_plots
        plots = draw_run(folder, result) if wanted else []
        result["seconds"]["total"] = max(time.perf_counter() - started, sum(result["seconds"].values()))
        folder.write("result", result | {"peak_memory_mib": peak_memory_mib()})
        logger.result(result, plots)
        return folder.read("result"), False
