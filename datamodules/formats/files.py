"""Finding and decoding image files."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from ...core.errors import UserError, require

_IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


def images_by_stem(folder: Path) -> dict[str, Path]:
    """The images in a folder, in order of their stems. A missing folder has none."""
    images: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.]*"), key=lambda path: (path.stem, path.suffix)):
        if path.suffix.lower() in _IMAGE_SUFFIXES and images.setdefault(path.stem, path) != path:
            raise UserError(f"{images[path.stem]} and {path.name} share a name. Remove one.")
    return images


def read_image(path: Path) -> Tensor:
    """`(3, H, W)` RGB bytes."""
    image = _decode(path)
    if image.mode.startswith("I;16"):  # Pillow would clip these at 255
        image = Image.fromarray((np.array(image) >> 8).astype(np.uint8))
    return torch.from_numpy(np.array(image.convert("RGB"))).permute(2, 0, 1)


def read_ids(path: Path) -> Tensor:
    """`(H, W)` ids from a grey or palette image."""
    ids = np.array(_decode(path))
    if ids.ndim == 3:
        require(
            ids.shape[2] >= 3 and bool((ids[..., :3] == ids[..., :1]).all()),
            f"{path} is a colour image, but this format's masks hold one class id per pixel. "
            "Use the dataset's id masks.",
        )
        ids = ids[..., 0]
    return torch.from_numpy(ids.astype(np.int32))


def _decode(path: Path) -> Image.Image:
    """Images and masks alike are turned as their EXIF tag says, as a viewer shows them."""
    try:
        with Image.open(path) as image:
            return ImageOps.exif_transpose(image)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise UserError(f"Cannot decode {path}: {error}. Replace or remove it.") from error
