"""Mistakes that the user can mend."""

import difflib
from collections.abc import Iterable

MOST_NAMES = 10


class UserError(Exception):
    """Shown as a sentence that names the cause and the cure, without a traceback."""


def listed(names: Iterable[object]) -> str:
    """The first few names, and how many more there are."""
    words = [str(name) for name in names]
    if len(words) > MOST_NAMES:
        return f"{', '.join(words[:MOST_NAMES])} and {len(words) - MOST_NAMES:,} more"
    return ", ".join(words)


def suggest(word: object, options: Iterable[object]) -> str:
    """A sentence offering the option that the word is a slip for, or the options when none is near."""
    names = [str(option) for option in options if str(option) != str(word)]
    by_lower_case = {name.lower(): name for name in names}
    typed = str(word).lower()
    # Keys of one group are no nearer to each other for sharing its name.
    group, dot, last = typed.rpartition(".")
    siblings = [name.removeprefix(group + dot) for name in by_lower_case if name.startswith(group + dot)]
    others = [name for name in by_lower_case if not name.startswith(group + dot)]
    near = [group + dot + name for name in difflib.get_close_matches(last, siblings, n=1, cutoff=0.7)]
    near += [name for name in by_lower_case if len(last) > 2 and last in name.replace("_", ".").split(".")]
    near += [name for name in others if name.endswith(f".{last}")]
    near += difflib.get_close_matches(typed, others, n=1, cutoff=0.85)
    if near:
        return f"Did you mean '{by_lower_case[near[0]]}'?"
    if not names:
        return "There are none to choose from."
    return f"Choose from: {listed(names)}."
