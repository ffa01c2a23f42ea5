"""The text files that users write and read."""

import io
import re
import unicodedata
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.representer import SafeRepresenter

from .errors import UserError

_PLAIN_TEXT = re.compile(r"(?!(y|n|yes|no|on|off)$)[a-z_/].*", re.IGNORECASE | re.DOTALL)
"""Any other is quoted, since LightningCLI's YAML reads `no` and `12:30` as something else."""


def read_lines(path: Path) -> list[str]:
    """The stripped lines of a list, without blank ones."""
    return [line.strip() for line in _read(path).splitlines() if line.strip()]


def composed(name: str) -> str:
    """macOS stores the accents of a file name apart from their letters."""
    return unicodedata.normalize("NFC", name)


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
    yaml.Representer = _Representer
    yaml.width = 100_000  # a path stays on its key's line
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(value, text)
    return text.getvalue()


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_scalar(self, tag: Any, value: Any, style: Any = None, anchor: Any = None) -> Any:
        needs_quotes = str(tag).endswith(":str") and not _PLAIN_TEXT.fullmatch(value)
        return super().represent_scalar(tag, value, '"' if needs_quotes else style, anchor)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
