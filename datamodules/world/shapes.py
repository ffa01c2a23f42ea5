"""Flat surfaces in space, and the outlines that things are built from.

Lengths are metres. x runs to the right, y upwards and z along the street, away from the camera.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

X, Y, Z = range(3)
UNKNOWN = "unknown"
"""The class of a surface that belongs to none."""

Outline = list[tuple[float, float]]
Rng = np.random.Generator


@dataclass(frozen=True)
class Surface:
    """A polygon in the plane where coordinate `axis` is `offset`.

    Its outline is in the plane's own coordinates: (z, y) for X, (x, z) for Y and (x, y) for Z.
    """

    class_name: str
    material: str
    axis: int
    offset: float
    outline: Outline
    variant: float
    """From 0 to 1. Picks one of the material's colours, the same for a whole object."""

    def corners(self) -> NDArray[np.float64]:
        u, v = np.array(self.outline).T
        w = np.full_like(u, self.offset)
        return np.stack([(w, v, u), (u, w, v), (u, v, w)][self.axis], axis=1)


def box(middle: float, bottom: float, width: float, height: float, taper: float = 1) -> Outline:
    half, top = width / 2, bottom + height
    return [
        (middle - half, bottom),
        (middle + half, bottom),
        (middle + taper * half, top),
        (middle - taper * half, top),
    ]


def oval(u: float, v: float, half_width: float, half_height: float, corners: int = 16) -> Outline:
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return [(u + half_width * np.sin(a), v + half_height * np.cos(a)) for a in angles]
