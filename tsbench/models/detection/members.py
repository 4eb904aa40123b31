"""The measures that the novelty detector takes of every channel, and their weights."""

from typing import Literal, NamedTuple

from tsbench.models.detection.windows import SHORT, View

Measure = Literal[
    "normal",  # the distance to the nearest normal window
    "recent",  # or to a nearer one among the rows before, so that a lasting change ranks below its onset
    "centroid",  # the distance to the nearest centroid of normal windows, which rare ones do not reach
    "forecast",  # residuals of forecasts from the rows before and from the rows after
    "relation",  # residuals of a regression on the other channels
]
Span = Literal["row", "short", "medium", "long", "full", "double", "period"]
OF_LOOKBACK = {"medium": 0.16, "long": 0.64, "full": 1.0, "double": 2.0}


class Member(NamedTuple):
    measure: Measure
    view: View
    span: Span
    weight: float
    if_related: float = 0  # more weight, in full where the other channels explain all of this one

    def length(self, lookback: int, period: int, normal_rows: int) -> int:
        """Rows in its windows. The normal rows hold at least six of them end to end."""
        if self.span == "row":
            return 1
        if self.span == "short":
            return SHORT
        if self.span != "period":
            wanted = round(OF_LOOKBACK[self.span] * lookback)
        elif period:
            cycles = max(1, round(lookback / 4 / period))
            wanted = min(cycles * period, 4 * lookback)
        else:
            wanted = lookback // 3
        return max(SHORT, min(wanted, normal_rows // 6))

    @property
    def sees_level(self) -> bool:
        """Whether a level that has wandered off keeps it raised."""
        return self.measure not in ("recent", "forecast") and self.view != "shape"


MEMBERS = (
    Member("normal", "values", "short", 1),
    Member("normal", "summary", "medium", 1),
    Member("normal", "shape", "period", 1),
    Member("normal", "shape", "full", 1),
    Member("recent", "summary", "long", 2),
    Member("recent", "summary", "double", 0.75),
    Member("centroid", "values", "medium", 0.5),
    Member("centroid", "values", "long", 0.5),
    Member("forecast", "values", "row", 0.5),
    Member("forecast", "values", "medium", 2),
    Member("forecast", "values", "long", 1),
    Member("relation", "values", "medium", 0.5, if_related=3),
    Member("relation", "summary", "long", 0.5, if_related=1),
)
CENTROID_MEMBERS = [member for member in MEMBERS if member.measure == "centroid"]
