"""What an outlier stage trains on, is calibrated on and is scored on."""

from collections.abc import Sequence

from ...core.errors import require
from ...datamodules import Stream
from ...datamodules.dataset import Dataset
from ...datamodules.formats import AnomalyFormat
from ..runner.class_paths import parameters
from ..runner.contract import Work
from ..runner.recipe import Recipe
from ..runner.settings import Settings, merge
from ..training import labelled_stream

INLIERS, PASTED = "inliers/val", "pasted/val"

# The same whatever a head was trained with, so that two heads can be compared.
_HELD_OUT_PASTING = {"class_path": "Blending", "area": [0.0005, 0.1], "whole": 0, "count": 4}


def inlier_streams(work: Work, further: Sequence[str]) -> dict[str, Stream]:
    """Images outside the labelled subset are inliers too, with any masks of theirs unopened."""
    recipe = work.recipe
    streams = {"labelled": labelled_stream(work)} if recipe.labelled else {}
    streams |= _unlabelled(recipe.dataset("target"), recipe.labelled)
    for name in further:
        dataset = recipe.dataset(name)
        require(
            dataset.has_classes and name != "target",
            f"inliers names {name}. It takes segmentation datasets other than the target.",
        )
        if labelled := [sample.name for sample in dataset.labelled("train")]:
            streams[f"{name}/labelled"] = Stream(name)
        streams |= _unlabelled(dataset, labelled)
    return streams


def held_out_sets(recipe: Recipe, negatives: Settings, frames: int | None) -> dict[str, Settings]:
    """The target's held-out frames: as they are, with negatives, and with inlier rectangles."""
    made: Settings = {
        "class_path": "Pasted",
        "base": recipe.entry("target"),
        "classes": recipe.labels.names,
        "frames": frames,
    }
    reported = "test" if recipe.dataset("target").samples("test") else "val"
    sets = {
        "inliers": made | {"splits": ["val"]},
        "pasted": made | {"pasting": _HELD_OUT_PASTING, "negatives": negatives},
        "decoys": made | {"pasting": {"class_path": "InlierRectangles"}, "splits": [reported]},
    }
    taken = sorted(sets.keys() & recipe.layouts.keys())
    require(not taken, f"This stage makes datasets called {taken}. Rename the recipe's.")
    return sets


def anomaly_sets(recipe: Recipe) -> dict[str, Settings]:
    """Unless a set says otherwise, it is scored at the resolution that prediction works at."""
    target = recipe.geometry()

    def as_target(name: str) -> Settings:
        free = {"resize", "scale"} <= parameters(type(recipe.layouts[name])).keys() - recipe.entry(
            name
        ).keys()
        return {"resize": target.resize, "scale": target.scale} if free else {}

    return {
        name: merge(as_target(name), recipe.entry(name))
        for name, layout in recipe.layouts.items()
        if isinstance(layout, AnomalyFormat)
    }


def _unlabelled(dataset: Dataset, labelled: list[str]) -> dict[str, Stream]:
    rest = sorted({sample.name for sample in dataset.samples("train")} - set(labelled))
    stream = Stream(dataset.name, labels=False, only=rest if labelled else None)
    return {f"{dataset.name}/unlabelled": stream} if rest or not labelled else {}
