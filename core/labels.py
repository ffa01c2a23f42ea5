"""Label spaces: which classes a task has, and how they are drawn."""

import colorsys
from dataclasses import dataclass, field
from typing import Literal

from torch import Tensor

from .errors import require

IGNORE = 255
"""The label of pixels that count in no loss and no metric."""
OUTLIER = 254
"""The label of pixels that belong to none of the classes."""
INLIER = 253
"""The label of pixels that are no outliers, but whose class is not known."""

Task = Literal["segmentation", "classification"]


@dataclass
class LabelSpace:
    """The classes of a task.

    Args:
        names: Class names, in the order of the network's outputs.
        task: Whether a label belongs to a pixel or to an image.
        palette: One `#rrggbb` colour per class. By default, well-separated hues.
    """

    names: list[str]
    task: Task = "segmentation"
    palette: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        count = len(self.names)
        require(count >= 2, f"A task needs at least two classes, but got {self.names}.")
        require(len(set(self.names)) == count, f"Name each class once: {self.names}.")
        require(
            self.task == "classification" or count <= INLIER,
            f"Segmentation takes at most {INLIER} classes, but got {count}.",
        )
        self.palette = self.palette or [distinct_colour(index) for index in range(count)]
        require(len(self.palette) == count, f"The palette needs {count} colours, one per class.")

    def __len__(self) -> int:
        return len(self.names)

    @property
    def ignore(self) -> int:
        """The label that does not count. A classifier may well have a class 255."""
        return IGNORE if self.task == "segmentation" else -1

    @property
    def headline_metric(self) -> str:
        return "miou" if self.task == "segmentation" else "accuracy"


def distinct_colour(index: int) -> str:
    golden_ratio = 0.618033988749895
    rgb = colorsys.hsv_to_rgb(index * golden_ratio % 1, 0.65, 0.95 - 0.25 * (index % 2))
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in rgb)


OUTLIER_LABELS = LabelSpace(["inlier", "outlier"], palette=["#d8d8d8", "#00ffff"])


def outlier_labels(mask: Tensor) -> Tensor:
    """A mask in `OUTLIER_LABELS`. Void stays void."""
    return mask.where(mask == IGNORE, mask == OUTLIER)
