"""Datasets that are another one with its images or its masks changed."""

from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from ...core.errors import abridge, require
from ...core.geometry import Geometry, borders
from ...core.resizing import resize_mask
from .base import Format, MaskFormat, Sample


class Derived(Format):
    """It lies where `base` does, and has its geometry."""

    def __init__(self, base: Format) -> None:
        super().__init__(base.root)
        self.base = base
        if isinstance(base, MaskFormat):
            self.size_tolerance = base.size_tolerance

    def locate(self, data_root: Path, cache_dir: Path) -> Path:
        folder = self.base.locate(data_root, cache_dir)
        self.follow_base(folder)
        return folder

    def follow_base(self, folder: Path) -> None:
        """Take over what `base` knows only once it has been located."""

    def geometry(self, folder: Path) -> Geometry:
        return self.base.geometry(folder)


class Redrawn(Derived, MaskFormat):
    """The labelled samples of `base`, with each image replaced by `<images>/<split>/<name>.png`.

    Args:
        base: The dataset whose masks and working resolution apply.
        images: The folder of the new images, which are at the working resolution.
    """

    images_are_resized = True
    base: MaskFormat

    def __init__(self, base: MaskFormat, images: str) -> None:
        super().__init__(base)
        self.images, self.rename, self.coarsen = Path(images), base.rename, base.coarsen

    def follow_base(self, folder: Path) -> None:
        self.ids = self.base.ids

    def class_names(self, folder: Path) -> list[str]:
        return self.base.class_names(folder)

    def samples(self, folder: Path, split: str) -> list[Sample]:
        labelled = (sample for sample in self.base.samples(folder, split) if sample.label)
        return [replace(s, image=redrawn_path(self.images, split, s)) for s in labelled]

    def read_ids(self, mask: Path) -> Tensor:
        return self.base.read_ids(mask)

    def mask_encoding(self) -> list[str]:
        return self.base.mask_encoding()


def redrawn_path(folder: Path, split: str, sample: Sample) -> Path:
    return folder / split / f"{sample.name}.png"


class Borders(Derived, MaskFormat):
    """The images of `base`, labelled with the borders between its classes. Void stays void.

    Args:
        base: A segmentation dataset.
        classes: The recipe's. By default, all of its own.
    """

    ids = {0: "background", 1: "edge", 2: None}
    base: MaskFormat

    def __init__(self, base: MaskFormat, classes: list[str] | None = None) -> None:
        super().__init__(base)
        self.classes = classes

    def follow_base(self, folder: Path) -> None:
        self._frame = self.geometry(folder)
        self._names = self.base.ids_in(self.classes or self.base.renamed_classes(folder))
        classes = [None, *sorted({name for name in self._names.values() if name})]
        self._merged = torch.zeros(max(self._names) + 1)
        for mask_id, name in self._names.items():
            self._merged[mask_id] = classes.index(name)

    def samples(self, folder: Path, split: str) -> list[Sample]:
        return self.base.samples(folder, split)

    def read_ids(self, mask: Path) -> Tensor:
        ids = self.base.read_ids(mask)
        strangers = sorted(set(ids.unique().tolist()) - set(self.base.ids))
        require(not strangers, f"{mask} holds the unknown ids {abridge(strangers)}. Correct it.")
        # At the working resolution, since resizing would break a line that is two pixels wide.
        sides = (
            ids.shape,
            self._frame.working_size(*ids.shape),
            self._frame.cropped_size(*ids.shape),
        )
        size = [whole * working // cropped for whole, working, cropped in zip(*sides, strict=True)]
        classes = resize_mask(self._merged[ids], size)
        return resize_mask(borders(classes).byte().masked_fill(classes == 0, 2), ids.shape).int()

    def mask_encoding(self) -> list[str]:
        return [type(self).__qualname__, repr(self._names), *self.base.mask_encoding()]
