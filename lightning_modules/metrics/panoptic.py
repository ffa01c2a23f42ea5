"""Panoptic quality for semantic segmentation (Smetko, section 2.1.1)."""

import torch
from torch import Tensor

from ...core.labels import LabelSpace
from .confusion import count_pairs, defined
from .sums import BinnedSums


class PanopticQuality(BinnedSums):
    """Sums `[class, numerator or denominator]`. A class's pixels in one image are one segment."""

    def __init__(self, labels: LabelSpace) -> None:
        super().__init__(len(labels), 2)
        self.labels = labels

    def update(self, predictions: Tensor, labels: Tensor) -> None:
        for predicted, truth in zip(predictions, labels, strict=True):
            counts = count_pairs(predicted, truth, self.labels)
            hits, areas = counts.diag(), torch.stack([counts.sum(0), counts.sum(1)])
            union = areas.sum(0) - hits
            matched_iou = hits / union.clamp(min=1) * (2 * hits >= union)
            # A match counts 1, as do a missed and a false segment together.
            terms = torch.stack([matched_iou, (areas > 0).sum(0) / 2], dim=1)
            bins = torch.arange(terms.numel(), device=terms.device).view_as(terms)
            self.add(bins, terms, terms > 0)


def panoptic_scores(sums: Tensor, labels: LabelSpace) -> dict[str, float]:
    quality = sums[:, 0] / sums[:, 1]
    by_class = {f"pq/{name}": value for name, value in zip(labels.names, quality, strict=True)}
    return defined({"pq": quality.nanmean()} | by_class)
