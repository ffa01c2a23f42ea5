"""Street scenes as flat surfaces in space. They have shapes and materials, but no look yet."""

from collections.abc import Iterator

import numpy as np

from .shapes import Rng, Surface, X, Y, Z, box, oval
from .unknowns import Families, unknown_object

CLASSES = {
    "sky": "#4682b4",
    "road": "#804080",
    "sidewalk": "#f423e8",
    "grass": "#98fb98",
    "building": "#464646",
    "tree": "#6b8e23",
    "pole": "#999999",
    "sign": "#dcdc00",
    "car": "#00008e",
    "person": "#dc143c",
}
NEAR, FAR = 1.0, 400.0


def street(rng: Rng, unknowns: Families | None = None) -> list[Surface]:
    """A random street, with the surfaces at the back first."""
    half_road, walk = rng.uniform(3, 5.5), rng.uniform(1.5, 3.5)
    centre = rng.uniform(-0.5, 0.5) * half_road
    ground = list(_ground(centre, half_road, walk, rng))

    houses: list[tuple[float, list[Surface]]] = []
    things: list[tuple[float, list[Surface]]] = []
    for side in (-1, 1):
        kerb = centre + side * half_road
        houses += _houses(kerb + side * (walk + rng.choice([0, rng.uniform(2, 7)])), side, rng)
        for draw, count, strip in (
            (_tree, rng.integers(4), (0.7 * walk, walk)),
            (_post, rng.integers(1, 4), (0.2, 0.5)),
            (_person, rng.integers(4), (-1.0, 0.8 * walk)),
            (_car, rng.integers(3), (-half_road + 1, -1.1)),
        ):
            for z in rng.uniform(2.3, 5.5, count) ** 2 + (3 if draw is _tree else 0):
                things.append((z, list(draw(kerb + side * rng.uniform(*strip), z, rng))))
    if unknowns:
        for z in rng.uniform(5, 14, rng.integers(1, 3)):
            things.append((z, list(unknown_object(unknowns, rng.uniform(-0.3, 0.3) * z, z, rng))))

    def back_to_front(objects: list[tuple[float, list[Surface]]]) -> list[Surface]:
        return [part for _, parts in sorted(objects, key=lambda o: -o[0]) for part in parts]

    return ground + back_to_front(houses) + back_to_front(things)


def _ground(centre: float, half_road: float, walk: float, rng: Rng) -> Iterator[Surface]:
    for name, half in (("grass", FAR), ("sidewalk", half_road + walk), ("road", half_road)):
        yield Surface(name, name, Y, 0, box(centre, NEAR, 2 * half, FAR), rng.random())
    for z in np.arange(rng.uniform(NEAR, 6), 60, 6):
        yield Surface("road", "marking", Y, 0, box(centre, z, 0.2, 3), 0)


def _houses(front: float, side: int, rng: Rng) -> Iterator[tuple[float, list[Surface]]]:
    z = rng.uniform(NEAR, 8)
    while z < 90:
        length, height, variant = rng.uniform(6, 16), rng.uniform(4, 13), rng.random()
        material = str(rng.choice(["offices", "masonry"]))
        if rng.random() < 0.75:
            gable, facade = (
                box(front + side * 5, 0, 10, height),
                box(z + length / 2, 0, length, height),
            )
            walls = ((Z, z, gable), (X, front, facade))
            yield z, [Surface("building", material, *wall, variant) for wall in walls]
        z += length + rng.uniform(0, 4)


def _tree(x: float, z: float, rng: Rng) -> Iterator[Surface]:
    trunk, radius, variant = rng.uniform(1.5, 2.8), rng.uniform(0.9, 1.6), rng.random()
    yield Surface("tree", "bark", Z, z, box(x, 0, 0.35, trunk + radius), variant)
    for dx, dy in rng.uniform(-0.7, 0.7, (5, 2)) * radius:
        crown = oval(x + dx, trunk + radius + dy, 0.8 * radius, 0.8 * radius)
        yield Surface("tree", "leaves", Z, z, crown, variant)


def _post(x: float, z: float, rng: Rng) -> Iterator[Surface]:
    has_sign, variant = rng.random() < 0.65, rng.random()
    height = rng.uniform(2.2, 3) if has_sign else rng.uniform(4.5, 6.5)
    yield Surface("pole", "metal", Z, z, box(x, 0, 0.22, height), variant)
    if has_sign:
        plate = oval(x, height, 0.62, 0.62, corners=int(rng.choice([3, 4, 16])))
        yield Surface("sign", "plate", Z, z, plate, variant)
    else:
        yield Surface("pole", "metal", Z, z, box(x, height, 1.4, 0.2), variant)


def _person(x: float, z: float, rng: Rng) -> Iterator[Surface]:
    unit, stride = rng.uniform(0.85, 1.1), rng.uniform(0.12, 0.25)
    trousers, shirt, skin = rng.random(3)
    for leg in (x - stride, x + stride):
        yield Surface("person", "cloth", Z, z, box(leg, 0, 0.22, 0.9 * unit), trousers)
    yield Surface("person", "cloth", Z, z, box(x, 0.8 * unit, 0.62, 0.72 * unit), shirt)
    yield Surface("person", "skin", Z, z, oval(x, 1.66 * unit, 0.16, 0.19), skin)


def _car(x: float, z: float, rng: Rng) -> Iterator[Surface]:
    width, roof, paint = rng.uniform(1.7, 2.1), rng.uniform(1.35, 2), rng.random()
    flank = x - np.sign(x) * width / 2
    profile = [(0, 0.25), (4, 0.25), (4, 0.9), (2.8, 0.9), (2.2, roof), (0.3, roof), (0, 0.9)]
    yield Surface("car", "paint", X, flank, [(z + dz, y) for dz, y in profile], paint)
    yield Surface("car", "rubber", X, flank, oval(z + 3.1, 0.33, 0.33, 0.33), 0)
    for side in (-1, 1):
        yield Surface("car", "rubber", Z, z, box(x + side * 0.38 * width, 0, 0.35, 0.4), 0)
    yield Surface("car", "paint", Z, z, box(x, 0.25, width, 0.67), paint)
    yield Surface("car", "paint", Z, z, box(x, 0.9, width, roof - 0.9, taper=0.8), paint)
    yield Surface("car", "glass", Z, z, box(x, 0.95, 0.8 * width, roof - 1.05, taper=0.8), paint)
