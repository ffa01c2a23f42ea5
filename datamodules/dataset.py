"""A dataset on disk, read in the recipe's classes."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..core.digests import DigestCache, digest_of
from ..core.errors import UserError, abridge, naming, require, suggest
from ..core.files import write_text
from ..core.geometry import Geometry
from ..core.labels import IGNORE, INLIER, OUTLIER, LabelSpace
from ..core.resizing import resize_mask
from ..core.threads import in_threads
from .coarsening import coarsen
from .formats import SPLITS, AnomalyFormat, Folder, Format, MaskFormat, Sample
from .formats.files import read_image

_ILLEGAL = -1
_listings: ContextVar[dict[Hashable, tuple[list[Sample], Format]]] = ContextVar("listings")


@contextmanager
def listing_once() -> Iterator[None]:
    """Within this block no folder changes, so datasets with the same settings share a listing."""
    token = _listings.set({})
    try:
        yield
    finally:
        _listings.reset(token)


class Dataset:
    """Lists, identifies and decodes samples. It opens only the files that it is asked for."""

    def __init__(
        self,
        name: str,
        layout: Format,
        labels: LabelSpace,
        data_root: Path,
        cache_dir: Path,
        *,
        may_lack_classes: bool = False,
        geometry: Geometry | None = None,
    ) -> None:
        self.name, self.layout, self.labels = name, layout, labels
        self.folder, self.cache_dir = layout.locate(data_root, cache_dir), cache_dir
        self.geometry = geometry or layout.geometry(self.folder)
        self.has_classes = not isinstance(layout, AnomalyFormat)
        self._splits: dict[str, list[Sample]] = {}
        self._indices = self._match_classes(may_lack_classes)
        self._radii = self._match_radii()

    @classmethod
    def in_own_classes(cls, name: str, layout: Format, data_root: Path, cache_dir: Path) -> Dataset:
        """A dataset with no recipe. One that has no classes gets two that never occur."""
        names = layout.renamed_classes(layout.locate(data_root, cache_dir)) or ["", " "]
        return cls(name, layout, layout.label_space(names), data_root, cache_dir)

    @property
    def classes(self) -> list[str]:
        """Those of the recipe's classes that this dataset has."""
        if not self.has_classes:
            return list(self._indices)
        return [self.labels.names[index] for index in sorted(set(self._indices.values()))]

    def index_of(self, name: str) -> int:
        """The label of one of `classes`."""
        return self.labels.names.index(name) if self.has_classes else self._indices[name]

    def samples(self, split: str) -> list[Sample]:
        """A split's samples. Images of a class that the recipe leaves out are not among them."""
        if split not in self._splits:
            shared = _listings.get({})
            key = type(self.layout), repr((vars(self.layout), self._indices)), self.folder, split
            if key not in shared:
                # The key may hold the address of a part of the layout, which must stay taken.
                shared[key] = self._list(split), self.layout
            self._splits[split] = shared[key][0]
        return self._splits[split]

    def blind_names(self, samples: Sequence[Sample]) -> list[str]:
        """Names that say nothing of the labels, to order and to draw samples by.

        A classification image's path gives its class away, so it goes by its content.
        """
        if self.labels.task == "classification":
            return DigestCache(self.cache_dir).of(sample.image for sample in samples)
        return [sample.name for sample in samples]

    def labelled(self, split: str) -> list[Sample]:
        return [sample for sample in self.samples(split) if sample.label is not None]

    def identify(self, samples: Sequence[Sample]) -> list[str]:
        """For each sample, a digest of everything that decides what `read` gives."""
        masks = [sample.label for sample in samples if isinstance(sample.label, Path)]
        paths = [sample.image for sample in samples] + masks
        contents = dict(zip(paths, DigestCache(self.cache_dir).of(paths), strict=True))
        geometry = asdict(self.geometry)
        reading = masks and digest_of(self._mask_reading())

        def label_identity(label: Path | str | None) -> Any:
            if isinstance(label, Path):
                return contents[label], reading
            return label and self._indices[label]

        return [digest_of([contents[s.image], geometry, label_identity(s.label)]) for s in samples]

    def read(self, sample: Sample) -> tuple[Tensor, Tensor]:
        """The `(3, H, W)` image in [0, 1] at the working resolution, and its label.

        A label is an `(H, W)` mask, cropped but not resized, a class index, or an empty tensor.
        """
        image = read_image(sample.image)
        if not isinstance(sample.label, Path):
            return self._working(image, sample), self.image_label(sample)
        mask = self.read_mask(sample.label)
        if self._masks.images_are_resized and image.shape[1:] == self.geometry.working_size(
            *mask.shape
        ):
            return image / 255, self.geometry.apply_to_mask(mask)
        return self._working(image, sample), self.fitted(mask, image, sample.label)

    def read_mask(self, path: Path) -> Tensor:
        """The recipe's class of each pixel of the whole frame."""
        ids = self._masks.read_ids(path)
        mask = self._lookup[ids.clamp(-1, len(self._lookup) - 1)]
        if mask.min() == _ILLEGAL:
            raise UserError(
                f"{path} holds the ids {abridge(ids[mask == _ILLEGAL].unique().tolist())}, which "
                f"{type(self.layout).__name__} does not have. Correct the mask, or the format."
            )
        return coarsen(mask.byte(), self._radii) if self._radii else mask.byte()

    def fitted(self, mask: Tensor, image: Tensor, path: Path) -> Tensor:
        """The part of a mask that counts, if it has its image's size."""
        size, tolerance = image.shape[1:], self._masks.size_tolerance
        require(
            all(
                abs(own - side) <= tolerance * side
                for own, side in zip(mask.shape, size, strict=True)
            ),
            f"{path} is {mask.shape[1]}x{mask.shape[0]}, but its image is {size[1]}x{size[0]}. "
            "Give both the same size.",
        )
        with naming(path):
            return self.geometry.apply_to_mask(
                mask if mask.shape == size else resize_mask(mask, size)
            )

    def check(self, samples: Sequence[Sample]) -> None:
        """Raise for the first sample that cannot be read. Sound ones are remembered."""
        record = self.cache_dir / "checked" / digest_of(self.identify(samples))
        if record.exists():
            return

        seen = set[int]().union(*in_threads(lambda s: value_counts(self.read(s)[1]), samples))
        self.check_not_void(samples, seen)
        require(
            OUTLIER in seen
            or not (isinstance(self.layout, AnomalyFormat) and self.layout.has_outliers),
            f"datasets.{self.name} has no outlier pixel in its {len(samples)} masks, so it has no "
            f"AP. Check that {type(self.layout).__name__} is the format of {self.folder}.",
        )
        write_text(record, "")

    def check_splits(self) -> None:
        """Refuse a held-out file that has a copy among the training images."""
        digests = DigestCache(self.cache_dir)
        train, *held_out = ([sample.image for sample in self.samples(split)] for split in SPLITS)
        if not (others := [image for images in held_out for image in images]):
            return
        trained_on = dict(zip(digests.of(train), train, strict=True))
        copies = [
            f"{image} is a copy of {trained_on[digest]}"
            for image, digest in zip(others, digests.of(others), strict=True)
            if digest in trained_on
        ]
        require(not copies, f"Held out, yet trained on: {abridge(copies)}. Keep each in one split.")

    def check_not_void(self, samples: Sequence[Sample], seen: set[int]) -> None:
        """`seen` holds every value in the samples' labels."""
        require(
            seen != {self.labels.ignore},
            f"Every pixel is void in {abridge((sample.label for sample in samples), 2)}. Check the "
            "format, the classes and their ids.",
        )

    def check_void_is_no_class(self, samples: Sequence[Sample], seen: set[int]) -> None:
        """A user's masks with one class beside void are likely to be black and white."""
        if isinstance(self.layout, Folder) and len(seen) == 2 and IGNORE in seen:
            raise UserError(
                f"{abridge((sample.label for sample in samples), 2)} hold only void and "
                f"{self.labels.names[min(seen)]}. If 255 stands for a class there, give it that id."
            )

    def image_label(self, sample: Sample) -> Tensor:
        if isinstance(sample.label, str):
            return torch.tensor(self._indices[sample.label])
        return torch.empty(0)

    def _list(self, split: str) -> list[Sample]:
        samples = [
            sample
            for sample in self.layout.samples(self.folder, split)
            if not isinstance(sample.label, str) or sample.label in self._indices
        ]
        ordered = sorted(zip(self.blind_names(samples), samples, strict=True), key=itemgetter(0))
        return [sample for _, sample in ordered]

    @property
    def _masks(self) -> MaskFormat:
        assert isinstance(self.layout, MaskFormat)
        return self.layout

    def _working(self, image: Tensor, sample: Sample) -> Tensor:
        with naming(sample.image):
            if not getattr(self.layout, "images_are_resized", False):
                self.geometry.check(*image.shape[1:])
            return self.geometry.apply(image[None] / 255)[0]

    def _mask_reading(self) -> list[Any]:
        # In a plan, originals stand in for redrawn images. Only a crop reads the two differently.
        is_special = self._masks.images_are_resized and bool(self.geometry.crop)
        return [self._masks.mask_encoding(), self._lookup.tolist(), self._radii, is_special]

    @cached_property
    def _lookup(self) -> Tensor:
        """The class index of each id. The last entry stands for every id out of range."""
        table = torch.full((max(self._masks.ids) + 2,), _ILLEGAL, dtype=torch.int16)
        for mask_id, name in self._masks.ids.items():
            table[mask_id] = self._indices.get(name or "", IGNORE)
        return table

    def _match_classes(self, may_lack_classes: bool) -> dict[str, int]:
        """The recipe's index of each of the dataset's own classes that has one."""
        own, wanted = self.layout.class_names(self.folder), self.labels.names
        where = f"datasets.{self.name}"
        require(
            self.layout.task == self.labels.task,
            f"{where} is for {self.layout.task}, but the target is for {self.labels.task}.",
        )
        if not self.has_classes:
            return {"inlier": INLIER, "outlier": OUTLIER}
        for old, new in self.layout.rename.items():
            require(old in own, f"{where}.rename: it has no class {old!r}. {suggest(old, own)}")
            if new is not None and new not in wanted:
                raise UserError(
                    f"{where}.rename: {new!r} is not a class of the recipe. {suggest(new, wanted)}"
                )
        renamed = self.layout.renamed(own, wanted)
        absent = [name for name in wanted if name not in renamed.values()]
        require(
            may_lack_classes or not own or not absent,
            f"{where} ({self.folder}) has no class {abridge(absent)}. Map one of its own "
            f"({abridge(own, 30)}) to each with `rename`, or leave them out of `classes`.",
        )
        return {old: wanted.index(new) for old, new in renamed.items()}

    def _match_radii(self) -> dict[int, int]:
        radii, wanted = getattr(self.layout, "coarsen", {}), self.labels.names
        for name in radii:
            require(
                name in wanted,
                f"datasets.{self.name}.coarsen has no class {name!r}. {suggest(name, wanted)}",
            )
        return {wanted.index(name): radius for name, radius in radii.items()}


def value_counts(label: Tensor) -> dict[int, int]:
    """How often each value occurs in a label. `unique` is many times slower."""
    counts = enumerate(label.flatten().long().bincount().tolist())
    return {value: count for value, count in counts if count}
