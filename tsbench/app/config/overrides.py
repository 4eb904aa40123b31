"""Overrides given in Python, spelled as the command line would have them."""

import re
from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from tsbench.app.config.catalogue import GROUPS
from tsbench.app.config.classes import offer, target_of
from tsbench.app.config.composition import quoted
from tsbench.errors import UserError

Overrides = str | Mapping[str, Any]


def spell_out(overrides: tuple[Overrides, ...], sweeping: bool) -> list[str]:
    """In a sweep a list holds the values to try, and in a single run it is the value."""
    words = []
    for override in overrides:
        if isinstance(override, str):
            words += quoted([override])
        elif isinstance(override, Mapping):
            for key, value in _flatten(override):
                values = value if sweeping and isinstance(value, list | tuple | range) else [value]
                if key.startswith("metrics."):  # the config has no such key yet
                    key = f"++{key}"
                words.append(f"{key}={','.join(_spell(key, each) for each in values)}")
        else:
            raise UserError(
                'Give overrides as strings or a dict, and a DataFrame by name: train("task.horizon=14", data=frame).'
            )
    return words


def _flatten(overrides: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in overrides.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _spell(key: str, value: Any) -> str:
    if isinstance(value, type) and key in GROUPS:
        return offer(key, value)
    if callable(value) and key.lstrip("+").startswith("metrics."):
        return _as_text(target_of(value, key.rpartition(".")[2]))
    if hasattr(value, "tolist"):  # numpy's numbers and arrays
        value = value.tolist()
    if value is None:
        return "null"
    if isinstance(value, bool | int | float):
        return str(value).lower()
    if isinstance(value, list | tuple | range):
        return f"[{','.join(_spell(key, item) for item in value)}]"
    if isinstance(value, str | PathLike):
        return _as_text(str(value))
    raise UserError(
        f"{key} cannot be a {type(value).__name__}. Give a number, text or a list; "
        "or, for a group such as model, the class itself rather than an instance."
    )


def _as_text(text: str) -> str:
    """Text stays text: nothing in it is read as a number, a range or an interpolation."""
    if re.fullmatch(r"[A-Za-z_]\w*", text, re.ASCII) and text.lower() not in ("null", "true", "false", "inf", "nan"):
        return text
    literal = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return QuotedString(literal, Quote.single).with_quotes()
