"""Making a simulator's masks more like drawn ones, which have no gaps between leaves or spokes."""

from collections.abc import Mapping

import cv2
import numpy as np
import torch
from torch import Tensor


def coarsen(mask: Tensor, radii: Mapping[int, int]) -> Tensor:
    """Close each of these classes with a disc. None takes a pixel from another one of them."""
    original = mask.numpy()
    coarse, is_free = original.copy(), ~np.isin(original, list(radii))
    for label, radius in sorted(radii.items()):
        if radius and (own := original == label).any():
            disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
            gained = (
                cv2.morphologyEx(own.view(np.uint8), cv2.MORPH_CLOSE, disc).view(bool) & is_free
            )
            coarse[gained], is_free[gained] = label, False
    return torch.from_numpy(coarse)
