"""The dataset that a cue study takes apart."""

from ...core.errors import require
from ...datamodules.dataset import Dataset
from ..runner.contract import Work


def labelled_target(work: Work) -> Dataset:
    target = work.recipe.dataset("target")
    require(target.labels.task == "segmentation", "A cue study needs a segmentation dataset.")
    require(
        bool(target.labelled("train")),
        f"{target.folder} has no labelled training image. {target.layout.expectation}",
    )
    return target


def analysed_split(work: Work) -> str:
    """The test split, or validation where the test labels are withheld, as Cityscapes' are."""
    target = labelled_target(work)
    split = "test" if target.labelled("test") else "val"
    require(
        bool(target.labelled(split)),
        f"{target.folder} has no labelled val or test image to compare the experts on. Add some.",
    )
    return split
