"""What makes an image harder for a student than it was for the teacher.

Random numbers are drawn for the global batch, so the result does not depend on the ranks.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..core.batches import Examples
from ..core.labels import IGNORE
from .ranks import own_shard, rank_count

_TINT = 0.3
"""A single channel changes by this share of what the brightness does."""
_ZOOM, _SHEAR = 0.3, 0.25


def either(first: Examples, second: Examples, rng: np.random.Generator) -> Examples:
    """For each place in the batch, the image and the mask of one of the two."""
    is_first = _signed_draws(first.images, 1, rng)[..., None] > 0
    return _blended(is_first, first, second)


def paste_classes(donors: Examples, receivers: Examples, rng: np.random.Generator) -> Examples:
    """Copy about half of each donor's classes onto its receiver (ClassMix, Olsson et al., 2021)."""
    is_chosen = _signed_draws(donors.images, IGNORE + 1, rng) > 0
    is_chosen[:, IGNORE] = False
    pasted = is_chosen.gather(1, donors.labels.flatten(1).long()).view_as(donors.labels)
    return _blended(pasted, donors, receivers)


def recolour(images: Tensor, strength: float, rng: np.random.Generator) -> Tensor:
    """Change gamma, brightness, tint, contrast and saturation, each by up to `strength`."""
    if not strength:
        return images
    changes = strength * _signed_draws(images, 7, rng)[..., None, None]
    gamma, brightness, contrast, saturation, tint = changes.split([1, 1, 1, 1, 3], 1)
    images = images.clamp(min=0) ** 2**gamma * (1 + brightness) * (1 + _TINT * tint)
    images = images + contrast * (images - images.mean((1, 2, 3), keepdim=True))
    return (images + saturation * (images - images.mean(1, keepdim=True))).clamp(0, 1)


def warp(images: Tensor, rng: np.random.Generator) -> Tensor:
    """Zoom, shift and shear, which leaves an image's class as it is."""
    draws = _signed_draws(images, 7, rng)
    scale = 1 - _ZOOM * draws[:, :1, None].abs()
    matrix = torch.eye(2, 3).to(images) * scale + _SHEAR * draws[:, 1:].view(-1, 2, 3)
    with torch.autocast(images.device.type, enabled=False):
        grid = F.affine_grid(matrix, list(images.shape), align_corners=False)
        return F.grid_sample(images, grid, padding_mode="reflection", align_corners=False)


def _blended(is_first: Tensor, first: Examples, second: Examples) -> Examples:
    return Examples(
        torch.where(is_first[:, None], first.images, second.images),
        torch.where(is_first, first.labels, second.labels),
    )


def _signed_draws(images: Tensor, count: int, rng: np.random.Generator) -> Tensor:
    """`count` numbers from -1 to 1 for each image."""
    draws = rng.uniform(-1, 1, (rank_count() * len(images), count))
    return own_shard(torch.from_numpy(draws)).to(images)
