"""Decoding and writing image files."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps
from torch import Tensor

from ...core.errors import UserError, require
from ...core.files import atomic_path
from ...core.geometry import Geometry

MAX_PIXELS = 80_000_000
_TOO_LARGE = f"has more than {MAX_PIXELS:,} pixels. Scale it down, or cut it into parts."


class StoredMask(NamedTuple):
    """A mask as its file has it."""

    values: NDArray[Any]
    """`(H, W)` grey levels or palette indices, or `(H, W, 3)` colours."""
    palette: NDArray[np.uint8] | None = None
    """`(256, 3)`, the colour of each index. A grey image has none, however it was saved."""
    is_bilevel: bool = False
    """It was saved as black and white alone, so 255 may stand for 1."""


def read_image(path: Path) -> Tensor:
    """`(3, H, W)` RGB bytes."""
    with _opened(path) as image:
        return image_tensor(image)


def image_size(path: Path) -> tuple[int, int]:
    """The height and width of what `read_image` gives."""
    with _opened(path) as image:
        is_on_its_side = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return image.size if is_on_its_side else image.size[::-1]


def image_tensor(image: Image.Image) -> Tensor:
    """`(3, H, W)` RGB bytes, turned as the EXIF tag says."""
    is_deep = image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM")
    if image.mode in ("I", "F") and not is_deep:
        raise ValueError("32-bit values have no agreed range")
    image = ImageOps.exif_transpose(image)
    if is_deep:  # Pillow would clip these at 255
        image = Image.fromarray((np.array(image) >> 8).astype(np.uint8))
    return torch.from_numpy(np.array(image.convert("RGB"))).permute(2, 0, 1)


def read_mask(path: Path) -> StoredMask:
    with _opened(path) as file:
        require(
            not _is_lossy(file, path),
            f"{path} is a {file.format} whose compression has changed its labels. Use PNG.",
        )
        if _has_deep_colours(file):
            return StoredMask(_deep_colours(path))
        image = ImageOps.exif_transpose(file)
    if image.mode == "P":
        palette = np.resize(np.array(image.getpalette(), np.uint8), (256, 3))
        # Optimisers give a grey image a palette of its levels.
        if (palette != palette[:, :1]).any():
            return StoredMask(np.array(image), palette)
    mode = "L" if image.mode in ("1", "P", "LA") else "RGB" if len(image.getbands()) > 1 else None
    values = np.array(image.convert(mode) if mode else image)
    return StoredMask(values, None, image.mode in ("1", "P") and not (values % 255).any())


def read_ids(path: Path) -> Tensor:
    """`(H, W)` ids from a grey or palette image."""
    return ids_in(read_mask(path), path)


def ids_in(mask: StoredMask, path: Path) -> Tensor:
    ids = mask.values
    if ids.ndim == 3:
        require(
            bool((ids == ids[..., :1]).all()),
            f"{path} is a colour image, but this format's masks hold one class id per pixel. "
            "Use the dataset's id masks.",
        )
        ids = ids[..., 0]
    return torch.from_numpy(ids.astype(np.int32))


def read_red(path: Path, *, spare_channels_are_empty: bool = True) -> Tensor:
    """`(H, W)` ids from the red channel. Empty green and blue ones tell it from a colour view."""
    mask = read_mask(path)
    palette_is_red = mask.palette is not None and not mask.palette[:, 1:].any()
    pixels = mask.palette[mask.values] if palette_is_red else mask.values  # type: ignore[index]
    if pixels.ndim == 3 and not (spare_channels_are_empty and pixels[..., 1:].any()):
        return torch.from_numpy(pixels[..., 0].astype(np.int32))
    return ids_in(mask, path)


def write_png(path: Path, pixels: NDArray[np.uint8]) -> None:
    """Write `(H, W)` grey or `(H, W, 3)` RGB bytes. OpenCV encodes much faster than Pillow."""
    stored = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    with atomic_path(path) as scratch:
        scratch.write_bytes(cv2.imencode(".png", stored)[1].data)


def copy_mask(source: Path, destination: Path, geometry: Geometry) -> None:
    """Write a mask as a PNG at the working resolution, with its ids or colours unchanged."""
    with _opened(source) as file:
        deep = _deep_colours(source) if _has_deep_colours(file) else None
        mask = ImageOps.exif_transpose(file)
    size = geometry.working_size(mask.height, mask.width)[::-1]
    with atomic_path(destination) as scratch:
        if source.suffix.lower() == ".png" and size == mask.size:
            shutil.copyfile(source, scratch)
        elif deep is not None:
            resized = cv2.resize(deep[..., ::-1], size, interpolation=cv2.INTER_NEAREST_EXACT)
            scratch.write_bytes(cv2.imencode(".png", resized)[1].data)
        else:
            mask.resize(size, Image.Resampling.NEAREST).save(scratch)


def check_size(path: Path, pixels: float) -> None:
    require(pixels <= MAX_PIXELS, f"{path} {_TOO_LARGE}")


def _is_lossy(file: Image.Image, path: Path) -> bool:
    if file.format == "WEBP":
        return b"VP8L" not in path.read_bytes()  # the tag of the lossless coding
    return file.format in ("JPEG", "MPO", "AVIF")


def _has_deep_colours(file: Any) -> bool:
    return file.mode in ("RGB", "RGBA") and any(";16" in str(tile[3]) for tile in file.tile)


def _deep_colours(path: Path) -> NDArray[Any]:
    """Pillow keeps only the high byte of 16-bit colours, and so reads small ids as 0."""
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
    pixels: Any = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if pixels is None:
        raise OSError("it is damaged")
    is_stretched = bool((pixels >> 8 == pixels & 255).all())  # as from bytes
    return (pixels >> 8 if is_stretched else pixels)[..., ::-1]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """The file with only its header read. What then goes wrong in decoding is explained."""
    try:
        with Image.open(path) as image:
            check_size(path, image.width * image.height)
            yield image
    except Image.DecompressionBombError as error:
        raise UserError(f"{path} {_TOO_LARGE}") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise UserError(f"Cannot decode {path}: {error}. Replace or remove it.") from error
