"""Finding, decoding and writing image files."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor

from ...core.errors import UserError, require
from ...core.files import atomic_path
from ...core.geometry import Geometry

_IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


def images_by_stem(folder: Path, *, recursive: bool = False) -> dict[str, Path]:
    """A folder's images in order, by their path within it, less the suffix. It may be missing."""
    images: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() in _IMAGE_SUFFIXES:
            if images.setdefault(path.stem, path) != path:
                raise UserError(f"{images[path.stem]} and {path.name} share a name. Remove one.")
        elif recursive and path.is_dir():
            inner = images_by_stem(path, recursive=True)
            images |= {f"{path.name}/{name}": image for name, image in inner.items()}
    return dict(sorted(images.items()))


def images_within(folder: Path) -> list[Path]:
    """The images in a folder and its sub-folders, where names need not be unique."""
    images = []
    for path in sorted(folder.glob("[!.]*")):
        if path.is_dir():
            images += images_within(path)
        elif path.suffix.lower() in _IMAGE_SUFFIXES:
            images.append(path)
    return images


def subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.is_dir())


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


def read_red(path: Path) -> Tensor:
    """`(H, W)` ids from the red channel of an image whose green and blue are empty."""
    pixels = np.array(_decode(path))
    if pixels.ndim == 3 and pixels.shape[2] >= 3 and not pixels[..., 1:3].any():
        return torch.from_numpy(pixels[..., 0].astype(np.int32))
    return read_ids(path)


def write_png(path: Path, pixels: NDArray[np.uint8]) -> None:
    """Write `(H, W)` grey or `(H, W, 3)` RGB bytes. OpenCV encodes much faster than Pillow."""
    stored = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    with atomic_path(path) as scratch:
        scratch.write_bytes(cv2.imencode(".png", stored)[1].data)


def copy_mask(source: Path, destination: Path, geometry: Geometry) -> None:
    """Write a mask as a PNG at the working resolution, with its ids or colours unchanged."""
    mask = _decode(source)
    size = geometry.working_size(mask.height, mask.width)[::-1]
    with atomic_path(destination) as scratch:
        if source.suffix.lower() == ".png" and size == mask.size:
            shutil.copyfile(source, scratch)
        else:
            mask.resize(size, Image.Resampling.NEAREST).save(scratch)


def _decode(path: Path) -> Image.Image:
    """Images and masks alike are turned as their EXIF tag says, as a viewer shows them."""
    try:
        with Image.open(path) as image:
            return ImageOps.exif_transpose(image)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise UserError(f"Cannot decode {path}: {error}. Replace or remove it.") from error
