"""The looks in which a scene can be drawn.

Within a look, several classes share colours and patterns, so that neither alone tells the class.
"""

from dataclasses import dataclass
from typing import Literal

from .patterns import Pattern, bricks, checks, clouds, grain, plain, stripes, tiles, windows

LookName = Literal["simulator", "camera", "textureless"]


@dataclass(frozen=True)
class Material:
    colours: str
    """Hexadecimal colours, of which each object takes one."""
    pattern: Pattern = plain
    period: float = 1
    """The pattern's size in metres."""
    contrast: float = 0


@dataclass(frozen=True)
class Look:
    materials: dict[str, Material]
    shading: float
    """How much darker a wall along the street can be than one across it."""
    haze: float = 0
    """The share of light lost per metre."""
    exposure: float = 0
    """The spread of brightness between frames. White balance varies a quarter as much."""
    vignette: float = 0
    blur: float = 0
    """In pixels."""
    noise: float = 0


_BRIGHT = "d83030 3060d8 e8c828 f0f0f0 38a048 404048"
_FADED = "8c4038 44587c a89858 c4c0b8 4c6448 303034"

LOOKS: dict[LookName, Look] = {
    "simulator": Look(
        {
            "sky": Material("68a8f0 88c0f8 5890e0"),
            "road": Material("585860 686870"),
            "marking": Material("f8f8f8"),
            "sidewalk": Material("b0b0b8 989098 c8b8a0", tiles, 1, 0.25),
            "grass": Material("58b048 70b850", stripes, 2, 0.06),
            "offices": Material("b0b0b8 88a8d0 e0d8c0 686870", windows, 2.5, 0.5),
            "masonry": Material("c86848 c8b8a0 e0c070", tiles, 1.5, 0.25),
            "bark": Material("785030"),
            "leaves": Material("308838 58b048", grain, 0.5, 0.15),
            "metal": Material("989098 404048"),
            "plate": Material("d83030 3060d8 e8c828"),
            "paint": Material(_BRIGHT),
            "glass": Material("88a8d0"),
            "rubber": Material("181818"),
            "cloth": Material(_BRIGHT),
            "skin": Material("f0c098 a87048"),
            "plastic": Material("f07820 3060d8 e8c828 9040b0", stripes, 0.5, 0.2),
            "wood": Material("b88850 785030 d8c090", stripes, 0.25, 0.1),
            "stone": Material("989098 c8b8a0 585860", grain, 0.3, 0.1),
            "fur": Material("a06030 f0e8d8 383030"),
            "canvas": Material("e06020 2890a0 c8b078 708040", checks, 0.4, 0.1),
        },
        shading=0.2,
    ),
    "camera": Look(
        {
            "sky": Material("c8ccd0 b0bcc8 d8d0c0", clouds, 60, 0.14),
            "road": Material("7c7870 686460 8c8478", clouds, 0.8, 0.18),
            "marking": Material("c8b870", grain, 0.1, 0.15),
            "sidewalk": Material("907868 8c8478 a09080", bricks, 0.35, 0.3),
            "grass": Material("787c48 8c8450", grain, 0.15, 0.3),
            "offices": Material("8c8478 586068 b0a898", windows, 1.6, 0.45),
            "masonry": Material("7c5040 907868 686460", bricks, 0.45, 0.4),
            "bark": Material("484038", grain, 0.1, 0.3),
            "leaves": Material("4c5c34 787c48 886838", clouds, 0.3, 0.55),
            "metal": Material("586068 383c40"),
            "plate": Material("b04838 4868a0 c8b050", stripes, 0.5, 0.2),
            "paint": Material(_FADED, clouds, 0.9, 0.25),
            "glass": Material("283038", clouds, 0.5, 0.4),
            "rubber": Material("202020"),
            "cloth": Material(_FADED, clouds, 0.25, 0.25),
            "skin": Material("c09878 785038"),
            "plastic": Material("c06830 38609c c0a840 704880", stripes, 0.5, 0.3),
            "wood": Material("987048 604430 b8a078", stripes, 0.25, 0.2),
            "stone": Material("88847c b0a898 585450", clouds, 0.3, 0.4),
            "fur": Material("885830 d0c8b8 383030", clouds, 0.4, 0.35),
            "canvas": Material("b05830 387880 a89468 606c40", checks, 0.4, 0.15),
        },
        shading=0.45,
        haze=0.008,
        exposure=0.2,
        vignette=0.3,
        blur=0.5,
        noise=0.02,
    ),
}

# As in a game engine without materials, everything but the sky wears the same grey checks.
LOOKS["textureless"] = Look(
    dict.fromkeys(LOOKS["simulator"].materials, Material("606060", checks, 0.5, 0.08))
    | {"sky": Material("e0e0e0")},
    shading=0.45,
    haze=0.025,
)
