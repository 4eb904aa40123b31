"""Mistakes that the user can mend."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Shown as a sentence that names the cause and the cure, without a traceback."""


def suggest(word: object, options: Iterable[object]) -> str:
    """A sentence offering the nearest option, or the options when none is near."""
    names = [str(option) for option in options]
    by_lower_case = {name.lower(): name for name in names}
    if near := difflib.get_close_matches(str(word).lower(), by_lower_case, n=1, cutoff=0.55):
        return f"Did you mean '{by_lower_case[near[0]]}'?"
    if not names:
        return "There are none to choose from."
    return f"Choose from: {', '.join(names[:30])}{', ...' * (len(names) > 30)}."
