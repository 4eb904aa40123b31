"""Checks settings against the signatures of the things they configure, and builds those things."""

import inspect
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from pydantic import ConfigDict, NonNegativeInt, StringConstraints, TypeAdapter, ValidationError

from tsbench.app.config.classes import SUPPLIED, given
from tsbench.errors import UserError, suggest
from tsbench.scoring.metrics import is_built_in

Settings = dict[str, Any]
NODES = (
    "task",
    "dataset",
    "model",
    "head",
    "positional_encoding",
    "optimizer",
    "scheduler",
    "logger",
    "trainer",
)
VALUES: dict[str, Any] = {
    "seed": NonNegativeInt,
    "protocol": Literal["strict", "published"],
    "data_dir": Path,
    "sweep": Annotated[str, StringConstraints(pattern=r"^\w[\w.+-]*$")],
    "plots": bool | None,
}


@cache
def _locate(target: str) -> Any:
    try:
        return instantiate({"_target_": target, "_partial_": True}).func
    except InstantiationException as error:
        cause = error.__cause__.__cause__ if error.__cause__ and error.__cause__.__cause__ else error.__cause__
        raise UserError(f"{target} cannot be loaded ({cause}). Is its file in the --config-dir folder?") from error


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    config = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True, allow_inf_nan=False)
    return TypeAdapter(annotation, config=config)


def _literals(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [value for part in get_args(annotation) for value in _literals(part)]


def convert(key: str, value: Any, annotation: Any) -> Any:
    choices = _literals(annotation)
    if isinstance(value, str):
        value = next((choice for choice in choices if str(choice).lower() == value.lower()), value)
    try:
        value = _adapter(annotation).validate_python(value)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].replace("Input", "It")
        raise UserError(
            f"{key}={value} is not allowed. {suggest(value, choices) if choices else reason + '.'}"
        ) from None
    return value.expanduser().resolve() if isinstance(value, Path) else value


def _is_node(value: Any) -> bool:
    return isinstance(value, dict) and "_target_" in value


def _is_named_nodes(value: Any) -> bool:
    """Such as `model.candidates`, in which null switches an entry off."""
    return isinstance(value, dict) and bool(value) and all(item is None or _is_node(item) for item in value.values())


def build(node: Settings, key: str) -> partial[Any]:
    """The node's class or function with its checked arguments bound. Nested nodes are built likewise."""
    target = given.get(node["_target_"]) or _locate(node["_target_"])
    parameters = inspect.signature(target, eval_str=True).parameters
    known = [name for name in parameters if name not in SUPPLIED]
    arguments: dict[str, Any] = {}
    for name, value in node.items():
        path = f"{key}.{name}"
        if name in ("_target_", "_partial_"):
            continue
        if name not in known:
            raise UserError(f"There is no key {path}. {suggest(path, [f'{key}.{other}' for other in known])}")
        if _is_node(value):
            arguments[name] = build(value, path)
        elif isinstance(value, list) and value and all(map(_is_node, value)):
            arguments[name] = [build(item, f"{path}.{index}") for index, item in enumerate(value)]
        elif _is_named_nodes(value):
            arguments[name] = {label: build(item, f"{path}.{label}") for label, item in value.items() if item}
        elif parameters[name].annotation is inspect.Parameter.empty:
            arguments[name] = value
        else:
            arguments[name] = convert(path, value, parameters[name].annotation)
    return partial(target, **arguments)


def check(settings: Settings) -> Settings:
    """The settings with values in their canonical form and paths absolute, or a sentence on what is wrong."""
    for key in settings:
        if key not in (*NODES, *VALUES, "metrics", "choices"):
            raise UserError(f"There is no key {key}. {suggest(key, [*NODES, *VALUES, 'metrics', 'experiment'])}")
    checked = {key: convert(key, settings.get(key), annotation) for key, annotation in VALUES.items()}
    for key in NODES:
        if not _is_node(settings.get(key)):
            raise UserError(f"{key} needs a _target_; choose an option with {key}=NAME (see 'tsbench list').")
        plain = {name: value for name, value in build(settings[key], key).keywords.items() if not _is_built(value)}
        checked[key] = settings[key] | plain
    checked["metrics"] = _checked_metrics(settings.get("metrics") or {})
    return _as_plain(settings | checked)


def _checked_metrics(metrics: Any) -> Settings:
    """Each becomes a node, even if it was given by name alone, so that a saved run shows all that it would run."""
    advice = "Write +metrics.NAME=MODULE.FUNCTION."
    if not isinstance(metrics, dict):
        raise UserError(f"Each metric needs a name. {advice}")
    nodes = {}
    for name, value in metrics.items():
        if is_built_in(name):
            raise UserError(f"metrics.{name} has the name of one of tsbench's own scores; choose another.")
        nodes[name] = {"_target_": value} if isinstance(value, str) else value
        if not _is_node(nodes[name]):
            raise UserError(f"metrics.{name} names no function. {advice}")
        build(nodes[name], f"metrics.{name}")
    return nodes


def _is_built(value: Any) -> bool:
    if isinstance(value, dict):
        return not value or _is_built(list(value.values()))  # empty when every named node is switched off
    if isinstance(value, list):
        return any(map(_is_built, value))
    return isinstance(value, partial)


def _as_plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_plain(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def targets(value: Any) -> Iterator[str]:
    """Everything that these settings would have run."""
    if _is_node(value):
        yield str(value["_target_"])
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from targets(item)
