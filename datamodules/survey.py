"""Reading a whole dataset, to say what it holds and all that is wrong with it."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.drawing import tinted, to_pixels
from ..core.errors import collecting_faults, naming
from ..core.geometry import Geometry
from ..core.resizing import resize_mask
from ..core.threads import in_threads
from .dataset import Dataset, value_counts
from .formats import SPLITS, Sample
from .formats.files import read_image

_EXAMPLES, _THUMBNAIL = 16, Geometry(240)


@dataclass
class _Reading:
    split: str
    sample: Sample
    faults: list[str] = field(default_factory=list)
    size: str | None = None
    content: bytes | None = None
    values: dict[int, int] = field(default_factory=dict)
    """The number of pixels of each class and of void, or the image's class."""


class Survey:
    """Making one reads every image and every label."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, faults = dataset, list[str]()
        samples: list[tuple[str, Sample]] = []
        for split in SPLITS:
            with collecting_faults(faults):
                samples += [(split, sample) for sample in dataset.samples(split)]
        with collecting_faults(faults):
            unpaired = dataset.layout.unpaired_masks(dataset.folder)
            faults += [f"{mask} belongs to no image. Check its name." for mask in unpaired]
        if not samples and not faults:
            faults.append(f"{dataset.folder} has no image. {dataset.layout.expectation}")

        self._readings = in_threads(lambda pair: self._read(*pair), samples, "reading")
        faults += [message for reading in self._readings for message in reading.faults]
        self.faults = list(dict.fromkeys([*faults, *self._void_faults(), *self._leaks()]))

    def record(self) -> dict[str, Any]:
        """Plain data. For classification, `class_pixels` counts images."""
        totals = sum((Counter(reading.values) for reading in self._readings), Counter[int]())
        by_split = {s: [r.sample for r in self._readings if r.split == s] for s in SPLITS}
        return _counts([reading.sample for reading in self._readings]) | {
            "task": self.dataset.labels.task,
            "splits": {split: _counts(samples) for split, samples in by_split.items()},
            "sizes": dict(Counter(r.size for r in self._readings if r.size).most_common()),
            "class_pixels": {
                name: totals[self.dataset.index_of(name)] for name in self.dataset.classes
            },
            "faults": self.faults,
        }

    def examples(self) -> dict[str, NDArray[np.uint8]]:
        """Sound images from all over the dataset, cropped and under their masks, by caption."""
        sound = [reading for reading in self._readings if not reading.faults]
        labelled, pool = ([r for r in sound if (r.sample.label is None) == bare] for bare in (0, 1))
        shown = _spread(labelled, _EXAMPLES - min(len(pool), _EXAMPLES // 4))
        shown += _spread(pool, _EXAMPLES - len(shown))
        return {f"{r.split}: {r.sample.name}": self._picture(r.sample) for r in shown}

    def _read(self, split: str, sample: Sample) -> _Reading:
        reading, dataset, image = _Reading(split, sample), self.dataset, None
        with collecting_faults(reading.faults):
            image = read_image(sample.image)
            reading.size = f"{image.shape[2]}x{image.shape[1]}"
            reading.content = hashlib.sha256(image.permute(1, 2, 0).numpy().data).digest()
            with naming(sample.image):
                dataset.geometry.check(*image.shape[1:])
        with collecting_faults(reading.faults):
            if isinstance(sample.label, Path):
                mask = dataset.read_mask(sample.label)
                if image is not None and not reading.faults:
                    mask = dataset.fitted(mask, image, sample.label)
                reading.values = value_counts(mask)
            elif sample.label:
                reading.values = {int(dataset.image_label(sample)): 1}
        return reading

    def _void_faults(self) -> list[str]:
        faults, read = list[str](), [reading for reading in self._readings if reading.values]
        for split in SPLITS:
            with collecting_faults(faults):
                self.dataset.check_not_void(*_pooled([r for r in read if r.split == split]))
        with collecting_faults(faults):
            self.dataset.check_void_is_no_class(*_pooled(read))
        return faults

    def _leaks(self) -> list[str]:
        firsts: dict[bytes, _Reading] = {}
        return [
            f"{r.sample.image} in {r.split} is the same image as {first.sample.image} in "
            f"{first.split}. Keep it in one split."
            for r in self._readings
            if r.content and (first := firsts.setdefault(r.content, r)).split != r.split
        ]

    def _picture(self, sample: Sample) -> NDArray[np.uint8]:
        image, label = self.dataset.read(sample)
        pixels = np.ascontiguousarray(to_pixels(_THUMBNAIL.apply(image[None])[0]))
        if label.ndim != 2:
            return pixels
        return tinted(pixels, resize_mask(label, pixels.shape[:2]).numpy(), self.dataset.labels)


def _pooled(readings: list[_Reading]) -> tuple[list[Sample], set[int]]:
    """The samples, and every value in their labels."""
    return [r.sample for r in readings], {value for r in readings for value in r.values}


def _counts(samples: list[Sample]) -> dict[str, Any]:
    return {"images": len(samples), "labelled": sum(s.label is not None for s in samples)}


def _spread(readings: list[_Reading], count: int) -> list[_Reading]:
    places = np.linspace(0, len(readings) - 1, min(count, len(readings)), dtype=int)
    return [readings[place] for place in places]
