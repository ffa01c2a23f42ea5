"""From settings to objects.

Users may write a class's arguments directly beside its `class_path`, and name one of ours by its
bare name. `expand` turns that into the form that LightningCLI reads.
"""

import dataclasses
import inspect
import pkgutil
import typing
from collections.abc import Mapping
from functools import cache
from typing import Any

from jsonargparse import ArgumentParser, Namespace, set_dumper, set_parsing_settings

from ...core.errors import suggest, unwrapping_user_errors
from ...core.text import to_yaml
from .settings import SettingError, Settings, check_keys, explaining_settings

_OUR_PACKAGES = (
    "stages",
    "callbacks",
    "lightning_modules",
    "networks",
    "datamodules",
    "datamodules.formats",
    "datamodules.outliers",
)
_ROOT = __name__.partition(".")[0]
_PARSED: dict[tuple[type, str, str], Namespace] = {}
"""Parsing is slow, and many jobs have the same data."""

# A stage's `model`, `data` and `trainer` stay settings until LightningCLI builds them.
set_parsing_settings(instantiate_subclass_spec_in_any=False)
# Its own writes a name such as 1e3 without quotes, and reads it back as a number.
set_dumper("yaml", to_yaml)


def expand(value: Any, hint: Any, where: str) -> Any:
    """Check the keys of the settings for type `hint`, and nest arguments under `init_args`."""
    if isinstance(value, list):
        return [expand(item, object, where) for item in value]
    options = [hint, *typing.get_args(hint)]
    if not isinstance(value, dict):
        record = next((o for o in options if _is_ours(o) and _is_record(o)), None)
        if record and isinstance(value, int | float):
            raise SettingError(f"{where} needs keys, from: {', '.join(parameters(record))}.")
        return value
    if mapping := next((o for o in options if typing.get_origin(o) is dict), None):
        item_hint = typing.get_args(mapping)[1]
        if item_hint is Any:
            return value
        return {key: expand(item, item_hint, f"{where}.{key}") for key, item in value.items()}

    arguments = dict(value)
    if "class_path" in arguments:
        class_path, target = resolve(str(arguments.pop("class_path")), where)
    elif target := next((o for o in options if _is_ours(o)), None):
        if inspect.isabstract(target):
            names = sorted(name for name, cls in _our_classes().items() if _implements(cls, target))
            raise SettingError(f"{where} needs a class_path, such as {' or '.join(names)}.")
        class_path = _public_path(target)
    else:
        return value
    arguments = expand_arguments(arguments, target, where)
    return arguments if _is_record(target) else {"class_path": class_path, "init_args": arguments}


def expand_arguments(arguments: Mapping[str, Any], target: Any, where: str) -> Settings:
    hints = parameters(target)
    check_keys(arguments, hints, where)
    return {key: expand(item, hints[key], f"{where}.{key}") for key, item in arguments.items()}


def parameters(target: Any) -> dict[str, Any]:
    """The type of each argument of a function or class, following `**kwargs` to base classes."""
    hints: dict[str, Any] = {}
    for owner in getattr(target, "__mro__", [target]):
        listed = inspect.signature(owner).parameters.values()
        named = (p for p in listed if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
        hints = {parameter.name: parameter.annotation for parameter in named} | hints
        if owner is object or not any(p.kind is p.VAR_KEYWORD for p in listed):
            break
    return hints


def resolve(class_path: str, where: str) -> tuple[str, Any]:
    """The full import path and the object that a `class_path` names."""
    ours = _our_classes()
    if class_path in ours:
        return _public_path(ours[class_path]), ours[class_path]
    try:
        if callable(target := pkgutil.resolve_name(class_path)):
            return class_path, target
        problem = "it is not a class"
    except (ImportError, AttributeError, ValueError) as error:
        problem = str(error)
    remedy = f"Cannot import it: {problem}." if "." in class_path else suggest(class_path, ours)
    raise SettingError(f"{where}.class_path: there is no class {class_path!r}. {remedy}")


def instantiate(base: type, settings: Any, where: str) -> Any:
    """Build a subclass of `base`, with each value checked against its type."""
    asked = base, where, repr(settings)
    with explaining_settings(), unwrapping_user_errors():
        if asked not in _PARSED:
            _PARSED[asked] = _parser(base, where).parse_object(
                {where: expand(settings, base, where)}
            )
        return _parser(base, where).instantiate(_PARSED[asked])[where]


@cache
def _parser(base: type, where: str) -> ArgumentParser:
    parser = ArgumentParser(exit_on_error=False)
    parser.add_subclass_arguments(base, where)
    return parser


@cache
def _our_classes() -> dict[str, type]:
    packages = (pkgutil.resolve_name(f"{_ROOT}.{name}") for name in _OUR_PACKAGES)
    exported = {name: getattr(package, name) for package in packages for name in package.__all__}
    return {name: cls for name, cls in exported.items() if isinstance(cls, type)}


def _public_path(cls: type) -> str:
    return f"{cls.__module__.rpartition('.')[0]}.{cls.__name__}"


def _is_ours(hint: Any) -> bool:
    return isinstance(hint, type) and hint.__module__.startswith(f"{_ROOT}.")


def _is_record(target: Any) -> bool:
    return dataclasses.is_dataclass(target)


def _implements(cls: type, base: type) -> bool:
    return issubclass(cls, base) and not inspect.isabstract(cls)
