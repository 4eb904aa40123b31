"""The M4 competition's summary: scores weighted by each group's number of series, and OWA taken afterwards."""

from collections.abc import Hashable

import numpy as np

from tsbench.reporting.comparison import Section, Variant, group_by
from tsbench.reporting.table import Cell, Column, Table

OTHERS = {"weekly", "daily", "hourly"}  # which papers also give as one group
SCORES = ("smape", "mase")


def m4_table(sections: list[Section]) -> Table | None:
    variants = [variant for section in sections for variant in section.variants if variant.result["dataset"] == "m4"]
    variants = [variant for variant in variants if "naive2" in variant.result["baselines"]]
    rows = []
    for members in group_by(variants, _recipe).values():
        groups = {variant.result["variant"] for variant in members}
        if len(groups) == 1 or len(groups) < len(members):
            continue
        rows.append(_row(members))
        if groups > OTHERS:
            rows.append(_row([variant for variant in members if variant.result["variant"] in OTHERS]))
    columns = [Column(name, is_text=True) for name in ("model", "protocol", "groups")]
    columns += [Column(name) for name in ("series", *SCORES, "owa")]
    return Table("M4, weighted by number of series", columns, rows) if rows else None


def _recipe(variant: Variant) -> Hashable:
    settings = (item for item in variant.config.items() if item[0] != "dataset.group")
    return variant.result["task"], variant.result["protocol"], *settings


def _row(members: list[Variant]) -> list[Cell]:
    counts = [variant.result["windows"]["test"] for variant in members]

    def weighted(*path: str) -> np.ndarray:
        scores = [[variant.values(*path, metric).mean() for metric in SCORES] for variant in members]
        return np.average(scores, axis=0, weights=counts)

    own, naive2 = weighted("metrics", "test"), weighted("baselines", "naive2")
    owa = (own / naive2).mean()
    groups = ", ".join(sorted(variant.result["variant"] for variant in members))
    texts = [members[0].name, members[0].result["protocol"], groups, f"{sum(counts):,}"]
    return [Cell(text) for text in texts + [f"{score:.3f}" for score in (*own, owa)]]
