"""Benchmarks of real anomalies. They have a test split alone, so nothing can be tuned on them."""

import json
import re
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...core.errors import UserError, abridge, require
from ...core.labels import IGNORE
from .base import AnomalyFormat, Sample
from .listing import images_by_stem


class _Benchmark(AnomalyFormat):
    def samples(self, folder: Path, split: str) -> list[Sample]:
        if split != "test":
            return []
        images, masks = self.files(folder)
        require(bool(masks), f"{folder} has no masks. {self.expectation}")
        missing = [mask.name for name, mask in masks.items() if name not in images]
        require(not missing, f"{folder} has no image for {abridge(missing)}. {self.expectation}")
        return [Sample(name, image, masks.get(name)) for name, image in images.items()]

    @abstractmethod
    def files(self, folder: Path) -> tuple[Mapping[str, Path], Mapping[str, Path]]:
        """The images and the masks, by the names of their frames."""


class LostAndFound(_Benchmark):
    """Fishyscapes' masks beside Lost&Found's `leftImg8bit/`, or `images/` and `labels_masks/`.

    Args:
        images: The folder that holds Lost&Found's `leftImg8bit/`, absolute or inside the root.
    """

    ids = dict.fromkeys(range(IGNORE + 1)) | {0: "inlier", 1: "outlier"}
    not_about_masks = ("images",)

    def __init__(self, images: str = ".", **settings: Any) -> None:
        super().__init__(**settings)
        self.images = images

    def files(self, folder: Path) -> tuple[Mapping[str, Path], Mapping[str, Path]]:
        masks = _by_frame(folder / "labels_masks") or _by_frame(folder / "fishyscapes_lostandfound")
        masks = masks or _by_frame(folder)
        original = _by_frame(
            folder / Path(self.images).expanduser() / "leftImg8bit", recursive=True
        )
        labelled = {name: image for name, image in original.items() if name in masks}
        return _by_frame(folder / "images") or _by_frame(folder / "laf_images") or labelled, masks


class RoadAnomaly(_Benchmark):
    """`frame_list.json` and `frames/`, or `images/` and `labels_masks/`."""

    ids = {0: "inlier", 1: "outlier", 2: "outlier", IGNORE: None}  # some copies turn 2 into 1

    def files(self, folder: Path) -> tuple[Mapping[str, Path], Mapping[str, Path]]:
        listing, frames = folder / "frame_list.json", folder / "frames"
        if not listing.exists():
            return _by_frame(folder / "images"), _by_frame(folder / "labels_masks")
        try:
            names = [Path(name).stem for name in json.loads(listing.read_bytes())]
        except (TypeError, ValueError) as error:
            raise UserError(f"{listing} is no JSON list of file names: {error}.") from error
        images = {name: path for name, path in images_by_stem(frames).items() if name in names}
        return images, {name: frames / f"{name}.labels" / "labels_semantic.png" for name in names}


class SegmentMeIfYouCan(_Benchmark):
    """One track's `images/`, and `labels_masks/<id>_labels_semantic.png` for its public frames."""

    def files(self, folder: Path) -> tuple[Mapping[str, Path], Mapping[str, Path]]:
        masks = {
            name: mask
            for name, mask in _by_frame(folder / "labels_masks").items()
            # The obstacle track's own validation split leaves these frames out.
            if not re.match(r"validation_(19|2[1-9])", name) and not name.endswith("_color")
        }
        return _by_frame(folder / "images"), masks


def _by_frame(folder: Path, *, recursive: bool = False) -> dict[str, Path]:
    """Images by their stem, less Fishyscapes' running number and endings such as `_labels`."""
    extras = r"^\d{4}_(?=\d\d_\D)|_(labels|labels_semantic|leftImg8bit)$"
    frames: dict[str, Path] = {}
    for path in images_by_stem(folder, recursive=recursive).values():
        earlier = frames.setdefault(re.sub(extras, "", path.stem), path)
        require(earlier == path, f"{earlier} and {path.name} are the same frame. Remove one.")
    return frames
