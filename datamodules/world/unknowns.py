"""Objects of no class. Training and testing have no family, and no material, in common."""

from collections.abc import Callable, Iterator
from typing import Literal

from .shapes import UNKNOWN, Outline, Rng, Surface, Z, box, oval

Families = Literal["train", "test"]


def _barrel(x: float, size: float) -> list[Outline]:
    return [box(x, 0, 0.7 * size, size), oval(x, size / 2, 0.42 * size, size / 2)]


def _crates(x: float, size: float) -> list[Outline]:
    return [box(x, 0, 1.3 * size, 0.6 * size), box(x + 0.2 * size, 0.6 * size, size / 2, size / 2)]


def _cone(x: float, size: float) -> list[Outline]:
    return [box(x, 0, 0.9 * size, 0.1 * size), box(x, 0, 0.65 * size, 1.1 * size, taper=0.15)]


def _boulder(x: float, size: float) -> list[Outline]:
    return [oval(x, 0.4 * size, 0.7 * size, size / 2, corners=7)]


def _bench(x: float, size: float) -> list[Outline]:
    legs = [box(x + side * 0.65 * size, 0, 0.15 * size, size / 2) for side in (-1, 1)]
    return [*legs, box(x, 0.35 * size, 1.6 * size, size / 2)]


def _animal(x: float, size: float) -> list[Outline]:
    legs = [box(x + dx * size, 0, 0.12 * size, 0.6 * size) for dx in (-0.5, -0.3, 0.3, 0.5)]
    head = oval(x + 0.75 * size, size, 0.25 * size, 0.2 * size)
    return [*legs, oval(x, 0.7 * size, 0.7 * size, 0.3 * size), head]


def _tent(x: float, size: float) -> list[Outline]:
    return [box(x, 0, 1.8 * size, 0.9 * size, taper=0.3)]


def _sacks(x: float, size: float) -> list[Outline]:
    places = (-0.35, 0.25), (0.35, 0.25), (0, 0.65)
    return [oval(x + dx * size, y * size, 0.4 * size, 0.27 * size) for dx, y in places]


_FAMILIES: dict[Families, list[tuple[Callable[[float, float], list[Outline]], str]]] = {
    "train": [
        (_barrel, "plastic"),
        (_crates, "wood"),
        (_cone, "plastic"),
        (_boulder, "stone"),
        (_bench, "wood"),
    ],
    "test": [(_animal, "fur"), (_tent, "canvas"), (_sacks, "canvas")],
}


def unknown_object(families: Families, x: float, z: float, rng: Rng) -> Iterator[Surface]:
    draw, material = _FAMILIES[families][rng.integers(len(_FAMILIES[families]))]
    size, variant = rng.uniform(0.9, 1.6), rng.random()
    return (Surface(UNKNOWN, material, Z, z, outline, variant) for outline in draw(x, size))
