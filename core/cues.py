"""The 15 settings of the cue study, under the thesis's names."""

from dataclasses import dataclass
from typing import Literal

from .errors import require, suggest
from .views import View

Source = Literal["nothing", "pixels", "mosaics", "diffused", "edges", "textureless", "original"]
"""What an expert learns from. `pixels` are those of the original images, one at a time."""

INGREDIENTS = ("V", "HS", "T", "S")
"""Brightness, hue with saturation, texture and shape."""
_IN_VIEW = {"rgb": {"V", "HS"}, "grey": {"V"}, "hs": {"HS"}}
_IN_SOURCE = {"pixels": set(), "mosaics": {"T"}, "original": {"T", "S"}}


@dataclass(frozen=True)
class Cue:
    name: str
    source: Source
    view: View
    title: str

    @property
    def ingredients(self) -> set[str]:
        if self.source == "nothing":
            return set()
        return _IN_VIEW[self.view] | _IN_SOURCE.get(self.source, {"S"})

    def is_nested_in(self, other: Cue) -> bool:
        """Whether `other` has all of this cue and more. Two ways to keep shape are not nested."""
        comparable = self.source in ("nothing", "pixels", other.source)
        return self.ingredients < other.ingredients and (comparable or other.source == "original")


CUES = {
    cue.name: cue
    for cue in (
        Cue("none", "nothing", "rgb", "untrained"),
        Cue("V", "pixels", "grey", "colour: grey"),
        Cue("HS", "pixels", "hs", "colour: hue, saturation"),
        Cue("RGB", "pixels", "rgb", "colour: RGB"),
        Cue("T", "mosaics", "grey", "texture: grey"),
        Cue("THS", "mosaics", "hs", "texture: hue, saturation"),
        Cue("TRGB", "mosaics", "rgb", "texture: RGB"),
        Cue("S", "diffused", "grey", "shape: grey"),
        Cue("SHS", "diffused", "hs", "shape: hue, saturation"),
        Cue("SRGB", "diffused", "rgb", "shape: RGB"),
        Cue("SHED", "edges", "grey", "shape: edge maps"),
        Cue("SRMV", "textureless", "grey", "shape: no textures"),
        Cue("OV", "original", "grey", "original: grey"),
        Cue("OHS", "original", "hs", "original: hue, saturation"),
        Cue("O", "original", "rgb", "original: all cues"),
    )
}


def cues_named(names: list[str], setting: str) -> list[Cue]:
    for name in names:
        require(name in CUES, f"{setting}: there is no cue {name!r}. {suggest(name, CUES)}")
    require(len(set(names)) == len(names), f"{setting} is {names}. Name each cue once.")
    return [CUES[name] for name in names]
