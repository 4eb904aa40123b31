"""A comparison as tables, and a table as Markdown or LaTeX."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tsbench.reporting.closing import describe, number
from tsbench.reporting.comparison import Entry, Section, Variant, group_by, verdict
from tsbench.reporting.published import published_figure

LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "\n": " "}
LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    best: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    figures: list[tuple[str, bytes]] = field(default_factory=list)  # file name, PNG

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\`*\[\]<>|&$~]|\b_|_\b)", r"\\\1", " ".join(text.split()))

        lines = [list(map(escape, self.header)), ["---"] * len(self.header)]
        for index, row in enumerate(self.rows):
            lines.append([f"**{escape(cell)}**" if index in self.best and cell else escape(cell) for cell in row])
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        pictures = [f"![]({name})" for name, _ in self.figures]
        return "\n\n".join([f"## {escape(self.title)}", grid, *map(escape, self.notes), *pictures])

    def latex(self) -> str:
        def escape(text: str) -> str:
            return "".join(LATEX.get(character, character) for character in text)

        def line(cells: list[str], bold: bool = False) -> str:
            return " & ".join(rf"\textbf{{{escape(cell)}}}" if bold else escape(cell) for cell in cells) + r" \\"

        body = [line(row, index in self.best) for index, row in enumerate(self.rows)]
        opening = [r"\begin{table}", r"\centering", rf"\caption{{{escape(self.title)}}}"]
        grid = [
            rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}",
            r"\hline",
            line(self.header),
            r"\hline",
        ]
        return "\n".join([*opening, *grid, *body, r"\hline", r"\end{tabular}", r"\end{table}"])


def _spread(values: np.ndarray) -> str:
    if np.isnan(values).any():
        return ""
    return number(values.mean()) + (f" ± {number(values.std(ddof=1))}" if len(values) > 1 else "")


def _identity(variant: Variant) -> dict[str, Any]:
    return variant.axes or {"model": variant.result["model"]}


def section_table(section: Section) -> Table:
    variants, metrics, criterion = section.variants, section.metrics, section.criterion
    contests = {setting: ranked for setting, ranked in section.contests().items() if len(ranked) > 1}
    baselines = list(dict.fromkeys(name for variant in variants for name in variant.result["baselines"]))
    cells = [
        {key: "" if value is None else str(value) for key, value in _identity(variant).items()}
        | {
            "n": str(len(variant.runs)),
            f"validation {criterion}": _spread(variant.values("metrics", "val", criterion)),
        }
        | {metric: _spread(variant.values("metrics", "test", metric)) for metric in metrics}
        | {f"{name} {metrics[0]}": _spread(variant.values("baselines", name, metrics[0])[:1]) for name in baselines}
        | {
            "published": published_figure(variant.result, variant.runs[0].config),
            "test windows": f"{variant.result['windows']['test']:,}",
            "parameters": f"{variant.result['parameters']:,}",
            "training s": f"{variant.values('seconds', 'train').mean():.1f}",
        }
        for variant in variants
    ]
    header = [key for key in cells[0] if any(row[key] for row in cells)]
    settings = {variant.setting for variant in variants}
    title = ", ".join(filter(None, [describe(variants[0].result), *(settings if len(settings) == 1 else [])]))
    leaders = {id(ranked[0]) for ranked in contests.values()}
    judged = criterion if criterion in metrics else metrics[0]
    notes = [f"{setting}: " * (len(settings) > 1) + verdict(ranked, judged) for setting, ranked in contests.items()]
    versions = {(variant.result["model"], variant.runs[0].config["code"]) for variant in variants}
    if len(versions) > len(dict(versions)):
        notes.append("These rows come from different versions of the code. Run the whole sweep again to renew them.")
    return Table(
        f"{title} (data {variants[0].result['hashes']['data'][:6]})",
        header,
        [[row[key] for key in header] for row in cells],
        {index for index, variant in enumerate(variants) if id(variant) in leaders},
        notes,
    )


def records(sections: list[Section]) -> list[dict[str, Any]]:
    """One row a variant, with plain numbers, for the CSV file."""
    rows = []
    for section in sections:
        metrics, criterion = section.metrics, section.criterion
        leaders = {id(ranked[0]) for ranked in section.contests().values()}
        for variant in section.variants:
            result = variant.result
            row = {key: result[key] for key in ("task", "dataset", "variant", "protocol", "model")}
            row |= {"data_hash": result["hashes"]["data"][:12]} | result["setting"] | variant.axes
            row |= {"n": len(variant.runs), "best_on_validation": id(variant) in leaders}
            row[f"val_{criterion}"] = variant.values("metrics", "val", criterion).mean()
            for metric in metrics:
                values = variant.values("metrics", "test", metric)
                row |= {
                    f"{metric}_mean": values.mean(),
                    f"{metric}_std": values.std(ddof=1) if len(values) > 1 else None,
                }
            row |= {f"{name}_{metrics[0]}": scores.get(metrics[0]) for name, scores in result["baselines"].items()}
            row |= {
                "published": published_figure(result, variant.runs[0].config),
                "test_windows": result["windows"]["test"],
            }
            rows.append(
                row
                | {
                    "parameters": result["parameters"],
                    "train_seconds": variant.values("seconds", "train").mean(),
                }
            )
    return rows


def m4_summary(sections: list[Section]) -> list[Table]:
    """The competition's summary: scores weighted by each group's number of series, and OWA taken afterwards."""

    def recipe(run: Entry) -> tuple[Any, ...]:
        return run.result["protocol"], *((key, value) for key, value in run.config.items() if key != "dataset.group")

    variants = [variant for section in sections for variant in section.variants if variant.result["dataset"] == "m4"]
    rows = []
    for members in group_by(variants, lambda variant: recipe(variant.runs[0])).values():
        others = [variant for variant in members if variant.result["variant"] in ("weekly", "daily", "hourly")]
        for groups in [members] + [others] * (len(others) == 3 < len(members)):
            names = sorted({variant.result["variant"] for variant in groups})
            if len(names) == len(groups) > 1:
                counts = [variant.result["windows"]["test"] for variant in groups]
                own, naive2 = (
                    np.average(
                        [[v.values(*path, metric).mean() for metric in ("smape", "mase")] for v in groups],
                        0,
                        counts,
                    )
                    for path in (("metrics", "test"), ("baselines", "naive2"))
                )
                scores = [f"{score:.3f}" for score in (*own, (own / naive2).mean())]
                rows.append(
                    [
                        groups[0].label,
                        groups[0].result["protocol"],
                        ", ".join(names),
                        f"{sum(counts):,}",
                        *scores,
                    ]
                )
    header = ["variant", "protocol", "groups", "series", "smape", "mase", "owa"]
    return [Table("M4, weighted by number of series", header, rows)] if rows else []
