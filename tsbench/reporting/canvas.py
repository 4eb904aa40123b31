"""What all pictures share: the style, one colour a name, a legend outside the data, and fonts for the user's script."""

import logging
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any, Literal

import matplotlib
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

log = logging.getLogger(__name__)

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a column named "$ per $" is text
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "0.6",
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "axes.formatter.limits": (-5, 9),
    "axes.formatter.offset_threshold": 7,
    "grid.color": "0.92",
    "xtick.color": "0.35",
    "ytick.color": "0.35",
    "legend.frameon": False,
}
# matplotlib's own font has Latin, Greek and Cyrillic. These come with Linux, macOS and Windows, and have CJK.
CJK_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "WenQuanYi Micro Hei",
    "Arial Unicode MS",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "Malgun Gothic",
)
MISSING_GLYPH = r"Glyph \d+ .* missing from"
LEGEND_CHARACTERS_AN_INCH = 12


class Palette:
    """Gives each name a colour when it is first drawn, and the same one ever after. Grey is left to baselines."""

    def __init__(self) -> None:
        shades = [matplotlib.colormaps["tab20"](index) for index in range(20) if index not in (14, 15)]
        self._colours = shades[::2] + shades[1::2]
        self._places: dict[str, int] = {}

    def __getitem__(self, name: str) -> Any:
        place = self._places.setdefault(name, len(self._places))
        return self._colours[place % len(self._colours)]


def wrapped(text: str, width: int) -> str:
    """At most three lines, so that a long name leaves room for the data."""
    return textwrap.fill(text, width, max_lines=3, placeholder=" …")


def make_logarithmic(axes: Axes, which: Literal["x", "y"]) -> None:
    """Once the data is drawn. matplotlib's own labels for such an axis are formulas, which STYLE turns off."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    if high < 5 * low:
        axis.set_major_locator(MaxNLocator(5))
    elif high < 100 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set(major_formatter="{x:g}", minor_formatter="")


def horizontal_bars(axes: Axes, names: list[str], values: Sequence[float], colours: Any = "C0") -> None:
    """The first at the top. A few bars are no thicker than several."""
    axes.barh(range(len(names)), values, height=0.6, color=colours)
    axes.set_yticks(range(len(names)), [wrapped(name, 36) for name in names], fontsize=8)
    margin = 0.5 + max(5 - len(names), 0) / 2
    axes.set_ylim(len(names) - 1 + margin, -margin)


@contextmanager
def panels(target: Path | IO[bytes], count: int, title: str = "", columns: int = 2) -> Iterator[list[Axes]]:
    """Axes to draw on, saved as one PNG afterwards, with one legend below them."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    size = (9, 4) if count == 1 else (11, 0.7 + 2.6 * rows)
    with matplotlib.rc_context(STYLE | {"font.family": _fonts()}), _missing_glyphs_explained():
        figure = Figure(size, layout="constrained")
        figure.get_layout_engine().set(hspace=0.06, wspace=0.04, w_pad=0.08)  # type: ignore[call-arg, union-attr]
        if title:
            figure.suptitle(wrapped(title, 95), fontsize=11)
        yield [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
        _add_legend(figure)
        figure.savefig(target, format="png", dpi=100)


def _add_legend(figure: Figure) -> None:
    handles: dict[str, Artist] = {}
    for axes in figure.axes:
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True):
            handles.setdefault(name, handle)
    if not handles:
        return
    names = [wrapped(name, 60) for name in handles]
    longest = max(len(line) for name in names for line in name.split("\n"))
    fitting = int(figure.get_figwidth() * LEGEND_CHARACTERS_AN_INCH / (longest + 6))
    figure.legend(handles.values(), names, loc="outside lower center", ncols=max(fitting, 1))


@cache
def _fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *(name for name in CJK_FONTS if name in installed)]


@contextmanager
def _missing_glyphs_explained() -> Iterator[None]:
    """matplotlib warns of each character that no font has. One sentence says it all."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", MISSING_GLYPH)
        yield
    for warning in caught:
        if str(warning.message).startswith("Glyph"):
            _advise_a_font()
        else:
            warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)


@cache  # once is enough
def _advise_a_font() -> None:
    log.warning(
        "Some characters show as boxes in the pictures, for want of a font. For Chinese, Japanese or Korean, install "
        "Noto Sans CJK and delete fontlist-*.json in %s.",
        matplotlib.get_cachedir(),
    )
