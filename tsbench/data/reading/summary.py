"""Says what was understood of a file."""

import logging
import re
from fractions import Fraction

import numpy as np

from tsbench.data.kinds import Panel
from tsbench.data.reading.cells import Table
from tsbench.data.reading.channels import Channels, lone_extreme
from tsbench.errors import listed

log = logging.getLogger(__name__)


def tell(table: Table, panel: Panel, channels: Channels, coded: list[str], zeros: bool, quietly: bool) -> None:
    layout, absent = panel.layout, int((np.asarray(panel.origins) < 0).sum())
    numbers = {name: values for name, values in channels.values.items() if name not in channels.categories}
    time, series = "none; rows in order", f"{len(panel.ids):,}"
    if layout["time"]:
        source = "across the header" if table.spread else " + ".join(layout["time"])
        time = f"{source}, step {' and '.join(map(_readable, layout['steps']))}"
    if panel.times is not None:
        time += f", {panel.times.min()} to {panel.times.max()}"
    if layout["id"]:
        series += f", named by {' + '.join(layout['id'])}"
    missing = np.isnan(panel.values).sum()
    facts = {
        "time": time,
        "series": series,
        "channels": f"{len(panel.columns):,}: {listed(panel.columns)}",
        "label": layout["label"],
        "gaps": f"{absent:,} absent rows{', taken as 0' if zeros else ''}; {missing:,} missing cells",
        "left out": listed(f"{name} ({reason})" for name, reason in channels.left_out.items()),
    }
    lines = "".join(f"\n  {name:<9}{text}" for name, text in facts.items() if text)
    log.log(
        logging.DEBUG if quietly else logging.INFO, "Read %s rows of %s.%s", f"{len(table.cells):,}", table.name, lines
    )
    if coded:
        log.info("Taken as gaps, being far outside all other values: %s. dataset.missing=[] keeps them.", listed(coded))
    extremes = [(name, row) for name, values in numbers.items() if (row := lone_extreme(values)) is not None]
    for name, row in extremes[:3]:
        log.info("%s is extreme. It is kept; dataset.missing makes it a gap.", table.place(row, table.column(name)))
    if len(extremes) > 3:
        log.info("These have one extreme value too: %s.", listed(name for name, _ in extremes[3:]))
    if zeros or quietly or not layout["time"] or absent <= 0.1 * len(panel.values):
        return
    if counts := [name for name, values in numbers.items() if not (values == 0).any() and _are_amounts(name, values)]:
        log.info(
            "No row holds a 0 in %s, and %d of %d times are absent. If those had none, set dataset.absent=zero.",
            listed(counts),
            absent,
            len(panel.values),
        )


def _are_amounts(name: str, values: np.ndarray) -> bool:
    is_money = re.search("(?i)sales|revenue|amount|turnover", name)
    return not (values < 0).any() and (bool(is_money) or not (values % 1 > 0).any())


def _readable(step: str) -> str:
    """A counter's step of 0.0333... is 1/30."""
    if not step.replace(".", "").isdigit():
        return step
    return f"{float(step):g}" if len(step) < 9 else str(Fraction(step).limit_denominator(100_000))
