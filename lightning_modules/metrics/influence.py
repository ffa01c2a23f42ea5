"""How much each expert of a fusion counts, by class and by distance from a segment's border."""

import cv2
import torch
from torch import Tensor

from ...core.geometry import borders
from ...core.labels import LabelSpace
from .sums import BinnedSums

BORDER_DISTANCES = [0, 1, 2, 4, 8, 16, 32, 64, 128]
"""Where each band begins, in pixels of the labels. At 0, a pixel touches another segment."""


class Influence(BinnedSums):
    """Sums weights as `[true class, band, expert]`. Over the experts they add up to the pixels."""

    def __init__(self, labels: LabelSpace, experts: int) -> None:
        super().__init__(len(labels), len(BORDER_DISTANCES), experts)
        self.ignore, self.experts = labels.ignore, experts

    def update(self, weights: Tensor, labels: Tensor) -> None:
        """Take `(N, experts, H, W)` weights and `(N, H, W)` masks."""
        experts = torch.arange(self.experts, device=labels.device).view(-1, 1, 1)
        for shares, mask in zip(weights, labels, strict=True):
            place = mask.int() * len(BORDER_DISTANCES) + _band(mask)
            self.add(place * self.experts + experts, shares, mask != self.ignore)


def _band(mask: Tensor) -> Tensor:
    interior = (~borders(mask)).byte().cpu().numpy()
    distance = torch.from_numpy(cv2.distanceTransform(interior, cv2.DIST_L2, cv2.DIST_MASK_PRECISE))
    starts = torch.tensor(BORDER_DISTANCES[1:], device=mask.device)
    return torch.bucketize(distance.to(mask.device), starts, right=True)
