"""Textures: functions from a surface's coordinates to a shade between -1 and 1."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.floating]
Pattern = Callable[[Field, Field], Field]

_LATTICE = np.random.default_rng(0).uniform(-1, 1, (64, 64))


def plain(u: Field, v: Field) -> Field:
    return np.zeros_like(u)


def stripes(u: Field, v: Field) -> Field:
    return np.sign(np.sin(2 * np.pi * v))


def checks(u: Field, v: Field) -> Field:
    return (np.floor(u) + np.floor(v)) % 2 * 2 - 1


def tiles(u: Field, v: Field) -> Field:
    return np.where((u % 1 < 0.15) | (v % 1 < 0.15), -1.0, 0.2)


def bricks(u: Field, v: Field) -> Field:
    u = u / 2 + np.floor(v) / 2
    return (tiles(u, v) + grain(u, v)) / 2


def windows(u: Field, v: Field) -> Field:
    return np.where((u % 1 > 0.4) & (v % 1 > 0.45), -1.0, 0.1)


def grain(u: Field, v: Field) -> Field:
    return _LATTICE[np.floor(u).astype(int) % 64, np.floor(v).astype(int) % 64]


def clouds(u: Field, v: Field) -> Field:
    return (2 * _smooth_grain(u, v) + _smooth_grain(2.7 * u, 2.7 * v)) / 2


def _smooth_grain(u: Field, v: Field) -> Field:
    across, up = u % 1, v % 1
    below = (1 - across) * grain(u, v) + across * grain(u + 1, v)
    above = (1 - across) * grain(u, v + 1) + across * grain(u + 1, v + 1)
    return (1 - up) * below + up * above
