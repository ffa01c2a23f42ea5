"""Random crops, flips and colour changes."""

from dataclasses import dataclass

import numpy as np
import torch.nn.functional as F
from torch import Tensor
from torchvision.transforms.v2 import functional as transforms

from ..core.errors import require
from ..core.labels import IGNORE
from ..core.resizing import resize_images, resize_mask


@dataclass
class Augmentation:
    """How a training image is varied.

    Args:
        crop: Height and width of the crops. By default, the largest that fits the first image of
            each stream.
        flip: Mirror half of the crops.
        zoom: Enlarge or shrink by up to this factor, 1 or more. Shrinking stops where the crop
            takes in the image's whole height or width.
        colour: Change brightness, contrast and saturation by up to this share, from 0 to 1.
    """

    crop: tuple[int, int] | None = None
    flip: bool = True
    zoom: float = 1.0
    colour: float = 0.0

    def __post_init__(self) -> None:
        require(not self.crop or min(self.crop) >= 1, f"crop must be positive, not {self.crop}.")
        require(self.zoom >= 1, f"zoom must be 1 or more, but is {self.zoom}.")
        require(0 <= self.colour <= 1, f"colour must be from 0 to 1, but is {self.colour}.")

    def __call__(
        self, image: Tensor, label: Tensor, size: tuple[int, int], rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        """Cut a crop of `size`, in [0, 1], from `(3, H, W)` bytes. A mask is cut along."""
        has_mask = label.ndim == 2
        if any(padding := _padding(image, size)):
            image = F.pad(image, padding, mode="replicate")
            label = F.pad(label, padding, value=IGNORE) if has_mask else label

        rows, columns = self._window(image, size, rng)
        image = resize_images(image[None, :, rows, columns] / 255, size)[0]
        label = resize_mask(label[rows, columns], size) if has_mask else label

        if self.flip and rng.random() < 0.5:
            image, label = image.flip(-1), label.flip(-1) if has_mask else label
        if self.colour:
            brightness, contrast, saturation = 1 + rng.uniform(-self.colour, self.colour, 3)
            image = transforms.adjust_brightness(image, brightness)
            image = transforms.adjust_contrast(image, contrast)
            image = transforms.adjust_saturation(image, saturation)
        return image, label

    def _window(
        self, image: Tensor, size: tuple[int, int], rng: np.random.Generator
    ) -> list[slice]:
        """The rows and the columns that become the crop."""
        sides = list(zip(image.shape[1:], size, strict=True))
        scale = min(self.zoom ** rng.uniform(-1, 1), *(have / want for have, want in sides))
        window = []
        for have, want in sides:
            length = max(1, round(want * scale))
            start = int(rng.integers(have - length + 1))
            window.append(slice(start, start + length))
        return window


def _padding(image: Tensor, size: tuple[int, int]) -> tuple[int, int, int, int]:
    return 0, max(0, size[1] - image.shape[2]), 0, max(0, size[0] - image.shape[1])
