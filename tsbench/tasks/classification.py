"""Name the class of a short series."""

import logging
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from tsbench.chart import Chart
from tsbench.data import terms
from tsbench.data.kinds import Cases, CaseSplits, Panel
from tsbench.data.scaling import Scaler, Standard
from tsbench.data.splits import stratified
from tsbench.errors import UserError
from tsbench.learning.lesson import Lesson
from tsbench.models.estimators.majority import Majority
from tsbench.samples.cases import CaseSamples
from tsbench.scoring.base import EXAMPLES
from tsbench.scoring.classification import ClassScorer, LeftOutScorer, probabilities_of
from tsbench.scoring.evaluator import Evaluator
from tsbench.spec import Spec
from tsbench.tasks import series
from tsbench.tasks.base import Answer, Posed, Problem, Protocol, Question, Refit, Share, Task

log = logging.getLogger(__name__)
TEST_SHARE = 0.2


class Rules(NamedTuple):
    validates_on_test: bool
    measures_test: bool  # test cases are scaled by their own statistics, and help set the length
    monitor: str


# On a few dozen cases accuracy moves in steps too coarse to choose an epoch by.
RULES = {"strict": Rules(False, False, "nll"), "published": Rules(True, True, "accuracy")}


@dataclass(frozen=True)
class Classification(Task):
    val_fraction: Annotated[float, Field(ge=0, lt=1)] = 0.2
    train_fraction: Share = 1.0
    fit_on_validation: bool = False
    protocol: Protocol = "strict"

    kind = "cases"
    target = "label"

    def pose(self, data: CaseSplits, like: Posed | None = None) -> Problem:
        rules, own, other = RULES[self.protocol], data.train, data.test or data.train
        if like:
            own, other = (
                replace(cases, panel=cases.panel.with_columns(like.state["layout"]["columns"]))
                for cases in (own, other)
            )
        _require_channels(other.panel, len(own.panel.columns))
        train, val, test, classes = self._split(data)
        scaler = test_scaler = _fit_scaler(own.panel, train)
        length = int(np.delete(own.panel.lengths, [] if data.test else test).max())
        if rules.measures_test:
            test_scaler, length = _fit_scaler(other.panel, test), max(length, int(other.panel.lengths[test].max()))
        spec = Spec("label", length, 1, len(own.panel.columns), 1, classes=len(classes))

        def samples(chosen: np.ndarray) -> CaseSamples:
            return CaseSamples(own, chosen, scaler, length, classes)

        tested = ClassScorer(CaseSamples(other, test, test_scaler, length, classes), classes)
        training, validated = samples(train), tested
        if not rules.validates_on_test:
            scorer = ClassScorer if self.val_fraction else LeftOutScorer
            validated = scorer(samples(val) if len(val) else training, classes)
        return Problem(
            Lesson(spec, training, validated, "accuracy", rules.monitor),
            series.state_of(own.panel, scaler) | {"classes": classes},
            tested,
            ("accuracy", "f1"),
            {"majority": Majority(spec)},
            train_and_val=samples(np.union1d(train, val)) if self.fit_on_validation and len(val) else None,
        )

    def pose_whole(self, data: CaseSplits, tested: Problem) -> Refit:
        """Every case of the file. A test file of its own stays unseen, as its user may well classify it next."""
        cases, classes = data.train, tested.state["classes"]
        known = np.flatnonzero(np.isin(cases.labels, classes))
        chosen, _ = stratified(np.array(cases.labels), known, self.train_fraction, spare=0)
        train = CaseSamples(cases, chosen, Scaler.from_state(tested.state["scaler"]), tested.spec.lookback, classes)
        return Refit(replace(tested.lesson, train=train), tested.state)

    def _split(self, data: CaseSplits) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
        """The training, validation and test cases, and the classes."""
        if not data.train.labels or (data.test and not data.test.labels):
            raise UserError("The cases have no class labels; training and testing need them (dataset.label).")
        labels = np.array(data.train.labels)
        if data.test:
            test, known = np.arange(len(data.test.labels)), np.arange(len(labels))
        else:
            test, known = stratified(labels, np.arange(len(labels)), TEST_SHARE, spare=1)
        classes = sorted(map(str, set(labels[known])))
        if len(classes) < 2 or not len(test):
            raise UserError(
                f"{len(labels)} cases of {len(classes)} classes are too few; two classes of two are needed."
            )
        val, train = known[:0], known
        if self.val_fraction and not RULES[self.protocol].validates_on_test:
            val, train = stratified(labels, known, self.val_fraction, spare=1)
            if not len(val):
                log.warning("No class has a case to spare, so validation scores are those of the training cases.")
        train, _ = stratified(labels, train, self.train_fraction, spare=0)
        return train, val, test, classes

    def answer(self, evaluate: Evaluator, posed: Posed, question: Question) -> Answer:
        state = posed.state
        panel, classes = question.file.labelled_cases(like=state["layout"]).panel, state["classes"]
        _require_channels(panel, posed.spec.channels)
        terms.require_same_step(panel, state)
        everything, scaler = np.arange(len(panel.ids)), Scaler.from_state(state["scaler"])
        if RULES[self.protocol].measures_test:
            scaler = _fit_scaler(panel, everything)
        cases = CaseSamples(Cases(panel, []), everything, scaler, posed.spec.lookback, classes)
        probabilities = probabilities_of(evaluate, cases)
        table = terms.keys(panel, panel.bounds[:-1]).iloc[:, :-1]
        named = np.array(classes)[probabilities.argmax(1)]
        table[state["layout"].get("label") or "class"] = named
        charts = [Chart(f"{name}: {label}") for name, label in zip(panel.ids[:EXAMPLES], named, strict=False)]
        for chart, span in zip(charts, panel.spans(), strict=False):
            for name, values in zip(panel.columns[:EXAMPLES], panel.values[span].T, strict=False):
                chart.line(name, np.arange(len(values)), values)
        table = table.join(pd.DataFrame(probabilities, columns=[f"p_{name}" for name in classes]))
        if panel.origins is not None:  # in the file's order, where the panel has case 10 before case 2
            table = table.iloc[panel.origins[panel.bounds[:-1]].argsort()].reset_index(drop=True)
        return Answer(table, charts)


def _fit_scaler(panel: Panel, cases: np.ndarray) -> Scaler:
    """One for all cases."""
    return Standard().fit(Panel.of({"": panel.values}), np.isin(panel.series_of_row, cases)).filled()


def _require_channels(panel: Panel, channels: int) -> None:
    if len(panel.columns) != channels:
        raise UserError(f"These cases have {len(panel.columns)} channels and the training cases {channels}.")
