"""Step 4: Voronoi diagrams, whose cells have a class's texture and a shape that says nothing."""

import cv2
import numba
import numpy as np
from numpy.typing import NDArray

from .cutouts import to_rgb
from .pool import Rng, TexturePool


def draw_diagram(pool: TexturePool, rng: Rng) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """An `(H, W, 3)` image and its mask. Each cell's class is drawn uniformly."""
    sites = (rng.random((pool.texture.cells, 2)) * pool.size).astype(np.float32)
    labels = rng.choice(pool.classes, len(sites)).astype(np.uint8)
    cells, canvas = np.zeros(pool.size, np.int16), np.zeros(pool.size, np.uint32)
    _nearest_sites(sites, cells)
    for index, label in enumerate(labels):
        inside = cells == index
        left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
        if width:
            box = slice(top, top + height), slice(left, left + width)
            pool.paint(canvas[box], inside[box], int(label), rng)
    return to_rgb(canvas), labels.take(cells)


@numba.njit(cache=True, nogil=True)
def _nearest_sites(sites: NDArray[np.float32], out: NDArray[np.int16]) -> None:
    for y in range(len(out)):
        row, best = out[y], np.full(out.shape[1], np.inf, np.float32)
        for index in range(len(sites)):
            down, column = np.float32(y) - sites[index, 0], sites[index, 1]
            for x in range(len(row)):
                across = np.float32(x) - column
                distance = down * down + across * across
                row[x] = index if distance < best[x] else row[x]
                best[x] = min(distance, best[x])
