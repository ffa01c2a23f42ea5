"""A user's own folders, and a model whose answer is known."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn

from cuebridge.core.geometry import Geometry
from cuebridge.core.labels import LabelSpace
from cuebridge.datamodules.dataset import Dataset
from cuebridge.datamodules.formats import SPLITS, Folder
from cuebridge.networks import ImportedNetwork, Pipeline
from cuebridge.networks.base import allow_classes, checkpoint_of
from support.tiny import save_image

NAMES = ["road", "car", "sky"]
CLASS_FILE = "classes:\n" + "".join(f"  - {{name: {n}, id: {i}}}\n" for i, n in enumerate(NAMES))


class ByChannel(nn.Module):
    """A pixel's class is its brightest channel."""

    def forward(self, images):
        return 8 * images


def by_channel(geometry=None, names=NAMES, path="model.ckpt"):
    allow_classes(["support.folders.ByChannel"])
    plain = {"mean": (0, 0, 0), "std": (1, 1, 1)}
    network = ImportedNetwork(3, "support.folders.ByChannel", **plain)
    pipeline = Pipeline(network, LabelSpace(list(names)), geometry or Geometry())
    checkpoint_of({"pipeline": pipeline}).write(Path(path))
    return path


def scene(seed=0, size=(36, 48)):
    """An image that `ByChannel` reads correctly, and its mask."""
    rng = np.random.default_rng(seed)
    mask = (
        rng.integers(3, size=(size[0] // 6, size[1] // 6), dtype=np.uint8).repeat(6, 0).repeat(6, 1)
    )
    return (200 * np.eye(3)[mask] + rng.integers(40, size=(*size, 3))).astype(np.uint8), mask


def write_folder(root, names, masked=None, suffix=".png", classes=CLASS_FILE, first_seed=0):
    for seed, name in enumerate(names, start=first_seed):
        image, mask = scene(seed)
        save_image(Path(root, "images", name + suffix), image)
        if masked is None or name in masked:
            save_image(Path(root, "masks", f"{name}.png"), mask)
    if classes:
        Path(root, "classes.yaml").write_text(classes)


def write_tutorial_folders():
    frames = [f"drive{drive}/{frame:04}" for drive in range(1, 5) for frame in range(1, 4)]
    write_folder("sim", [f"{frame:04}" for frame in range(6)], first_seed=50)
    write_folder("camera", frames, frames[::2], ".jpg", classes=None)


def folder(root="own", **settings):
    return Dataset.in_own_classes("own", Folder(root, **settings), Path(), Path("cache"))


def splits_of(dataset):
    return {sample.name: split for split in SPLITS for sample in dataset.samples(split)}


def pixels(path):
    return np.array(Image.open(path))


def as_batch(image):
    return torch.from_numpy(image).permute(2, 0, 1)[None] / 255
