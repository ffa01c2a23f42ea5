"""What a dataset reader provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from torch import Tensor

from ...core.errors import require
from ...core.geometry import Geometry
from ...core.labels import IGNORE, Task
from .files import read_ids

SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Sample:
    """One image and, if it is labelled, its mask file or its class name."""

    name: str
    image: Path
    label: Path | str | None = None


def locate_folder(root: str, data_root: Path) -> Path:
    folder = data_root / Path(root).expanduser()
    require(
        folder.is_dir(),
        f"There is no folder {folder}. Point --data-root at the folder that holds {root!r}, or "
        "set the dataset's root.",
    )
    return folder


class Format(ABC):
    """A dataset's layout on disk.

    Args:
        root: The dataset's folder, absolute or inside the data root.
        resize: The working resolution: the shorter side in pixels, or `[height, width]`.
        rename: Maps this dataset's class names to the recipe's. A class that ends up with none of
            the recipe's names is ignored.
    """

    task: ClassVar[Task]
    palette: ClassVar[Mapping[str, str]] = {}
    """The customary `#rrggbb` colour of each class."""
    not_about_masks: ClassVar[tuple[str, ...]] = ()
    """Attributes that do not change how a mask is read. Any other is part of a stage's key."""

    def __init__(
        self,
        root: str,
        resize: int | tuple[int, int] | None = None,
        rename: dict[str, str | None] | None = None,
    ) -> None:
        self.root, self.geometry, self.rename = root, Geometry(resize), rename or {}

    @property
    def expectation(self) -> str:
        """The layout in words, from the first line of the reader's docstring."""
        summary = (type(self).__doc__ or "").partition("\n")[0]
        return f"The {type(self).__name__} layout is: {summary}"

    def locate(self, data_root: Path, cache_dir: Path) -> Path:
        return locate_folder(self.root, data_root)

    def renamed_classes(self, folder: Path) -> list[str]:
        renamed = (self.rename.get(name, name) for name in self.class_names(folder))
        return [name for name in dict.fromkeys(renamed) if name]

    @abstractmethod
    def class_names(self, folder: Path) -> list[str]:
        """The dataset's own classes."""

    @abstractmethod
    def samples(self, folder: Path, split: str) -> list[Sample]:
        """The samples of `train`, `val` or `test`, and none if there is no such split."""


class MaskFormat(Format):
    """A segmentation dataset whose masks hold one id per pixel."""

    task = "segmentation"
    ids: Mapping[int, str | None]
    """The class of every legal id. `None` is void."""
    images_are_resized: ClassVar[bool] = False
    """Whether the image files are at the working resolution, and so differ from their masks."""

    def class_names(self, folder: Path) -> list[str]:
        return [name for name in dict.fromkeys(self.ids.values()) if name is not None]

    def read_ids(self, mask: Path) -> Tensor:
        return read_ids(mask)

    def mask_encoding(self) -> list[str]:
        """The reader's class, and any settings of its own that could change how it reads a mask."""
        elsewhere = {"root", "geometry", "rename", *self.not_about_masks}
        settings = sorted((k, v) for k, v in vars(self).items() if k not in elsewhere)
        return [type(self).__qualname__, repr(settings)]


class AnomalyFormat(MaskFormat):
    """A dataset whose masks tell only `inlier` from `outlier`. It serves to score outlier heads."""

    ids = {0: "inlier", 1: "outlier", IGNORE: None}
    has_outliers = True
    """Whether it is a fault if a split has none."""
