"""Content hashes of settings and files."""

import hashlib
import json
import time
from collections.abc import Iterable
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
        self._known: dict[str, list[str]] = (
            json.loads(self._path.read_text()) if self._path.exists() else {}
        )

    def of(self, paths: Iterable[Path]) -> list[str]:
        digests, learnt = [], False
        for path in paths:
            try:
                stat = path.stat()
                stamp = f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
                known_stamp, digest = self._known.get(str(path.absolute()), ["", ""])
                if known_stamp != stamp:
                    digest = file_digest(path)
                    if time.time() - stat.st_ctime > _SETTLING_SECONDS:
                        self._known[str(path.absolute())], learnt = [stamp, digest], True
            except OSError as error:
                raise UserError(f"Cannot read {path}: {error.strerror}.") from error
            digests.append(digest)
        if learnt:
            write_text(self._path, json.dumps(self._known))
        return digests
