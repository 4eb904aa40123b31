"""What a run says of its problem and its model, on the console and in result.json."""

import logging
from importlib.metadata import version
from typing import Any

from tsbench.app.parts import Parts
from tsbench.data.source import Source
from tsbench.errors import listed
from tsbench.learning.lesson import Learned
from tsbench.models.predictor import Predictor
from tsbench.tasks.base import Problem

log = logging.getLogger(__name__)
# What a problem may offer, in words, and models that read it.
READERS = {
    "past": ("the past covariates", "trees, ridge, timexer and auto"),
    "known": ("the known covariates", "trees, ridge, auto and every network"),
    "static": ("the static covariates", "trees, ridge, auto and every network"),
    "neighbours": ("the neighbours", "mlp"),
}


def count_parameters(predictor: Predictor) -> int:
    return sum(weight.numel() for weight in predictor.parameters() if weight.requires_grad)


def ignored(parts: Parts, predictor: Predictor, problem: Problem) -> list[str]:
    """A sentence for each kind of input that the problem has and the model does not read."""
    model, sentences = parts.settings["choices"]["model"], []
    for kind, names in problem.offers.items():
        if names and kind not in predictor.reads:
            what, readers = READERS[kind]
            sentences.append(f"model={model} ignores {what} ({listed(names)}), unlike {readers}.")
    return sentences


def announce(parts: Parts, predictor: Predictor, problem: Problem) -> None:
    sizes = " / ".join(f"{count:,}" for count in _windows(problem).values())
    model = parts.settings["choices"]["model"]
    if trained := count_parameters(predictor):
        model += f" with {trained:,} parameters"
    log.info("%s on %s; %s training / validation / test windows.", model, parts.device, sizes)


def _windows(problem: Problem) -> dict[str, int]:
    return {
        "train": len(problem.lesson.train),
        "val": len(problem.lesson.val.samples),
        "test": len(problem.test.samples),
    }


def of_problem(parts: Parts, source: Source, problem: Problem) -> dict[str, Any]:
    settings, spec = parts.settings, problem.spec
    return {
        **{group: settings["choices"][group] for group in ("task", "dataset", "model", "head")},
        "variant": source.variant,
        "synthetic": source.synthetic,
        "protocol": settings["protocol"],
        "seed": settings["seed"],
        "setting": problem.setting,
        "lookback": spec.lookback + 1 if spec.differenced else spec.lookback,
        "windows": _windows(problem),
        "tested_series": problem.tested_series,
        "targets": problem.test.targets(),
        "shown": [*problem.shown, *parts.metrics],
    }


def of_model(parts: Parts, predictor: Predictor, learned: Learned) -> dict[str, Any]:
    return {
        "parameters": count_parameters(predictor),
        "epochs": len(learned.history),
        "best_epoch": learned.best_epoch,
        "leaderboard": learned.leaderboard,
        "versions": {package: version(package) for package in ("tsbench", "torch")},
        "device": str(parts.device),
    }
