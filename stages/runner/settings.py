"""Settings as nested mappings: reading overrides, merging layers and explaining faults."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

from jsonargparse import ArgumentError

from ...core.errors import UserError, require, suggest
from ...core.text import parse_yaml

Settings = dict[str, Any]


class SettingError(UserError):
    """A key or a value that no data could make right."""


def merge(*layers: Mapping[str, Any]) -> Settings:
    """Later layers win, key by key. Naming another class drops the earlier one's arguments."""
    return reduce(_merge_two, map(_flatten, layers), {})


def substitute(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of nested settings, with `change` applied to each leaf."""
    if isinstance(value, dict):
        return {key: substitute(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [substitute(item, change) for item in value]
    return change(value)


def parse_overrides(arguments: Iterable[str]) -> Settings:
    """`--a.b=1` or `--a.b 1` as `{"a": {"b": 1}}`. Values are YAML."""
    overrides: Settings = {}
    words = iter(arguments)
    for word in words:
        key, equals, text = word.removeprefix("--").partition("=")
        if not word.startswith("--") or not (equals or (text := next(words, ""))):
            raise SettingError(f"Cannot read {word!r}. Write an override as --key.subkey=value.")
        # A W&B agent writes null as Python does.
        value: Any = None if text == "None" else parse_yaml(text, f"The value of --{key}")
        overrides = merge(overrides, nested(key, value))
    return overrides


def nested(key: str, value: Any) -> Settings:
    """`a.b` and 1 as `{"a": {"b": 1}}`."""
    first, dot, rest = key.partition(".")
    return {first: nested(rest, value) if dot else value}


def shipped_or_own(name: str, folder: Path, kind: str) -> Path:
    """The YAML file of that name in `folder`, or else the user's file at that path."""
    shipped = {path.stem: path for path in folder.glob("*.yaml")}
    path = shipped.get(name, Path(name))
    require(path.is_file(), f"There is no {kind} or file {name!r}. {suggest(name, shipped)}")
    return path


def check_keys(keys: Iterable[Any], known: Iterable[str], where: str) -> None:
    for key in keys:
        if key not in known:
            path = f"{where}.{key}".lstrip(".")
            raise SettingError(f"There is no setting {path}. {suggest(str(key), known)}")


def check_seeds(seeds: list[int] | None) -> None:
    require(
        seeds is None or 0 < len({seed for seed in seeds if 0 <= seed < 2**32}) == len(seeds),
        f"seeds is {seeds}. Give one or more different numbers from 0 to 4294967295.",
    )


@contextmanager
def explaining_settings() -> Iterator[None]:
    """Cut jsonargparse's account of a wrong value down to its key and the reason."""
    try:
        yield
    except ArgumentError as error:
        text = str(error)
        if stranger := re.search(r"Option '([^']+)' is not accepted", text):
            raise SettingError(
                f"There is no setting {stranger[1]!r}. Check it against the config's keys."
            ) from error
        keys = re.findall(r'Parser key "([^"]+)"', text)
        if absent := re.search(r"arguments are required: (.+)|'(\S+)' is required", text):
            raise SettingError(
                f"{'.'.join(keys)} needs the setting {absent[1] or absent[2]}. Add it."
            ) from error
        last = re.split(r'Parser key "[^"]+":', text)[-1]
        # For a union of types it lists one complaint per type. The first says enough.
        reason = last.strip().partition("\n")[0]
        complaint = "Union" in reason and re.search(r"^ *- (.+)", last, re.MULTILINE)
        given = re.search(r"Given value: (.{1,80})$", last, re.MULTILINE)
        reason = complaint[1] if complaint else reason
        reason = re.sub(r"<class '(\w+)'>", r"value of type \1", reason)
        if complaint and given and "Got value" not in reason:
            reason += f". Got value: {given[1]}"
        raise SettingError(f"{'.'.join(keys)}: {reason}".removeprefix(": ")) from error


def _flatten(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    flat = {key: _flatten(item) for key, item in value.items()}
    nested = flat.pop("init_args") if isinstance(flat.get("init_args"), dict) else {}
    return _merge_two(flat, nested)


def _merge_two(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    names = {str(s["class_path"]).rpartition(".")[2] for s in (earlier, later) if "class_path" in s}
    if len(names) > 1:
        return later
    return earlier | {key: _merge_two(earlier.get(key), item) for key, item in later.items()}
