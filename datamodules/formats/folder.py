"""The user's own images and masks."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch import Tensor

from ...core.errors import abridge, fault, require
from ...core.labels import IGNORE
from .base import SPLITS, MaskFormat, Sample
from .class_table import ClassTable
from .drives import Shares
from .labelmap import LABELMAP
from .listing import images_by_stem, listed

_IMAGES, _MASKS = ("images", "JPEGImages"), ("masks", "SegmentationClass", "labels")
_CLASS_FILES = ("classes.yaml", "classes.yml", LABELMAP)
_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
_SPLIT_NAMES = {split: split for split in SPLITS} | _SPELLINGS


class Folder(MaskFormat):
    """`images/`, an optional `masks/` matched by stem, and `classes.yaml` or `labelmap.txt`.

    Splits come from sub-folders such as `val/images/` or `images/val/`, from lists such as
    `val.txt`, or from `shares`. All else is for training.

    Args:
        classes: The class file, absolute or inside `root`, or the list that it would hold.
        images: The folder of the images, if it has another name.
        masks: Likewise for the masks.
        shares: How much of the training images to hold out.
    """

    def __init__(
        self,
        root: str,
        classes: str | list[Any] | None = None,
        images: str | None = None,
        masks: str | None = None,
        shares: Shares | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(root, **settings)
        self.classes, self.images, self.masks = classes, images, masks
        self.shares = shares or Shares()
        self._take(ClassTable("the recipe"))

    def locate(self, data_root: Path, cache_dir: Path) -> Path:
        folder = super().locate(data_root, cache_dir)
        for setting, name in (("images", self.images), ("masks", self.masks)):
            require(
                name is None or any((part / name).is_dir() for part, _ in _parts(folder)),
                f"{setting} is {name!r}, but {folder} has no such folder. Check the name.",
            )
        if isinstance(self.classes, list):
            self._take(ClassTable.of(self.classes, "the setting classes"))
        elif path := self.class_file(folder):
            self._take(ClassTable.read(path))
        return folder

    def class_file(self, folder: Path) -> Path | None:
        if isinstance(self.classes, str):
            return folder / Path(self.classes).expanduser()
        return next(filter(Path.exists, (folder / name for name in _CLASS_FILES)), None)

    def samples(self, folder: Path, split: str) -> list[Sample]:
        return [sample for own, sample in self._split_samples(folder) if own == split]

    def unpaired_masks(self, folder: Path) -> list[Path]:
        return [mask for part, _ in _parts(folder) for mask in self._paired(part)[1]]

    def read_ids(self, mask: Path) -> Tensor:
        return self._table.decode(mask)

    def mask_encoding(self) -> list[str]:
        return [Folder.__qualname__, repr(self._table)]

    def _take(self, table: ClassTable) -> None:
        self._table, self.palette, self.ids = table, table.palette, dict(enumerate(table.names))

    def _split_samples(self, folder: Path) -> Iterator[tuple[str, Sample]]:
        found = list(self._placed(folder))
        if not self.class_names(folder) and any(sample.label for _, sample in found):
            fault(
                f"{folder} has masks, but no {_CLASS_FILES[0]} or {LABELMAP} that says what they "
                "mean. Add one, or name another folder's with the setting classes."
            )
            found = [(place, replace(sample, label=None)) for place, sample in found]
        by_list, has_train_list = _read_lists(folder, [sample.name for _, sample in found])
        shared_out, seen = [], set()
        for place, sample in found:
            split = by_list.get(sample.name, place or (None if has_train_list else "train"))
            if place not in (None, "train", split):
                fault(f"{sample.image} lies in a {place} folder, but is listed for {split}.")
            if split == "train":
                shared_out.append(sample.name)
                split = self.shares.split_of(sample.name)
            if (split, sample.name) in seen:
                fault(f"{sample.image} has the name of another {split} image. Rename one.")
            elif split:
                seen.add((split, sample.name))
                yield split, sample
        self.shares.check(shared_out)

    def _placed(self, folder: Path) -> Iterator[tuple[str | None, Sample]]:
        """Every sample, with the split whose folder it lies in."""
        for part, split in _parts(folder):
            for sample in self._paired(part)[0]:
                top, _, rest = sample.name.partition("/")
                if not split and rest and top.lower() in _SPLIT_NAMES:
                    yield _SPLIT_NAMES[top.lower()], replace(sample, name=rest)
                else:
                    yield split, sample

    def _paired(self, part: Path) -> tuple[list[Sample], list[Path]]:
        """The samples, and the masks that are left over."""
        mask_folder = _first_of(part, self.masks, _MASKS)
        masks = images_by_stem(mask_folder, recursive=True)
        image_folder = _first_of(part, self.images, _IMAGES)
        images = images_by_stem(image_folder, recursive=True)
        if mask_folder.is_relative_to(image_folder):
            others = {*masks.values(), self.ignore and part / self.ignore}
            images = {name: image for name, image in images.items() if image not in others}
        # A mask may lie at the top although its image does not, if the stem leaves no doubt.
        stems = {name: name.rpartition("/")[2] for name in images}
        counts = Counter(stems.values())
        keys = {n: n if n in masks or counts[stem] > 1 else stem for n, stem in stems.items()}
        samples = [
            Sample(name, image, masks.pop(keys[name], None)) for name, image in images.items()
        ]
        return samples, list(masks.values())


class StoredMasks(Folder):
    """The same, as a stage writes it into the store. In a plan, it may be yet to come."""

    def locate(self, data_root: Path, cache_dir: Path) -> Path:
        self._take(ClassTable.of(self.classes, "the stage", ignore=IGNORE))
        return Path(self.root)


def _parts(folder: Path) -> list[tuple[Path, str | None]]:
    """The folders that may hold `images/` and `masks/`, each with its split."""
    named = (path for path in sorted(folder.glob("*")) if path.name.lower() in _SPLIT_NAMES)
    return [(folder, None), *((path, _SPLIT_NAMES[path.name.lower()]) for path in named)]


def _first_of(part: Path, chosen: str | None, usual: tuple[str, ...]) -> Path:
    if chosen is not None:
        return part / Path(chosen).expanduser()
    present = {path.name.lower(): path for path in part.glob("*/")}
    return next((present[n.lower()] for n in usual if n.lower() in present), part / usual[0])


def _read_lists(folder: Path, names: list[str]) -> tuple[dict[str, str], bool]:
    """The split of each listed image, and whether the training images are listed too."""
    texts = sorted([*folder.glob("*.txt"), *folder.glob("ImageSets/Segmentation/*.txt")])
    lists = [path for path in texts if path.stem.lower() in _SPLIT_NAMES]
    splits: dict[str, str] = {}
    for path in lists:
        split = _SPLIT_NAMES[path.stem.lower()]
        if twice := [n for n in listed(path, names) if splits.setdefault(n, split) != split]:
            fault(f"{path} names {abridge(twice)}, as another split's list does. Keep one.")
    return splits, any(_SPLIT_NAMES[path.stem.lower()] == "train" for path in lists)
