"""Arrays on disk, memory-mapped, within a size limit."""

import os
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core.errors import UserError
from ..core.files import atomic_path

_LIMIT, _DEFAULT_GB = "CUEBRIDGE_CACHE_GB", "100"
_IN_USE_SECONDS = 24 * 3600
"""Evicting what was wanted more recently would make data larger than the cache evict itself."""


class ArrayCache:
    """Once it is full, arrays that have been idle for a day make way, and no others."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._taken: int | None = None
        self._oldest_last: list[Path] = []

    def find(self, name: str) -> NDArray[np.uint8] | None:
        with suppress(FileNotFoundError, EOFError, ValueError):  # a loss of power cuts files short
            return np.asarray(np.load(self._path(name), mmap_mode="c"))
        return None

    def renew(self, name: str) -> bool:
        """Mark an array as wanted. False if it is not there."""
        try:
            os.utime(self._path(name))
        except OSError:  # also if it is another user's, or on a read-only disk
            return self._path(name).exists()
        return True

    def offer(self, name: str, array: NDArray[np.uint8]) -> None:
        with self._lock:
            fits = self._reserve(array.nbytes)
        if fits:
            save_array(self._path(name), array)

    def _reserve(self, size: int) -> bool:
        if self._taken is None:
            self._taken = self._survey()
        limit = _limit()
        while self._taken + size > limit and self._oldest_last:
            with suppress(FileNotFoundError, PermissionError):
                path = self._oldest_last.pop()
                if time.time() - (stat := path.stat()).st_mtime > _IN_USE_SECONDS:
                    path.unlink()
                    self._taken -= stat.st_size
        fits = self._taken + size <= limit
        self._taken += size * fits
        return fits

    def _survey(self) -> int:
        stats = {}
        for path in self._folder.glob("*/[!.]*.npy"):
            with suppress(FileNotFoundError):
                stats[path] = path.stat()
        self._oldest_last = sorted(stats, key=lambda path: -stats[path].st_mtime)
        return sum(stat.st_size for stat in stats.values())

    def _path(self, name: str) -> Path:
        return self._folder / name[:2] / f"{name}.npy"


shared_cache = cache(ArrayCache)
"""One for each folder, so that all of a process's datasets count towards one limit."""


def save_array(path: Path, array: NDArray[np.generic]) -> None:
    """`np.save`, which would report a full disk without its error number."""
    array = np.ascontiguousarray(array)
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.data)


def _limit() -> float:
    text = os.environ.get(_LIMIT, _DEFAULT_GB)
    try:
        return float(text) * 1e9
    except ValueError:
        raise UserError(f"{_LIMIT} is {text!r}. Give a number of gigabytes, such as 20.") from None
