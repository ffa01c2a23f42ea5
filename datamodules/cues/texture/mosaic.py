"""Step 2: one class's cut-outs, pasted over each other until a canvas has no hole."""

from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray

from .cutouts import Pixels

_CHANCE_OF_THE_LARGEST = 0.1

Counts = NDArray[np.int64]


def make_mosaic(
    cutouts: Sequence[Pixels], size: tuple[int, int], rng: np.random.Generator
) -> Pixels:
    """Paste every cut-out, and go through them again for as long as a hole is left."""
    canvas = np.zeros(size, np.uint32)
    starts = np.cumsum([0, *(cutout.size for cutout in cutouts)])
    widths = np.array([cutout.shape[1] for cutout in cutouts])
    largest_first = np.argsort([-np.count_nonzero(cutout) for cutout in cutouts], kind="stable")
    gaps = np.full(size[0], size[1])
    packed = np.concatenate([cutout.ravel() for cutout in cutouts])
    _fill(canvas, gaps, packed, starts, widths, largest_first, rng)
    return canvas


@numba.njit(cache=True, nogil=True)
def _fill(
    canvas: Pixels,
    gaps: Counts,
    packed: Pixels,
    starts: Counts,
    widths: Counts,
    largest_first: Counts,
    rng: np.random.Generator,
) -> None:
    """`gaps` counts the open pixels of each row."""
    count, last_gap, is_first_round = len(widths), (-1, -1), True
    while gaps.any():
        used = np.zeros(count, np.bool_)
        next_in_turn = next_in_size = 0
        for _ in range(count):
            while used[next_in_turn]:
                next_in_turn += 1
            while used[largest_first[next_in_size]]:
                next_in_size += 1
            takes_largest = rng.random() < _CHANCE_OF_THE_LARGEST
            index = largest_first[next_in_size] if takes_largest else next_in_turn
            used[index] = True
            cutout = packed[starts[index] : starts[index + 1]].reshape(-1, widths[index])

            row = int(gaps.argmax())
            if gaps[row]:
                gap = row, _first_gap(canvas[row])
            elif is_first_round:
                gap = last_gap = _below(len(canvas), rng), _below(canvas.shape[1], rng)
            else:
                return
            # A box's corner is often transparent. When stuck, jitter until the gap is covered.
            down, across = _opaque_pixel(cutout, rng) if gap == last_gap else (0, 0)
            _paste(canvas, gaps, cutout, gap[0] - down, gap[1] - across)
            last_gap = gap
        is_first_round = False


@numba.njit(cache=True)
def _paste(canvas: Pixels, gaps: Counts, cutout: Pixels, top: int, left: int) -> None:
    start, end = max(left, 0), min(left + cutout.shape[1], canvas.shape[1])
    for row in range(max(top, 0), min(top + len(cutout), len(canvas))):
        source, target = cutout[row - top, start - left : end - left], canvas[row, start:end]
        closed = 0
        for x in range(len(source)):
            closed += (source[x] != 0) & (target[x] == 0)
            target[x] = source[x] if source[x] else target[x]
        gaps[row] -= closed


@numba.njit(cache=True)
def _first_gap(row: Pixels) -> int:
    column = 0
    while row[column]:
        column += 1
    return column


@numba.njit(cache=True)
def _opaque_pixel(cutout: Pixels, rng: np.random.Generator) -> tuple[int, int]:
    while True:
        row, column = _below(len(cutout), rng), _below(cutout.shape[1], rng)
        if cutout[row, column]:
            return row, column


@numba.njit(cache=True)
def _below(limit: int, rng: np.random.Generator) -> int:
    return int(rng.random() * limit)  # `rng.integers` takes Numba seconds to compile
