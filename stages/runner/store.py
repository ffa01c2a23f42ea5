"""The store: finished jobs by key, shared by any number of runs.

```
<key>/                  a finished job: read-only files and record.json, which lists their digests
partial/<key>.<id>/     an attempt, which becomes <key>/ by one rename
locks/<key>             held while an attempt runs
claims/<id>             a run's paths, then its keys, a line each; held while it runs
```
"""

import errno
import fcntl
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from ...core.digests import DigestCache, file_digest
from ...core.errors import UserError, require
from ...core.files import flush_to_disk, write_text
from .contract import Output

FORMAT = 1
RECORD = "record.json"
PRUNING = "pruning"
"""The lock that is held while `prune` chooses, and shared while a run adds to its claim."""
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


class Store:
    def __init__(self, root: Path, cache_dir: Path) -> None:
        self.root, self._cache_dir = root, cache_dir

    def find(self, key: str) -> Output | None:
        """A finished job's output, verified against its record."""
        folder = self.root / key
        if not folder.exists():
            return None
        remedy = f"Delete {folder} to have it made again."
        try:
            record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
            found = DigestCache(self._cache_dir).of(folder / name for name in record["files"])
        except (OSError, ValueError, UserError) as error:
            raise UserError(f"The store is damaged. {error} {remedy}") from error
        require(record["format"] <= FORMAT, f"{folder} has a later format. Upgrade cuebridge.")
        for (name, recorded), digest in zip(record["files"].items(), found, strict=True):
            require(digest == recorded, f"{folder / name} changed after it was stored. {remedy}")
        return Output(folder, record["files"], record["seconds"])

    def attempts(self, key: str) -> list[Path]:
        return sorted((self.root / "partial").glob(f"{key}.*"))

    @contextmanager
    def lock(self, key: str, on_wait: Callable[[], None]) -> Iterator[int]:
        """Hold the key's lock, and yield its descriptor so that child processes can hold it too.

        The lock only saves work. Where a file system has none, publishing is still safe.
        """
        with self.lock_file(key) as file:
            try:
                _lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                on_wait()
                _lock(file, fcntl.LOCK_EX)
            yield file.fileno()

    def lock_file(self, name: str) -> IO[str]:
        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        return (self.root / "locks" / name).open("a+")

    @contextmanager
    def claiming(self, run: Path) -> Iterator[Callable[[str], None]]:
        """Yield a function that keeps a key from `prune`, for as long as the folder `run` exists.

        Claim a key before looking for it. A read-only store takes no claims.
        """
        if self.root.exists() and not os.access(self.root, os.W_OK):
            yield lambda key: None
            return
        path = self.root / "claims" / uuid.uuid4().hex
        path.parent.mkdir(parents=True, exist_ok=True)

        def add(line: str) -> None:
            with self.lock_file(PRUNING) as pruning:
                _lock(pruning, fcntl.LOCK_SH)
                print(line, file=claim, flush=True)

        with path.open("a", encoding="utf-8") as claim:
            _lock(claim, fcntl.LOCK_EX)
            # Both, so that the store can move alone or with its runs.
            add(
                json.dumps(
                    [str(run.resolve()), os.path.relpath(run.resolve(), self.root.resolve())]
                )
            )
            yield add

    def begin(self, key: str) -> Path:
        """A folder for this attempt alone, with what an interrupted one left."""
        folder = self.root / "partial" / f"{key}.{uuid.uuid4().hex[:8]}"
        for earlier in self.attempts(key):
            with suppress(FileNotFoundError):
                return earlier.rename(folder)
        folder.mkdir(parents=True)
        return folder

    def publish(self, key: str, attempt: Path, seconds: float) -> Output:
        """Freeze the attempt and move it into place. Of two attempts, the first one stays."""
        for leftover in [*attempt.rglob(".*"), attempt / RECORD]:
            if leftover.is_file():
                leftover.unlink()
        files = sorted(path for path in attempt.rglob("*") if path.is_file())
        digests = {path.relative_to(attempt).as_posix(): file_digest(path) for path in files}
        record = {"format": FORMAT, "seconds": seconds, "files": digests}
        write_text(attempt / RECORD, json.dumps(record, indent=1))
        for path in [*files, attempt / RECORD]:
            flush_to_disk(path)
            path.chmod(path.stat().st_mode & ~0o222)
        try:
            attempt.rename(self.root / key)
        except OSError:
            if (winner := self.find(key)) is None:
                raise
            shutil.rmtree(attempt, ignore_errors=True)
            return winner
        return Output(self.root / key, digests, seconds)


def _lock(file: IO[Any], operation: int) -> None:
    try:
        fcntl.flock(file, operation)
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
