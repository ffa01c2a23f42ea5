"""Made-up datasets and reference results for the cue study."""

import csv
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from cuebridge.core.labels import LabelSpace
from cuebridge.datamodules.cues.diffusion.plain import step
from cuebridge.datamodules.dataset import Dataset
from cuebridge.datamodules.decoded import DecodedSamples
from cuebridge.datamodules.formats import Folder

from .tiny import save_image

CLASSES = ["ground", "disc", "bar"]
SPLIT_CODES = {"train": 40, "val": 120, "test": 200}


def write_coded(root, count=4, size=(40, 56), splits=("train",)):
    """Red tells a pixel's class (void is 255), green its split, and blue is noise."""
    rng = np.random.default_rng(0)
    rows, columns = np.indices(size)
    for split in splits:
        for index in range(count):
            y, x = rng.uniform(0.3, 0.7, 2) * size
            mask = (np.hypot(rows - y, columns - x) < size[0] / 4).astype(np.uint8)
            mask[abs(rows - columns + index) < 2] = 2
            mask[:3, -5:] = 255
            red = np.where(mask == 255, 255, 20 + 60 * mask)
            green = np.full(size, SPLIT_CODES.get(split, 0))
            image = np.dstack([red, green, rng.integers(256, size=size)]).astype(np.uint8)
            save_image(Path(root, split, "images", f"{index}.png"), image)
            save_image(Path(root, split, "masks", f"{index}.png"), mask)


def frames_of(root, classes=CLASSES, split="train"):
    layout = Folder(classes=classes, root=str(root))
    dataset = Dataset("target", layout, LabelSpace(classes), Path(), Path("cache"))
    return DecodedSamples(dataset, dataset.labelled(split))


def pictures(folder):
    paths = sorted(Path(folder).rglob("*.png"))
    return {path.relative_to(folder).as_posix(): np.array(Image.open(path)) for path in paths}


def table(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def rough_image(height, width):
    """Faint noise, a flat area and a strong edge, for every regime of the diffusivity."""
    image = 100 + 6 * torch.rand(3, height, width, generator=torch.Generator().manual_seed(0))
    image[:, : height // 2, : width // 3] = 0
    return image


def plainly_diffused(image, steps, scheme):
    image = image.double().cpu()
    for _ in range(steps):
        image = step(image, scheme)
    return image.float()


def public_hed_weights(prefix="module"):
    """Random tensors under the names and shapes of sniklaus/pytorch-hed's file."""
    torch.manual_seed(0)
    stages = {
        "One": [64] * 2,
        "Two": [128] * 2,
        "Thr": [256] * 3,
        "Fou": [512] * 3,
        "Fiv": [512] * 3,
    }
    layers, before = {"Combine.0": torch.nn.Conv2d(5, 1, 1)}, 3
    for stage, widths in stages.items():
        for index, width in enumerate(widths):
            layer = torch.nn.Conv2d(before, width, 3)
            torch.nn.init.kaiming_normal_(layer.weight)
            layers[f"Vgg{stage}.{2 * index + (stage != 'One')}"], before = layer, width
        layers[f"Score{stage}"] = torch.nn.Conv2d(before, 1, 1)
        layers[f"Score{stage}"].weight.data /= 50
    return {
        f"{prefix}{name}.{part}": tensor
        for name, layer in layers.items()
        for part, tensor in layer.state_dict().items()
    }
