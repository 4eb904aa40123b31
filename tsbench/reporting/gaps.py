"""Whether the variant that validation chose is really better on test than the runner-up, and than the baselines."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tsbench.reporting.closing import UNRANKED, beaten_by
from tsbench.reporting.comparison import Contest, Section, Variant
from tsbench.reporting.overview import Overview
from tsbench.reporting.table import Cell, Column, Table
from tsbench.scoring.metrics import as_error
from tsbench.scoring.significance import paired_p_value, seeds_p_value

LEVEL = 0.05
LEGEND = (
    "The gap is how much better the first is on test. Over windows, a paired block bootstrap asks whether other test "
    "data would show it too; over seeds, Welch's t-test asks whether other seeds would. "
    f"A gap is clear if each test that could be made gives a p below {LEVEL}."
)


@dataclass(frozen=True)
class Gap:
    """Between the best and the second best on validation."""

    metric: str
    size: float  # on test, and positive if the best on validation is better there too
    p_windows: float | None
    p_seeds: float | None
    untested: str  # why there is no test over windows, if there is none
    hangs_on_seed: bool  # one of the two is a network that was trained only once

    @property
    def verdict(self) -> str:
        p_values = [p for p in (self.p_windows, self.p_seeds) if p is not None]
        if self.size == 0:
            return "the same"
        if not p_values:
            return f"cannot tell: {self.untested}"
        if max(p_values) >= LEVEL:
            return "no clear gap"
        direction = "better" if self.size > 0 else "worse"
        if self.p_windows is None:
            return f"{direction} beyond seed noise; {self.untested}"
        if self.hangs_on_seed:
            return f"{direction} with this seed; run more seeds"
        return f"clearly {direction}"


def gaps_in(sections: list[Section]) -> dict[Contest, Gap]:
    return {
        contest: _gap(contest, section.metrics[0])
        for section in sections
        for contest in section.contests
        if len(contest.variants) > 1 and section.metrics[0] not in UNRANKED
    }


def _gap(contest: Contest, leading_metric: str) -> Gap:
    leader, runner_up = contest.ranked[:2]
    paired = leader.result.get("paired") or {}
    metric = paired.get("metric", leading_metric)
    first, second = leader.test(metric), runner_up.test(metric)
    size = as_error(metric, second.mean()) - as_error(metric, first.mean())

    p_windows, untested = None, "no scores by window"
    own, rival = _window_scores(leader, metric), _window_scores(runner_up, metric)
    if own is not None and rival is not None and own.shape == rival.shape:
        p_windows, untested = paired_p_value(own, rival, paired["block"]), "too few separate windows"
    hangs_on_seed = any(len(variant.runs) == 1 and variant.result["epochs"] > 0 for variant in (leader, runner_up))
    return Gap(metric, size, p_windows, seeds_p_value(first, second), untested, hangs_on_seed)


def _window_scores(variant: Variant, metric: str) -> np.ndarray | None:
    """Each test window's score, averaged over seeds. None unless every seed saved them, for the same windows."""
    for run in variant.runs:
        if run.targets != variant.targets or (run.result.get("paired") or {}).get("metric") != metric:
            return None
    try:
        return np.mean([np.load(run.folder.path / "losses.npy") for run in variant.runs], axis=0, dtype=float)
    except (OSError, EOFError, ValueError):
        return None


def gap_table(overview: Overview, gaps: dict[Contest, Gap]) -> Table | None:
    rows = []
    for name, contest in zip(overview.contest_names, overview.contests, strict=True):
        if gap := gaps.get(contest):
            leader, runner_up = contest.ranked[:2]
            texts = [name, leader.name, runner_up.name, f"{gap.metric} {gap.size:+.2g}"]
            rows.append([*map(Cell, texts), _p_cell(gap.p_windows), _p_cell(gap.p_seeds), Cell(gap.verdict)])
    if not rows:
        return None
    columns = [Column(name, is_text=True) for name in ("", "best on validation", "runner-up")]
    columns += [Column("test gap"), Column("p, windows"), Column("p, seeds"), Column("verdict", is_text=True)]
    table = Table("Is the gap real?", columns, rows, [LEGEND], may_be_cut=False)
    return table.only([index for index in range(len(columns)) if any(row[index].text for row in rows)])


def _p_cell(p_value: float | None) -> Cell:
    if p_value is None:
        return Cell()
    return Cell("< 0.001" if p_value < 0.001 else f"{p_value:.3f}")


def defeats(overview: Overview) -> list[str]:
    """Sentences on where the best variant on validation loses to a baseline on test."""
    metric = overview.metrics[0]
    places = defaultdict(list)
    for name, contest in zip(overview.contest_names, overview.contests, strict=True):
        if victor := beaten_by(metric, contest.ranked[0].test(metric).mean(), contest.baselines(metric)):
            places[victor].append(name)
    sentences = []
    for victor, names in places.items():
        sentence = f"The best model on validation loses to the baseline {victor} in test {metric}"
        sentences.append(f"{sentence}: {'; '.join(names)}." if any(names) else f"{sentence}.")
    return sentences
