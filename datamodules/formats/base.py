"""What a dataset reader provides."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from torch import Tensor

from ...core.errors import require
from ...core.geometry import Geometry, pack_mask
from ...core.label_spaces import merged_into
from ...core.labels import IGNORE, OUTLIER_LABELS, LabelSpace, Task, distinct_colour
from ...core.text import composed
from .files import read_ids, read_image
from .listing import IMAGE_SUFFIXES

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
        scale: A factor, in place of `resize`.
        crop: How much to cut off the `top`, `bottom`, `left` and `right` before that: pixels, or
            below 1, a share of the image.
        rename: Maps this dataset's class names to the recipe's. A class that ends up with none of
            the recipe's names is ignored.
    """

    task: ClassVar[Task]
    palette: Mapping[str, str] = {}
    """The customary `#rrggbb` colour of each class."""
    optional_classes: Collection[str] = ()
    """Those that are void unless a recipe asks for them."""
    wrapper: ClassVar[str] = ""
    """The folders that the download unpacks into. `root` may lie above them or be one of them."""
    not_about_masks: ClassVar[tuple[str, ...]] = ()
    """Attributes that do not change how a mask is read. Any other is part of a stage's key."""

    def __init__(
        self,
        root: str,
        resize: int | tuple[int, int] | None = None,
        scale: float | None = None,
        crop: dict[str, float] | None = None,
        rename: dict[str, str | None] | None = None,
    ) -> None:
        self.root, self.rename = root, rename or {}
        self._geometry = Geometry(resize, scale, crop)

    @property
    def expectation(self) -> str:
        """The layout in words, from the first line of the reader's docstring."""
        summary = (type(self).__doc__ or "").partition("\n")[0]
        return f"The {type(self).__name__} layout is: {summary}"

    def locate(self, data_root: Path, cache_dir: Path) -> Path:
        """The folder that the other methods are given. A reader may take its classes from there."""
        folder = locate_folder(self.root, data_root)
        for inner in Path(self.wrapper).parts:
            folder = folder / inner if (folder / inner).is_dir() else folder
        return folder

    def geometry(self, folder: Path) -> Geometry:
        return self._geometry

    def renamed_classes(self, folder: Path) -> list[str]:
        """The classes of a recipe that names none."""
        defaults = dict.fromkeys(self.optional_classes) | self.rename
        renamed = (defaults.get(name, name) for name in self.class_names(folder))
        return [name for name in dict.fromkeys(renamed) if name]

    def renamed(self, names: Iterable[str], classes: Sequence[str]) -> dict[str, str]:
        """For those of its own class names that end up as one of a recipe's, that one."""
        rename = {**merged_into(classes), **self.rename}
        spellings = {composed(name): name for name in classes}
        renamed = {name: rename.get(name, spellings.get(composed(name))) for name in names}
        return {old: new for old, new in renamed.items() if new is not None and new in classes}

    def label_space(self, names: list[str]) -> LabelSpace:
        """These classes, in this dataset's colours where it has them."""
        palette = [self.palette.get(name) or distinct_colour(i) for i, name in enumerate(names)]
        return LabelSpace(names, self.task, palette)

    def unpaired_masks(self, folder: Path) -> list[Path]:
        """Masks that belong to no image, most likely because one of the two is misnamed."""
        return []

    @abstractmethod
    def class_names(self, folder: Path) -> list[str]:
        """The dataset's own classes."""

    @abstractmethod
    def samples(self, folder: Path, split: str) -> list[Sample]:
        """The samples of `train`, `val` or `test`, and none if there is no such split."""


class MaskFormat(Format):
    """A segmentation dataset whose masks hold one id per pixel.

    Args:
        ignore: An image of a whole frame, absolute or inside `root`, that is white where pixels
            never count, as on a bonnet or a time stamp.
        coarsen: Closes the gaps in these classes of the recipe, each up to a radius in pixels.
    """

    task = "segmentation"
    ids: Mapping[int, str | None]
    """The class of every legal id. `None` is void."""
    mask_patterns: ClassVar[tuple[str, ...]] = ()
    """Globs that find its masks, with or without an image."""
    images_are_resized: ClassVar[bool] = False
    """Whether the image files are at the working resolution, and so differ from their masks."""
    size_tolerance: float = 0
    """A mask whose sides are within this share of its image's is stretched to fit."""

    def __init__(
        self,
        root: str,
        *,
        ignore: str | None = None,
        coarsen: dict[str, int] | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(root, **settings)
        self.ignore, self.coarsen = ignore, coarsen or {}
        require(
            all(0 <= radius <= 100 for radius in self.coarsen.values()),
            f"coarsen is {coarsen}. Give each class a radius from 0 to 100 pixels.",
        )

    def geometry(self, folder: Path) -> Geometry:
        if self.ignore is None:
            return self._geometry
        path = folder / Path(self.ignore).expanduser()
        levels = read_image(path).amax(0)
        require(
            bool(levels.min() < levels.max() / 2),
            f"{path} has no black and white parts. Paint what to ignore in white, on black.",
        )
        return replace(self._geometry, ignore=pack_mask(levels > levels.max() / 2))

    def class_names(self, folder: Path) -> list[str]:
        return [name for name in dict.fromkeys(self.ids.values()) if name is not None]

    def unpaired_masks(self, folder: Path) -> list[Path]:
        found = {path for pattern in self.mask_patterns for path in folder.glob(pattern)}
        masks = {p for p in found if p.suffix.lower() in IMAGE_SUFFIXES and p.name[0] != "."}
        return sorted(masks - {s.label for split in SPLITS for s in self.samples(folder, split)})

    def ids_in(self, classes: Sequence[str]) -> dict[int, str | None]:
        """`ids` in a recipe's classes."""
        renamed = self.renamed(filter(None, self.ids.values()), classes)
        return {mask_id: renamed.get(name or "") for mask_id, name in self.ids.items()}

    def read_ids(self, mask: Path) -> Tensor:
        return read_ids(mask)

    def mask_encoding(self) -> list[str]:
        """The reader's class, and any settings of its own that could change how it reads a mask."""
        elsewhere = {"root", "_geometry", "rename", "ignore", "coarsen", *self.not_about_masks}
        settings = sorted((k, v) for k, v in vars(self).items() if k not in elsewhere)
        return [type(self).__qualname__, repr(settings)]


class AnomalyFormat(MaskFormat):
    """A dataset whose masks tell only `inlier` from `outlier`. It serves to score outlier heads."""

    ids = {0: "inlier", 1: "outlier", IGNORE: None}
    palette = dict(zip(OUTLIER_LABELS.names, OUTLIER_LABELS.palette, strict=True))
    has_outliers = True
    """Whether it is a fault if a split has none."""
