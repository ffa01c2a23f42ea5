"""The label spaces of the papers, which a recipe's `classes` may name."""

from collections.abc import Mapping, Sequence

_CITYSCAPES = [
    "road", "sidewalk", "building", "wall", "fence", "pole", "traffic light", "traffic sign",
    "vegetation", "terrain", "sky", "person", "rider", "car", "truck", "bus", "train", "motorcycle",
    "bicycle",
]  # fmt: skip
_VEHICLES = _CITYSCAPES[13:]
_SYNONYMS = {"road line": "road", "pedestrian": "person"}


def _without(*names: str) -> list[str]:
    return [name for name in _CITYSCAPES if name not in names]


SPACES = {
    "cityscapes19": _CITYSCAPES,
    "synthia16": _without("terrain", "truck", "train"),
    "synthia13": _without("terrain", "truck", "train", "wall", "fence", "pole"),
    "carla15": [*_without("fence", "rider", "train", "motorcycle", "bicycle"), "guard rail"],
    "carla13": [*_CITYSCAPES[:11], "pedestrian", "vehicle"],
}


def merged_into(classes: Sequence[str]) -> Mapping[str, str]:
    """If these are the classes of a shipped space, the other names that each of them takes in."""
    if list(classes) == SPACES["carla13"]:
        people = dict.fromkeys(["person", "rider"], "pedestrian")
        return {"road line": "road"} | people | dict.fromkeys(_VEHICLES, "vehicle")
    return _SYNONYMS if list(classes) in SPACES.values() else {}
