"""Writing files so that nothing is half written and nothing is overwritten by accident."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` when the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def flush_to_disk(path: Path) -> None:
    """Without this, a machine that loses power may keep a file's new name but not its content."""
    with path.open("rb") as file:
        os.fsync(file.fileno())


def bytes_under(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def link_or_copy(source: Path, destination: Path) -> None:
    with atomic_path(destination) as scratch:
        try:
            os.link(source, scratch)
        except OSError:  # the two lie on different file systems
            shutil.copy(source, scratch)


def fresh_name() -> str:
    """A folder name that sorts by time and that no other process picks."""
    return f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{uuid.uuid4().hex[:6]}"


def fresh_folder(parent: Path) -> Path:
    """The path of a new folder in `parent`, to which `latest` then points."""
    path = parent / fresh_name()
    with atomic_path(parent / "latest") as link:
        link.symlink_to(path.name)
    return path
