"""The mosaics of a split's classes, kept on disk, and step 3: painting with them."""

import math
import statistics
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ....core.digests import digest_of
from ....core.errors import require
from ....core.threads import in_threads
from ...array_cache import save_array
from ...decoded import DecodedSamples
from .cutouts import Pixels, Segments, cut_out, find_segments, vary
from .settings import Texture

_CANVASES_OF_CUTOUTS = 2
"""Each mosaic has a share of its class's cut-outs to itself, with this many times its area."""
_BYTES_KEPT = 2**26

Rng = np.random.Generator
Share = NDArray[np.int64]
"""Numbers among all copies of all of a class's segments."""


class TexturePool:
    """Memory holds one mosaic's cut-outs per thread, and a list of the segments.

    Args:
        frames: The labelled images of one split. No other pixel is read.
        folder: Where the mosaics go. Those that are there already are kept.
    """

    def __init__(self, frames: DecodedSamples, texture: Texture, folder: Path, title: str) -> None:
        self.frames, self.texture, self.folder, self.title = frames, texture, folder, title
        self.segments, self._present = self._survey()
        self.size = _commonest_size(frames)
        self.classes: list[int] = np.unique(self.segments["label"]).tolist()
        require(
            len(self.classes) >= 2,
            f"{title}: fewer than two classes have a segment of {texture.min_area} pixels. Lower "
            "min_area, or check the masks, in which 255 is void and no class.",
        )
        areas = np.bincount(self.segments["label"], self.segments["area"])
        self._copies = {c: texture.copies_for(areas[c] / areas.max()) for c in self.classes}
        per_mosaic = _CANVASES_OF_CUTOUTS * self.size[0] * self.size[1]
        counts = np.bincount(self.segments["label"])
        self.mosaics = {
            c: int(min(areas[c] * copies // per_mosaic + 1, counts[c] * copies))
            for c, copies in self._copies.items()
        }
        self._mosaic = lru_cache(_BYTES_KEPT // (4 * math.prod(self.size)))(self._open)

    def left_out(self, *, absent_too: bool = True) -> list[str]:
        """The classes without a usable segment."""
        expected = range(len(self.frames.dataset.labels)) if absent_too else sorted(self._present)
        return [self.frames.dataset.labels.names[c] for c in expected if c not in self.classes]

    def fill(self) -> None:
        """Make the mosaics that the folder lacks."""
        from .mosaic import make_mosaic  # Numba is slow to import

        def make(job: tuple[int, int, Segments, Share]) -> None:
            label, number, segments, share = job
            rng = self.rng("mosaic", label, number)
            mosaic = make_mosaic(self._cutouts(label, segments, share, rng), self.size, rng)
            save_array(self._path(label, number), mosaic)

        jobs = []
        for label in self.classes:
            segments = self.segments[self.segments["label"] == label]
            queue = self.rng("queue", label).permutation(len(segments) * self._copies[label])
            shares = np.array_split(queue, self.mosaics[label])
            jobs += [(label, number, segments, share) for number, share in enumerate(shares)]
        missing = [job for job in jobs if not self._path(*job[:2]).exists()]
        title, done = f"{self.title}: mosaics", len(jobs) - len(missing)
        in_threads(make, missing, title=title, done=done)

    def patch(self, label: int, size: tuple[int, int], rng: Rng) -> Pixels:
        """A random part of a random mosaic of the class."""
        return _window(self._mosaic(label, int(rng.integers(self.mosaics[label]))), size, rng)

    def paint(self, canvas: Pixels, where: NDArray[np.bool_], label: int, rng: Rng) -> None:
        """Cover `where` with a random real label map, whose every segment is another mosaic.

        Real contours then appear within every class, so they tell a network nothing.
        """
        height, width = where.shape
        frame = self.frames.array(int(rng.integers(len(self.frames))))
        contours = cv2.extractChannel(_window(frame, (height, width), rng), 3)
        inside = where.view(np.uint8)
        for part in np.flatnonzero(cv2.calcHist([contours], [0], inside, [256], [0, 256])):
            patch = self.patch(label, (height, width), rng)
            np.copyto(canvas, patch, where=where & (contours == part))

    def rng(self, *purpose: str | int) -> Rng:
        """Random numbers that depend on neither the threads nor an interruption."""
        return np.random.default_rng(int(digest_of([self.texture.seed, *purpose]), 16))

    def _cutouts(self, label: int, segments: Segments, share: Share, rng: Rng) -> Iterator[Pixels]:
        """In the order of the segments, so that one cut serves all of a segment's copies."""
        wanted = (divmod(number, self._copies[label]) for number in sorted(share.tolist()))
        for index, copies in groupby(wanted, itemgetter(0)):
            cutout = cut_out(self.frames.array(segments[index]["frame"]), segments[index])
            yield from (vary(cutout, copy, rng) for _, copy in copies)

    def _survey(self) -> tuple[Segments, set[int]]:
        present: set[int] = set()

        def usable_segments(index: int) -> Segments:
            segments = find_segments(self.frames.array(index), index)
            present.update(segments["label"].tolist())
            return segments[segments["area"] >= self.texture.min_area]

        return np.concatenate(in_threads(usable_segments, range(len(self.frames)))), present

    def _open(self, label: int, number: int) -> Pixels:
        """Of a large mosaic, only the part in use is read. For a small one, mapping costs more."""
        is_large = math.prod(self.size) > 2**18
        return np.asarray(np.load(self._path(label, number), "r" if is_large else None))

    def _path(self, label: int, number: int) -> Path:
        return self.folder / f"{label}-{number}.npy"


def _commonest_size(frames: DecodedSamples) -> tuple[int, int]:
    """Of equally common sizes, the middle one by area."""
    sizes = statistics.multimode(frames.array(index).shape[:2] for index in range(len(frames)))
    height, width = sorted(sizes, key=math.prod)[len(sizes) // 2]
    return height, width


def _window(array: NDArray[Any], size: tuple[int, int], rng: Rng) -> NDArray[Any]:
    """A random window of an array, which is repeated if it is too small."""
    lacking = [(0, max(0, want - have)) for want, have in zip(size, array.shape, strict=False)]
    if np.any(lacking):
        array = np.pad(array, [*lacking, (0, 0)][: array.ndim], "wrap")
    top, left = (rng.integers(array.shape[axis] - size[axis] + 1) for axis in (0, 1))
    return array[top : top + size[0], left : left + size[1]]
