"""Numbers as people write them: decimal commas, grouped thousands, currency signs."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MISSING = {"", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nil", "missing", "nat", "<na>", "?", "–", "—"}
MISSING |= {"#n/a", "#na", "#div/0!", "#value!", "#num!"} | {mark * count for mark in "-.*" for count in range(1, 8)}
FIGURE = r"(?:USD|EUR|GBP|CHF|R\$)?\W{0,3}\d[\d\W]*(?:e[-+]?\d+|USD|EUR|GBP|CHF|kr)?\W*"
TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
DECORATION = r"[\s\x{a0}\x{202f}'’$€£¥₹%]|^(?:USD|EUR|GBP|CHF|R\$)|(?:USD|EUR|GBP|CHF|kr)$"


def _pattern(decimal: str, group: str) -> str:
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})"
    return rf"[-+]?{whole}(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?"


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def plain_numbers(cells: pd.Series) -> np.ndarray | None:
    """The fast path: a column of numbers as a program writes them, with empty cells or none."""
    text = pa.array(cells)
    if pc.any(empty := pc.equal(text, "")).as_py():
        text = pc.if_else(empty, None, text)
    try:
        return pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def is_missing(cells: pd.Series) -> pd.Series:
    return cells.isna() | cells.astype("str").str.strip().str.lower().isin(MISSING)


def undecorate(cells: pd.Series) -> pd.Series:
    """The cells that are not missing, without signs of currency and the like."""
    filled = cells[~is_missing(cells)]
    text = pc.replace_substring_regex(pa.array(filled), DECORATION, "")
    bare = pd.Series(text, index=filled.index, dtype="str").str.replace("−", "-")
    return bare.str.replace(r"^\((.+)\)$", r"-\1", regex=True).str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)


def readable(bare: pd.Series, decimal: str) -> pd.Series:
    return bare.str.fullmatch(PATTERNS[decimal]) & bare.str.contains(r"^[^eE]*\d")


def proven_marks(bare: pd.Series) -> set[str]:
    """The decimal marks that some cell can only be read with."""
    point, comma = readable(bare, "."), readable(bare, ",")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def convert(bare: pd.Series, decimal: str) -> pd.Series:
    return bare.str.replace("," if decimal == "." else ".", "").str.replace(",", ".").astype(float)
