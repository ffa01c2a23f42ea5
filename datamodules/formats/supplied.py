"""A dataset together with the labels that were supplied for it from outside."""

import json
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from torch import Tensor

from ...core.labels import IGNORE, Task
from .base import Format, MaskFormat, Sample
from .derived import Derived
from .files import read_ids

_AFTER_OWN_IDS = 2**16


class SuppliedClasses(Derived):
    """`base` in the recipe's classes, with further labels for its training images.

    Args:
        base: The dataset.
        classes: The recipe's classes.
        index: A JSON file that gives each further label by its image's name.
    """

    task: ClassVar[Task] = "classification"

    def __init__(self, base: Format, classes: list[str], index: str) -> None:
        super().__init__(base)
        self.classes, self.index = classes, Path(index)

    def class_names(self, folder: Path) -> list[str]:
        return self.classes

    def samples(self, folder: Path, split: str) -> list[Sample]:
        supplied = self._supplied if split == "train" else {}
        return [
            replace(sample, label=supplied.get(sample.name) or self._own_label(sample))
            for sample in self.base.samples(folder, split)
        ]

    @cached_property
    def _supplied(self) -> dict[str, Path | str]:
        labels = json.loads(self.index.read_text(encoding="utf-8"))
        return {name: Path(x) if self.task == "segmentation" else x for name, x in labels.items()}

    def _own_label(self, sample: Sample) -> Path | str | None:
        if isinstance(sample.label, str):
            return self.base.rename.get(sample.label, sample.label) or ""  # "" is left out
        return sample.label


class SuppliedMasks(SuppliedClasses, MaskFormat):
    """The same for segmentation. A further mask lies beside `index`, and holds class indices."""

    task = "segmentation"
    base: MaskFormat

    def __init__(self, base: MaskFormat, classes: list[str], index: str) -> None:
        super().__init__(base, classes, index)
        self.coarsen = base.coarsen

    def follow_base(self, folder: Path) -> None:
        own = self.base.ids_in(self.classes)
        supplied = {IGNORE: None} | dict(enumerate(self.classes))
        self.ids = own | {_AFTER_OWN_IDS + index: name for index, name in supplied.items()}

    def read_ids(self, mask: Path) -> Tensor:
        if mask.parent == self.index.parent:
            return read_ids(mask) + _AFTER_OWN_IDS
        return self.base.read_ids(mask)

    def mask_encoding(self) -> list[str]:
        return [type(self).__qualname__, *self.base.mask_encoding()]
