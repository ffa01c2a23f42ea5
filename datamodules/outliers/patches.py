"""Patches: pixels with a mask, and how they are cut, warped and laid onto an image."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from ...core.labels import INLIER
from .sources import Mask

Pixels = NDArray[np.float32]
"""`(H, W, 3)` RGB in [0, 1]."""
Labels = NDArray[np.uint8]
Rng = np.random.Generator

_MARGIN = 4
"""Pixels around a warped patch, into which its edge can fade."""


class Frame(NamedTuple):
    image: Pixels
    labels: Labels
    ground: Mask | None = None
    """Where things can stand, if that is known."""

    def copy(self) -> Frame:
        return self._replace(image=self.image.copy(), labels=self.labels.copy())


class Patch(NamedTuple):
    image: Pixels
    alpha: NDArray[np.float32]
    """`(H, W)`: how much of each pixel belongs to the patch."""


def frame_of(image: Tensor, labels: Tensor, ground: Sequence[int] = ()) -> Frame:
    """`ground` are the classes that things stand on."""
    is_known = bool(ground) and labels.min() < INLIER
    mask = np.isin(labels.numpy(), ground) if is_known else None
    return Frame(image.permute(1, 2, 0).contiguous().numpy(), labels.numpy(), mask)


def bounds(mask: Mask) -> tuple[slice, slice]:
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    return slice(top, top + height), slice(left, left + width)


def cut(image: NDArray[np.uint8], mask: Mask) -> Patch:
    box = bounds(mask)
    return Patch(image[box] * np.float32(1 / 255), mask[box].astype(np.float32))


def irregular_shape(size: Sequence[int], rng: Rng) -> Mask:
    """A random outline about the middle, where a photo's subject tends to be."""
    height, width = size
    corners = int(rng.choice([4, 6, 9, 64]))
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False) + rng.uniform(0, 2 * np.pi)
    waves = np.arange(2, 9)[:, None]
    ripple = (
        rng.normal(0, 0.4, waves.shape) / waves * np.sin(waves * angles + 7 * rng.random((7, 1)))
    )
    radii = np.clip(rng.uniform(0.5, 0.8) * np.exp(ripple.sum(0)), 0.2, 1)
    points = (1 + radii * [np.cos(angles), np.sin(angles)]).T * [width / 2, height / 2]
    mask = np.zeros((height, width), np.uint8)
    cv2.fillPoly(mask, [points.round().astype(np.int32)], (1,))
    mask[height // 2, width // 2] = 1
    return mask.view(bool)


def scale_to_area(patch: Patch, area: float, stretch: float = 1) -> Patch:
    """Resize until the mask covers `area` pixels, and widen by `stretch`."""
    # A thin outline gets no larger than a filled one of four times its area would.
    scale = np.sqrt(area / max(float(patch.alpha.sum()), patch.alpha.size / 4))
    height, width = patch.alpha.shape
    sides = width * scale * stretch**0.5, height * scale / stretch**0.5
    size = [max(round(side), 1) for side in sides]
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return Patch._make(cv2.resize(part, size, interpolation=method) for part in patch)


def turn(patch: Patch, degrees: float, shear: float) -> Patch:
    """Rotate and shear, onto a canvas that holds all of the result and a margin."""
    sides = np.array(patch.alpha.shape[::-1])
    linear = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] @ [[1, shear], [0, 1]]
    size = np.ceil(np.abs(linear) @ sides).astype(int) + 2 * _MARGIN
    matrix = np.column_stack([linear, (size - 1) / 2 - linear @ (sides - 1) / 2])
    image = cv2.warpAffine(patch.image, matrix, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
    return Patch._make((image, cv2.warpAffine(patch.alpha, matrix, size.tolist())))


def match_colours(patch: Patch, image: Pixels, strength: float) -> Patch:
    """Move the patch's light towards the image's, by a gain for each channel."""
    own = cv2.mean(patch.image, (patch.alpha > 0.5).view(np.uint8))[:3]
    gain = ((np.array(cv2.mean(image)[:3]) + 0.02) / (np.array(own) + 0.02)) ** strength
    return patch._replace(image=(patch.image * gain.astype(np.float32)).clip(0, 1))


def soften(patch: Patch, blur: float, feather: float) -> Patch:
    """Blur the pixels and the edge, each by a Gaussian of this many pixels."""
    pairs = zip(patch, (blur, feather), strict=True)
    return Patch._make(cv2.GaussianBlur(part, (0, 0), sigma) for part, sigma in pairs)


def lay(frame: Frame, patch: Patch, label: int | Labels, rng: Rng) -> None:
    """Blend the patch in at a random place. What is larger than the frame is cut off."""
    into, out_of = [], []
    for room, side in zip(frame.labels.shape, patch.alpha.shape, strict=True):
        start, length = int(rng.integers(abs(room - side) + 1)), min(room, side)
        placed, whole = slice(start, start + length), slice(length)
        into.append(placed if side < room else whole)
        out_of.append(whole if side < room else placed)
    target, part = tuple(into), tuple(out_of)
    alpha = patch.alpha[part]
    behind = frame.image[target]
    np.clip(behind + alpha[..., None] * (patch.image[part] - behind), 0, 1, out=behind)
    np.copyto(
        frame.labels[target], label if isinstance(label, int) else label[part], where=alpha > 0.5
    )


def above_ground(frame: Frame, patch: Patch, rng: Rng) -> Frame | None:
    """A view of the frame in which the patch would stand on the ground, if there is any."""
    assert frame.ground is not None
    if not (places := np.flatnonzero(frame.ground)).size:
        return None
    row, column = divmod(int(rng.choice(places)), frame.ground.shape[1])
    height, width = patch.alpha.shape
    top, left = max(row + _MARGIN - height, 0), max(column - width // 2, 0)
    part = np.s_[top : top + height, left : left + width]
    return Frame(frame.image[part], frame.labels[part])


def window(frame: Frame, size: Sequence[int], rng: Rng) -> Frame:
    """A random part of a frame, of this size or as much of it as there is."""
    top, left = rng.integers(np.subtract(frame.labels.shape, size).clip(0) + 1)
    part = np.s_[top : top + size[0], left : left + size[1]]
    return Frame(frame.image[part], frame.labels[part])


def log_uniform(low: float, high: float, rng: Rng) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
