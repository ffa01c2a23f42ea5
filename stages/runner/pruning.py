"""What a store holds, who uses it, and removing what nobody does."""

import fcntl
import json
import shutil
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ...core.errors import UserError, require
from ...core.files import bytes_under
from ...reports.page.recorded import RESULTS
from .store import PRUNING, RECORD, Store

_PRUNED = ".pruned-"


class Entry(NamedTuple):
    """A finished job, or an attempt at one."""

    folder: Path
    key: str
    size: int
    runs: list[Path]
    """The folders of the runs that refer to it."""
    is_held: bool
    """Whether a process is using it now."""

    @property
    def is_unused(self) -> bool:
        return not (self.runs or self.is_held)


class _Claim(NamedTuple):
    path: Path
    runs: set[Path]
    """Where its run may still be."""
    keys: list[str]
    is_held: bool


def entries(store: Store) -> list[Entry]:
    root = store.root
    require((root / "locks").is_dir(), f"{root} is not a store. Name one with --store.")
    runs, held = defaultdict[str, set[Path]](set), set[str]()
    for claim in _claims(store):
        held.update(claim.keys if claim.is_held else ())
        for key in claim.keys:
            runs[key] |= claim.runs
    for run, key in _keys_of_runs_nearby(store):
        runs[key].add(run)

    found = []
    finished = (record.parent for record in root.glob(f"[!.]*/{RECORD}"))
    for folder in sorted([*finished, *root.glob("partial/*")]):
        key = folder.name.partition(".")[0]
        is_held = key in held or _is_locked(root / "locks" / key)  # a rank may outlive its runner
        with suppress(FileNotFoundError):  # it is being written or published
            found.append(Entry(folder, key, bytes_under(folder), sorted(runs[key]), is_held))
    return found


def prune(store: Store, shown: Collection[Path]) -> list[Entry]:
    """Remove those of these folders that are still unused, and return them."""
    with store.lock_file(PRUNING) as pruning:
        fcntl.flock(pruning, fcntl.LOCK_EX)
        unused = [entry for entry in entries(store) if entry.is_unused and entry.folder in shown]
        for entry in unused:  # by a rename, so that no run ever finds half of one
            entry.folder.rename(store.root / f"{_PRUNED}{uuid.uuid4().hex}")
            (store.root / "locks" / entry.key).unlink(missing_ok=True)
        for claim in _claims(store):
            if not (claim.is_held or claim.runs):
                claim.path.unlink()
    finish_pruning(store)
    return unused


def finish_pruning(store: Store) -> None:
    """Delete what has been taken out of the store, also by a prune that was interrupted."""
    for folder in store.root.glob(f"{_PRUNED}*"):
        shutil.rmtree(folder, ignore_errors=True)


def _claims(store: Store) -> Iterator[_Claim]:
    for path in store.root.glob("claims/*"):
        if lines := path.read_text(encoding="utf-8").splitlines():
            places = {(store.root.resolve() / place).resolve() for place in json.loads(lines[0])}
            yield _Claim(path, set(filter(_may_exist, places)), lines[1:], _is_locked(path))


def _may_exist(path: Path) -> bool:
    """True too of a colleague's run that this user may not look at."""
    try:
        path.stat()
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)
    return True


def _keys_of_runs_nearby(store: Store) -> Iterator[tuple[Path, str]]:
    """A run folder that was renamed is not where its claim says, but may lie beside the store."""
    parents = {store.root.absolute().parent, store.root.resolve().parent}
    for parent, depth in product(parents, range(1, 5)):
        for path in parent.glob("[!.]*/" * depth + RESULTS):
            with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):  # not ours
                for entry in json.loads(path.read_text(encoding="utf-8"))["stages"].values():
                    yield from ((path.parent.resolve(), key) for key in entry["keys"])


def _is_locked(path: Path) -> bool:
    with suppress(FileNotFoundError), path.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except OSError as error:
            raise UserError(
                f"The file system of {path} has no locks, so nothing shows what is in use. "
                "Delete folders of the store yourself, while nothing runs."
            ) from error
    return False
