"""512x512 training crops after the first epoch, beside Pillow and torchvision.

The frames are shifted copies of one image and its mask, as 2048x1024 PNGs.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from timing import machine, seconds
from torchvision import tv_tensors
from torchvision.transforms import v2

from cuebridge.core.labels import LabelSpace
from cuebridge.datamodules import Augmentation, Stream, StreamsDataModule
from cuebridge.datamodules.formats import Folder
from cuebridge.datamodules.world import CLASSES, render_street
from cuebridge.stages.process import keep_freed_memory

CROP, BATCH, TIMED = (512, 512), 4, 12
FRAME_GB = 2048 * 1024 * 4 / 1e9


def prepare(folder: Path, image: Path | None, count: int) -> None:
    frame, mask = render_street("camera", (1024, 2048), np.random.default_rng(0))
    if image:
        frame = np.array(Image.open(image).convert("RGB").resize((2048, 1024)))
    for part, pixels in (("images", frame), ("masks", mask)):
        (folder / part).mkdir(parents=True)
        for index in range(count):
            shifted = Image.fromarray(np.roll(pixels, 7 * index, axis=1))
            shifted.save(folder / part / f"{index}.png", compress_level=1)


def ours(folder: Path, cache: Path) -> float:
    data = StreamsDataModule(
        LabelSpace(list(CLASSES)),
        {"target": Folder(str(folder), list(CLASSES))},
        streams={"labelled": Stream("target")},
        batch_size=BATCH,
        augmentation=Augmentation(CROP),
        cache_dir=str(cache),
    )
    data.check_files([])
    batches = data.training_batches(0, 1)
    return seconds(lambda: [batches[index] for index in range(TIMED // BATCH)]) / TIMED


def plain(folder: Path) -> float:
    crop = v2.Compose(
        [
            v2.ToImage(),
            v2.RandomCrop(CROP),
            v2.RandomHorizontalFlip(),
            v2.ToDtype(torch.float32, True),
        ]
    )
    names = sorted(path.name for path in (folder / "images").iterdir())[:TIMED]

    def load(name: str) -> object:
        mask = tv_tensors.Mask(Image.open(folder / "masks" / name))
        return crop(Image.open(folder / "images" / name).convert("RGB"), mask)

    return seconds(lambda: [load(name) for name in names]) / len(names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", type=Path, help="default: a rendered street")
    image = parser.parse_args().image
    print(machine())
    keep_freed_memory()
    for count, cached in ((12, 1), (120, 1), (12, 0.5)):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["CUEBRIDGE_CACHE_GB"] = str(1.01 * cached * count * FRAME_GB)
            prepare(Path(scratch, "data"), image, count)
            own, theirs = (
                ours(Path(scratch, "data"), Path(scratch, "cache")),
                plain(Path(scratch, "data")),
            )
            print(
                f"{count} frames, {cached:.0%} in the cache: {1000 * own:.1f} ms a crop, "
                f"the peer {1000 * theirs:.1f} ms, ratio {theirs / own:.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
