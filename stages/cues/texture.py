"""The texture dataset."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ...core.errors import require
from ...datamodules.cues.texture import Texture, TexturePool, write_texture_split
from ...datamodules.cues.texture.pool import commonest_size
from ...datamodules.dataset import Dataset
from ...datamodules.decoded import DecodedSamples
from ...datamodules.formats.files import write_png
from ..runner.contract import Job, Launch, Product, Stage, Work
from .target import labelled_target

_FOLDER = "dataset"


class Recompose(Job):
    """Each split's textures come from that split alone."""

    verb, outputs = "recompose", (_FOLDER,)

    def __init__(self, dataset: Dataset, splits: Sequence[str], texture: Texture) -> None:
        labelled = {split: dataset.labelled(split) for split in splits}
        self.frames = {split: DecodedSamples(dataset, s) for split, s in labelled.items() if s}
        self.texture = texture

    def identity(self) -> Any:
        return asdict(self.texture), {split: f.digests for split, f in self.frames.items()}

    def rehearse(self, folder: Path) -> None:
        for split, frames in self.frames.items():
            frames.fill_cache()
            blank = np.zeros(commonest_size(frames), np.uint8)
            for part in ("images", "masks"):
                write_png(folder / _FOLDER / split / part / "blank.png", blank)

    def run(self, folder: Path, launch: Launch) -> None:
        for split, frames in self.frames.items():
            pool = TexturePool(frames, self.texture, folder / "mosaics", f"{split} textures")
            pool.warn_of_missing_classes()
            write_texture_split(pool, folder / _FOLDER / split)


class TextureStage(Stage):
    """Recomposes the target's segments into Voronoi diagrams of their textures.

    Args:
        splits: The splits to make. With `val` or `test`, texture experts are scored on them too.
        mosaics: How segments are cut out and put together.
    """

    title = "texture mosaics"

    def __init__(
        self,
        splits: tuple[Literal["train", "val", "test"], ...] = ("train",),
        mosaics: Texture | None = None,
    ) -> None:
        require("train" in splits, f"splits is {list(splits)}, but must include train.")
        self.splits, self.texture = splits, mosaics or Texture()

    def build(self, work: Work) -> Product:
        target = labelled_target(work)
        folder = work.do(Recompose(target, self.splits, self.texture)) / _FOLDER
        reader = {"class_path": "IdMasks", "root": folder, "classes": target.labels.names}
        return Product(dataset=folder, reader=reader)
