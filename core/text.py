"""The text files that users write and read."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from .errors import UserError


def read_lines(path: Path) -> list[str]:
    """The stripped lines of a list, without blank ones."""
    return [line.strip() for line in _read(path).splitlines() if line.strip()]


def read_yaml(path: Path) -> Any:
    return parse_yaml(_read(path), str(path))


def parse_yaml(text: str, origin: str) -> Any:
    """YAML 1.2, in which `1e-3` is a number, `no` is a word and a repeated key is an error."""
    try:
        return YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line = f", line {mark.line + 1}," if mark else ""
        raise UserError(f"{origin}{line} is not valid YAML: {problem}") from error


def to_yaml(value: Any) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.width = 100_000  # a path stays on its key's line
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump(value, text)
    return text.getvalue()


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
