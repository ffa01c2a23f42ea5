"""The texture dataset."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ...core.errors import require
from ...core.files import write_text
from ...datamodules.cues.texture import Texture, TexturePool, write_texture_split
from ...datamodules.dataset import Dataset
from ...datamodules.decoded import DecodedSamples
from ...datamodules.formats.files import write_png
from ..runner.contract import Job, Launch, Product, Room, Stage, Work
from .target import labelled_target

_FOLDER, _LEFT_OUT = "dataset", "left_out.json"


class Recompose(Job):
    """Each split's textures come from that split alone."""

    verb, outputs = "recompose", (_FOLDER, _LEFT_OUT)

    def __init__(self, dataset: Dataset, splits: Sequence[str], texture: Texture) -> None:
        labelled = {split: dataset.labelled(split) for split in splits}
        self.frames = {split: DecodedSamples(dataset, s) for split, s in labelled.items() if s}
        self.texture = texture
        self._room = Room(0)

    def identity(self) -> Any:
        return self.texture.identity(), {split: f.digests for split, f in self.frames.items()}

    def rehearse(self, folder: Path) -> None:
        for split in self.frames:
            pool = self._pool(split, folder)
            picture = 4 * math.prod(pool.size)
            self._room = Room(
                self._room.kept + len(pool.frames) * self.texture.per_image * picture,
                max(self._room.scratch, sum(pool.mosaics.values()) * picture),
            )
            blank = np.zeros(pool.size, np.uint8)
            for part in ("images", "masks"):
                write_png(folder / _FOLDER / split / part / "blank.png", blank)

    def room(self, rehearsed: Path) -> Room:
        return self._room

    def run(self, folder: Path, launch: Launch) -> None:
        left_out = {}
        for split in self.frames:
            pool = self._pool(split, folder)
            left_out[split] = pool.left_out()
            write_texture_split(pool, folder / _FOLDER / split)
        write_text(folder / _LEFT_OUT, json.dumps(left_out))

    def _pool(self, split: str, folder: Path) -> TexturePool:
        return TexturePool(
            self.frames[split], self.texture, folder / "mosaics", f"{split} textures"
        )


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
        output = work.do(Recompose(target, self.splits, self.texture))
        folder, left_out = output / _FOLDER, output / _LEFT_OUT
        if left_out.digest:
            for split, names in json.loads(left_out.read_text()).items():
                self.texture.warn_of(names, split, work.warn)
        reader = {"class_path": "StoredMasks", "root": folder, "classes": target.labels.names}
        return Product(dataset=folder, table=left_out, reader=reader)
