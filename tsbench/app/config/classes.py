"""A class or function given in Python, in place of the YAML file that would name it."""

import inspect
from collections.abc import Iterator
from types import CodeType
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import MISSING

from tsbench.app.config.catalogue import options

# Arguments that tsbench supplies when it builds an object.
SUPPLIED = ("spec", "params", "optimizer", "epoch_steps", "length", "fused", "protocol")
# By their `_target_`. One defined in a function or a notebook cannot be imported by that name.
given: dict[str, Any] = {}


def target_of(code: Any, name: str = "") -> str:
    """`name` tells apart functions that have none of their own."""
    own_name = getattr(code, "__qualname__", type(code).__name__)
    target = f"{code.__module__}.{own_name}"
    if not own_name.isidentifier() or not hasattr(code, "__qualname__"):
        target += name
    given[target] = code
    return target


def offer(group: str, cls: type) -> str:
    """Makes the class an option of the group, with its arguments as keys, and returns the option's name."""
    node: dict[str, Any] = {"_target_": target_of(cls)}
    for key, parameter in inspect.signature(cls).parameters.items():
        if key in SUPPLIED or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if key == "position":
            node[key] = "${positional_encoding}"
        elif parameter.default is parameter.empty:
            node[key] = MISSING
        elif isinstance(parameter.default, bool | int | float | str | tuple | None):
            node[key] = parameter.default
    name = cls.__name__
    if name.lower() in options(group):  # a built-in option would be found first
        name = f"own_{name}"
    ConfigStore.instance().store(name, node, group)
    return name


def named_in(overrides: list[str]) -> dict[str, Any]:
    """What a launcher's workers must be sent. What earlier calls gave may be large, or impossible to send."""
    line = " ".join(overrides)
    return {
        target: code for target, code in given.items() if (code.__name__ if isinstance(code, type) else target) in line
    }


def code_of(code: Any) -> bytes:
    """What a function or a class's methods do. One from a notebook has no file to read."""
    members = [code]
    if isinstance(code, type):
        ancestors = [ancestor for ancestor in code.__mro__ if ancestor.__module__ == code.__module__]
        members = [member for ancestor in ancestors for member in vars(ancestor).values()]
    functions = [inspect.unwrap(member) for member in members if inspect.isfunction(member)]
    return repr([list(_instructions(function.__code__)) for function in functions]).encode()


def _instructions(code: CodeType) -> Iterator[Any]:
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
        elif isinstance(constant, frozenset):  # whose order differs from process to process
            yield sorted(map(repr, constant))
        else:
            yield constant
