"""The main table, as papers print it: models across, data sets and horizons down."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tsbench.reporting.closing import UNRANKED, data_name
from tsbench.reporting.comparison import Contest, Section, distinct, group_by, label
from tsbench.reporting.published import published_figure
from tsbench.reporting.table import Cell, Column, Table, score_cell
from tsbench.scoring.metrics import as_error

MOST_MODELS_ACROSS = 12
BASELINE = " (baseline)"


@dataclass
class Overview:
    """Sections with the same task, protocol and leading scores."""

    sections: list[Section]

    @property
    def metrics(self) -> list[str]:
        return self.sections[0].metrics[:2]

    @cached_property
    def contests(self) -> list[Contest]:
        return [contest for section in self.sections for contest in section.contests]

    @cached_property
    def data_names(self) -> list[str]:
        """Of each contest. Different data of one name is told apart by its hash."""
        uses = Counter(data_name(section.result) for section in self.sections)
        names = []
        for section in self.sections:
            name = data_name(section.result)
            if uses[name] > 1:
                name += f" (data {section.result['hashes']['data'][:6]})"
            names += [name] * len(section.contests)
        return names

    @cached_property
    def shared_facts(self) -> dict[str, Any]:
        first, *others = (contest.facts for contest in self.contests)
        return {key: value for key, value in first.items() if all((key, value) in facts.items() for facts in others)}

    @cached_property
    def own_facts(self) -> list[dict[str, Any]]:
        """Of each contest, what the title does not say."""
        return [
            {key: value for key, value in contest.facts.items() if key not in self.shared_facts}
            for contest in self.contests
        ]

    @cached_property
    def contest_names(self) -> list[str]:
        """Such as "etth1, horizon 96", less what the title says."""
        if len(self.sections) == 1:
            return [label(facts) for facts in self.own_facts]
        return [joined(data, label(facts)) for data, facts in zip(self.data_names, self.own_facts, strict=True)]

    @property
    def title(self) -> str:
        result = self.sections[0].result
        subject = result["task"]
        variants = [variant for contest in self.contests for variant in contest.variants]
        if {variant.result["model"] for variant in variants} == {result["model"]} != {variants[0].name}:
            subject += f" with {result['model']}"
        if len(self.sections) == 1:
            subject += f" on {self.data_names[0]}"
        return joined(subject, label(self.shared_facts), f"protocol {result['protocol']}")


def joined(*parts: str) -> str:
    return ", ".join(part for part in parts if part)


def overviews(sections: list[Section]) -> list[Overview]:
    groups = group_by(
        sections, lambda section: (section.result["task"], section.result["protocol"], *section.metrics[:2])
    )
    return [Overview(members) for members in groups.values()]


def main_table(overview: Overview) -> Table:
    """One contest, or one of very many models, is turned so that the models go down."""
    scores = {metric: [_scores(contest, metric) for contest in overview.contests] for metric in overview.metrics}
    names = distinct(name for rows in scores.values() for row in rows for name in row)
    names.sort(key=lambda name: name.endswith(BASELINE))
    cells = {metric: [_cells(row, metric, names) for row in rows] for metric, rows in scores.items()}
    notes = [_legend(overview)]

    ranks = {metric: _ranks(rows, metric) for metric, rows in scores.items() if metric not in UNRANKED}
    ranked = max(map(len, ranks.values()), default=0)
    has_ranks = ranked > 1 and len(names) > 1
    if has_ranks:
        for metric in cells:
            cells[metric].append(_rank_cells(ranks.get(metric, pd.DataFrame()), names))
        if ranked < len(overview.contests):
            notes.append(f"The mean rank is over the {ranked} settings in which every model was run.")
    if any(contest.facts != contest.variants[0].result["setting"] for contest in overview.contests):
        notes.append("Runs that were scored on different test targets, or in different units, are listed apart.")
    notes += _published(overview)

    if len(overview.contests) == 1 or len(names) > max(MOST_MODELS_ACROSS, len(overview.contests)):
        table = _models_down(overview, names, cells, has_ranks)
    else:
        table = _models_across(overview, names, cells, has_ranks)
    return replace(table, notes=notes)


def _scores(contest: Contest, metric: str) -> dict[str, np.ndarray]:
    scores = {variant.name: variant.test(metric) for variant in contest.variants}
    return scores | {name + BASELINE: np.array([score]) for name, score in contest.baselines(metric).items()}


def _errors(scores: dict[str, np.ndarray], metric: str) -> dict[str, float]:
    """To six digits, as float32's rounding should break no tie."""
    means = {name: float(f"{values.mean():.6g}") for name, values in scores.items()}
    return {name: as_error(metric, mean) for name, mean in means.items() if np.isfinite(mean)}


def _cells(scores: dict[str, np.ndarray], metric: str, names: list[str]) -> list[Cell]:
    """A cell for each name. The best is bold, and so is any that reads the same."""
    cells = [score_cell(scores[name]) if name in scores else Cell() for name in names]
    errors = _errors(scores, metric)
    if len(errors) < 2 or metric in UNRANKED:
        return cells
    best = cells[names.index(min(errors, key=errors.__getitem__))]
    return [replace(cell, bold=cell.text == best.text) for cell in cells]


def _ranks(rows: list[dict[str, np.ndarray]], metric: str) -> pd.DataFrame:
    """[contests, names], in the contests that every model was run in. A baseline that one of them lacks is left out."""
    errors = pd.DataFrame([_errors(row, metric) for row in rows])
    models = [name for name in errors if not name.endswith(BASELINE)]
    return errors.dropna(subset=models).dropna(axis="columns").rank(axis="columns")


def _rank_cells(ranks: pd.DataFrame, names: list[str]) -> list[Cell]:
    means = ranks.mean().dropna()
    return [Cell(f"{means[name]:.2f}", bold=means[name] == means.min()) if name in means else Cell() for name in names]


def _legend(overview: Overview) -> str:
    if overview.metrics[0] in UNRANKED:
        leaders = distinct(contest.ranked[0].name for contest in overview.contests)
        return f"Without labels no test score ranks the models. Best on validation: {'; '.join(leaders)}."
    counts = [len(variant.runs) for contest in overview.contests for variant in contest.variants]
    if max(counts) == 1:
        return "Test scores of one seed; the best is in bold."
    seeds = f"{min(counts)} to {max(counts)}" if min(counts) < max(counts) else counts[0]
    return f"Test scores, as mean ± standard deviation over {seeds} seeds; the best is in bold."


def _published(overview: Overview) -> list[str]:
    """Beside a single contest. For more they are in the full tables."""
    if len(overview.contests) > 1:
        return []
    variants = overview.contests[0].variants
    figures = {variant.result["model"]: published_figure(variant.result, variant.config) for variant in variants}
    return [f"Published for {model}: {figure}." for model, figure in figures.items() if figure]


def _models_across(overview: Overview, names: list[str], cells: dict[str, list[list[Cell]]], has_ranks: bool) -> Table:
    headings, labels, rules = _row_labels(overview)
    if has_ranks:
        rules.add(len(labels))
        labels.append(["mean rank"] + [""] * (len(headings) - 1))
    columns = [Column(heading, is_text=True) for heading in headings]
    columns += [Column(metric, group=name) for name in names for metric in cells]
    rows = [
        [*map(Cell, texts), *(cells[metric][row][place] for place in range(len(names)) for metric in cells)]
        for row, texts in enumerate(labels)
    ]
    return Table(overview.title, columns, rows, rules=rules)


def _row_labels(overview: Overview) -> tuple[list[str], list[list[str]], set[int]]:
    """The headings of the columns at the left, their texts in each row, and the rows in which a data set begins."""
    columns: dict[str, list[str]] = {}
    names = overview.data_names
    starts = {row for row in range(1, len(names)) if names[row] != names[row - 1]}
    if starts:
        columns["data"] = [name if row == 0 or row in starts else "" for row, name in enumerate(names)]
    keys = distinct(key for facts in overview.own_facts for key in facts)
    if len(keys) == 1:
        columns[keys[0].split(".")[-1]] = [str(facts.get(keys[0], "")) for facts in overview.own_facts]
    elif keys:
        columns["setting"] = [label(facts) for facts in overview.own_facts]
    rules = starts if len(starts) < len(names) - 1 else set()  # no line between each row and the next
    return list(columns), [list(row) for row in zip(*columns.values(), strict=True)], rules


def _models_down(overview: Overview, names: list[str], cells: dict[str, list[list[Cell]]], has_ranks: bool) -> Table:
    groups = list(overview.contest_names)
    if has_ranks:
        groups.append("mean rank")
    columns = [Column("model", is_text=True), *(Column(metric, group) for group in groups for metric in cells)]
    rows = [
        [Cell(name), *(cells[metric][group][place] for group in range(len(groups)) for metric in cells)]
        for place, name in enumerate(names)
    ]
    baselines = [place for place, name in enumerate(names) if name.endswith(BASELINE)]
    return Table(overview.title, columns, rows, rules=set(baselines[:1]))
