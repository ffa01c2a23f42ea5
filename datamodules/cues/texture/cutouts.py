"""Step 1: the connected segments of each class, cut out of their images."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ....core.labels import IGNORE

Frame = NDArray[np.uint8]
"""`(H, W, 4)`: RGB, and the class of each pixel."""
Pixels = NDArray[np.uint32]
"""`(H, W)` RGBA words. A transparent one is 0."""

SEGMENT = np.dtype(
    [(name, np.int32) for name in ("frame", "label", "left", "top", "width", "height", "area")]
)
Segments = NDArray[np.void]

_OPAQUE = np.uint32(0xFF000000)
_MAX_DEGREES, _MAX_ZOOM = 10, 1.2
"""A texture is still itself within these."""


def find_segments(frame: Frame, index: int) -> Segments:
    """Every segment of frame number `index`, however small."""
    mask, rows = cv2.extractChannel(frame, 3), []
    counts = cv2.calcHist([mask], [0], None, [IGNORE], [0, IGNORE])
    for label in np.flatnonzero(counts):
        own = (mask == label).view(np.uint8)
        left, top, width, height = cv2.boundingRect(own)
        boxes = cv2.connectedComponentsWithStats(own[top : top + height, left : left + width])[2]
        rows += [(index, label, left + x, top + y, *rest) for x, y, *rest in boxes[1:].tolist()]
    return np.array(rows, SEGMENT)


def cut_out(frame: Frame, segment: np.void) -> Pixels:
    _, label, left, top, width, height, area = segment.item()
    box = frame[top : top + height, left : left + width]
    inside = box[..., 3] == label
    if np.count_nonzero(inside) > area:
        _, parts, stats, _ = cv2.connectedComponentsWithStats(inside.view(np.uint8))
        inside = parts == 1 + np.argmax(stats[1:, cv2.CC_STAT_AREA] == area)
    return (box.view(np.uint32)[..., 0] | _OPAQUE) * inside


def vary(cutout: Pixels, copy: int, rng: np.random.Generator) -> Pixels:
    """Copy 0 is the cut-out as it is. Odd copies are mirrored, and those from 2 on are warped."""
    if copy >= 2 and (warped := _warp(cutout, rng)).any():
        cutout = warped
    return cutout[:, ::-1] if copy % 2 else cutout


def to_rgb(pixels: Pixels) -> NDArray[np.uint8]:
    return np.asarray(cv2.cvtColor(pixels[..., None].view(np.uint8), cv2.COLOR_RGBA2RGB))


def _warp(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    height, width = pixels.shape
    degrees, zoom = rng.uniform(-_MAX_DEGREES, _MAX_DEGREES), _MAX_ZOOM ** rng.uniform(-1, 1)
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
    size = np.ceil(np.abs(matrix[:, :2]) @ (width, height))
    matrix[:, 2] += (size - (width, height)) / 2
    warped = cv2.warpAffine(pixels[..., None].view(np.uint8), matrix, size.astype(int).tolist())
    # Only what stayed fully opaque, so that nothing from outside the segment is blended in.
    words = warped.view(np.uint32)[..., 0]
    return words * (words >= _OPAQUE)
