"""Step 2: one class's cut-outs, pasted over each other until a canvas has no hole."""

from collections.abc import Iterable
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from .cutouts import Pixels

_CHANCE_OF_THE_LARGEST = 0.1

Counts = NDArray[np.int64]


class _Pile(NamedTuple):
    """Cut-outs as runs of opaque pixels, since a pole's box can be a hundred times its area."""

    pixels: Pixels
    runs: Counts
    """Row and column within the cut-out, and the start and end in `pixels`."""
    bounds: Counts
    """Cut-out `i` has the runs from `bounds[i]` to `bounds[i + 1]`."""
    in_turn: Counts
    largest_first: Counts


def make_mosaic(
    cutouts: Iterable[Pixels], size: tuple[int, int], rng: np.random.Generator
) -> Pixels:
    """Paste every cut-out, and go through them again for as long as a hole is left."""
    canvas = np.zeros(size, np.uint32)
    _fill(canvas, np.full(size[0], size[1]), _pile_up(cutouts, rng), rng)
    return canvas


def _pile_up(cutouts: Iterable[Pixels], rng: np.random.Generator) -> _Pile:
    pixels, runs = zip(*(_encode(np.ascontiguousarray(cutout)) for cutout in cutouts), strict=True)
    rows, columns, lengths = np.concatenate(runs).T
    ends = lengths.cumsum()
    return _Pile(
        np.concatenate(pixels),
        np.stack([rows, columns, ends - lengths, ends], axis=1),
        np.cumsum([0, *map(len, runs)]),
        rng.permutation(len(runs)),
        np.argsort([-len(own) for own in pixels], kind="stable"),
    )


@numba.njit(cache=True, nogil=True)
def _encode(cutout: Pixels) -> tuple[Pixels, Counts]:
    """The opaque pixels, and the row, column and length of each run of them."""
    pixels, count, runs = np.empty(cutout.size, np.uint32), 0, []
    for row in range(len(cutout)):
        length = 0
        for column in range(cutout.shape[1] + 1):
            if column < cutout.shape[1] and cutout[row, column]:
                pixels[count] = cutout[row, column]
                count, length = count + 1, length + 1
            elif length:
                runs.append((row, column - length, length))
                length = 0
    return pixels[:count].copy(), np.array(runs)


@numba.njit(cache=True, nogil=True)
def _fill(canvas: Pixels, gaps: Counts, pile: _Pile, rng: np.random.Generator) -> None:
    """`gaps` counts the open pixels of each row."""
    count, last_gap, is_first_round = len(pile.largest_first), (-1, -1), True
    while gaps.any():
        used = np.zeros(count, np.bool_)
        next_in_turn = next_in_size = 0
        for _ in range(count):
            while used[pile.in_turn[next_in_turn]]:
                next_in_turn += 1
            while used[pile.largest_first[next_in_size]]:
                next_in_size += 1
            takes_largest = rng.random() < _CHANCE_OF_THE_LARGEST
            index = (
                pile.largest_first[next_in_size] if takes_largest else pile.in_turn[next_in_turn]
            )
            used[index] = True
            runs = pile.runs[pile.bounds[index] : pile.bounds[index + 1]]

            row = int(gaps.argmax())
            if gaps[row]:
                gap = row, _first_gap(canvas[row])
            elif is_first_round:
                gap = last_gap = _below(len(canvas), rng), _below(canvas.shape[1], rng)
            else:
                return
            # A box's corner is often transparent. When stuck, jitter so that the gap is covered.
            down, across = _opaque_pixel(runs, rng) if gap == last_gap else (0, 0)
            _paste(canvas, gaps, pile.pixels, runs, gap[0] - down, gap[1] - across)
            last_gap = gap
        is_first_round = False


@numba.njit()
def _paste(canvas: Pixels, gaps: Counts, pixels: Pixels, runs: Counts, top: int, left: int) -> None:
    for run in runs:
        row, column = top + run[0], left + run[1]
        start, end = max(column, 0), min(column + run[3] - run[2], canvas.shape[1])
        if 0 <= row < len(canvas) and start < end:
            source, target = pixels[run[2] + start - column :], canvas[row, start:end]
            closed = 0
            for x in range(len(target)):
                closed += target[x] == 0
                target[x] = source[x]
            gaps[row] -= closed


@numba.njit()
def _first_gap(row: Pixels) -> int:
    column = 0
    while row[column]:
        column += 1
    return column


@numba.njit()
def _opaque_pixel(runs: Counts, rng: np.random.Generator) -> tuple[int, int]:
    run = runs[_below(len(runs), rng)]
    return run[0], run[1] + _below(run[3] - run[2], rng)


@numba.njit()
def _below(limit: int, rng: np.random.Generator) -> int:
    return int(rng.random() * limit)  # `rng.integers` takes Numba seconds to compile
