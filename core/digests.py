"""Content hashes of settings and files."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from .errors import UserError
from .files import write_text

# A file this young could change again within the same tick of a coarse file-system clock.
_SETTLING_SECONDS = 2


def digest_of(value: object) -> str:
    """The SHA-256 of plain data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class DigestCache:
    """File digests, remembered on disk for as long as a file keeps its size and times."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "digests.json"
        self._known = _parsed(self._path, _stamp(self._path.stat())) if self._path.exists() else {}

    def of(self, paths: Iterable[Path]) -> list[str]:
        digests, learnt = [], False
        for path in paths:
            try:
                stat = path.stat()
                stamp, name = _stamp(stat), str(path.absolute())
                known_stamp, digest = self._known.get(name, ["", ""])
                if known_stamp != stamp:
                    digest = file_digest(path)
                    if time.time() - stat.st_ctime > _SETTLING_SECONDS:
                        self._known[name], learnt = [stamp, digest], True
            except OSError as error:
                raise UserError(f"Cannot read {path}: {error.strerror}.") from error
            digests.append(digest)
        if learnt:
            write_text(self._path, json.dumps(self._known))
        return digests


def _stamp(stat: os.stat_result) -> str:
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


@lru_cache(maxsize=1)
def _parsed(path: Path, stamp: str) -> dict[str, list[str]]:
    try:
        return json.loads(path.read_text())
    except ValueError:  # cut short by a loss of power
        return {}
