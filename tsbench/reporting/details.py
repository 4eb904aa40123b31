"""All that the main table leaves out: a full table for each data set, and the rows of report.csv."""

from typing import Any

import numpy as np

from tsbench.reporting.closing import describe
from tsbench.reporting.comparison import Contest, Section, Variant, distinct, label
from tsbench.reporting.gaps import Gap
from tsbench.reporting.overview import joined
from tsbench.reporting.published import published_figure
from tsbench.reporting.table import Cell, Column, Table, score_cell


def full_table(section: Section) -> Table:
    contests = section.contests
    leaders = [contest.ranked[0] for contest in contests if len(contest.variants) > 1]
    cells = [_full_row(section, variant, is_leader=variant in leaders) for variant in section.variants]
    columns = [column for column in cells[0] if any(row[column].text for row in cells)]

    notes = ["The best validation score of each setting is in bold."] if leaders else []
    notes += distinct(note for variant in section.variants for note in variant.result.get("notes", []))
    title = joined(describe(section.result), label(contests[0].facts) if len(contests) == 1 else "")
    title += f" (data {section.result['hashes']['data'][:6]})"
    return Table(title, columns, [[row[column] for column in columns] for row in cells], notes)


def _full_row(section: Section, variant: Variant, is_leader: bool) -> dict[Column, Cell]:
    result = variant.result
    row = {}
    for key, value in (variant.axes or {"model": result["model"]}).items():
        row[Column(key, is_text=True)] = Cell("" if value is None else str(value))
    row[Column("seeds")] = Cell(str(len(variant.runs)))
    validation = score_cell(variant.values("metrics", "val", section.criterion))
    row[Column(f"validation {section.criterion}")] = Cell(validation.text, validation.deviation, bold=is_leader)
    for metric in section.metrics:
        row[Column(metric)] = score_cell(variant.test(metric))
    return row | {
        Column("test windows"): Cell(f"{result['windows']['test']:,}"),
        Column("parameters"): Cell(f"{result['parameters']:,}"),
        Column("training s"): Cell(f"{variant.values('seconds', 'train').mean():.1f}"),
        Column("published", is_text=True): Cell(published_figure(result, variant.config)),
    }


def blend_table(section: Section) -> Table | None:
    """What each ensemble tried, and the weights that it gave."""
    rows: list[list[Cell]] = []
    rules = set()
    for contest in section.contests:
        for variant in contest.variants:
            name = joined(variant.name, label(contest.facts), f"seed {variant.result['seed']}")
            for place, member in enumerate(variant.result.get("leaderboard") or []):
                if place == 0 and rows:
                    rules.add(len(rows))
                score = score_cell(np.array([member["score"]], float))
                weight, seconds = Cell(f"{member['weight']:.2f}"), Cell(f"{member['seconds']:.1f}")
                rows.append([Cell(name if place == 0 else ""), Cell(member["name"]), score, weight, seconds])
    columns = [Column("", is_text=True), Column("candidate", is_text=True)]
    columns += [Column("validation score"), Column("weight"), Column("seconds")]
    return Table("Candidates of the blend", columns, rows, rules=rules) if rows else None


def code_warnings(sections: list[Section]) -> list[str]:
    """A run's code hash covers the classes that it names, so only runs that name the same should share it."""
    for section in sections:
        versions = {(_classes(variant), variant.config["code"]) for variant in section.variants}
        if len(versions) > len({classes for classes, _ in versions}):
            return ["These runs come from different versions of the code. Run the whole sweep again to renew them."]
    return []


def _classes(variant: Variant) -> frozenset[str]:
    named = (value for key, value in variant.config.items() if "_target_" in key or "_target_" in str(value))
    return frozenset([variant.result["model"], *named])


def records(sections: list[Section], gaps: dict[Contest, Gap]) -> list[dict[str, Any]]:
    """One row a variant, with plain numbers."""
    rows = []
    for section in sections:
        contest_of = {variant: contest for contest in section.contests for variant in contest.variants}
        for variant in section.variants:
            contest = contest_of[variant]
            is_leader = variant is contest.ranked[0]
            row = _record(section, variant, is_leader) | _baseline_scores(variant, section.metrics[1:2])
            gap = gaps.get(contest) if is_leader else None
            row["targets"] = variant.targets
            row["p_windows"] = gap.p_windows if gap else None
            row["p_seeds"] = gap.p_seeds if gap else None
            rows.append(row)
    return rows


def _baseline_scores(variant: Variant, metrics: list[str]) -> dict[str, float | None]:
    baselines = variant.result["baselines"]
    return {f"{name}_{metric}": scores.get(metric) for metric in metrics for name, scores in baselines.items()}


def _record(section: Section, variant: Variant, is_leader: bool) -> dict[str, Any]:
    result = variant.result
    row = {key: result[key] for key in ("task", "dataset", "variant", "protocol", "model")}
    row |= {"data_hash": result["hashes"]["data"][:12]} | result["setting"] | variant.axes
    row |= {"n": len(variant.runs), "best_on_validation": is_leader}
    row[f"val_{section.criterion}"] = variant.values("metrics", "val", section.criterion).mean()
    for metric in section.metrics:
        values = variant.test(metric)
        row[f"{metric}_mean"] = values.mean()
        row[f"{metric}_std"] = values.std(ddof=1) if len(values) > 1 else None
    row |= _baseline_scores(variant, section.metrics[:1])
    return row | {
        "published": published_figure(result, variant.config),
        "test_windows": result["windows"]["test"],
        "parameters": result["parameters"],
        "train_seconds": variant.values("seconds", "train").mean(),
    }
