"""Counts that are kept for each image, and the scores that need them."""

import torch
from torch import Tensor
from torchmetrics import Metric

from ...core.labels import LabelSpace
from .confusion import count_pairs, defined


class ImageCounts(Metric):
    """`[image, (hits, true, predicted), class]`. A classifier's classes are summed into one."""

    full_state_update = False
    counts: Tensor

    def __init__(self, labels: LabelSpace, images: int) -> None:
        super().__init__()
        self.labels = labels
        classes = len(labels) if labels.task == "segmentation" else 1
        empty = torch.zeros(images, 3, classes, dtype=torch.int64)
        self.add_state("counts", empty, dist_reduce_fx="sum")

    def update(self, predictions: Tensor, labels: Tensor, position: int) -> None:
        pairs = count_pairs(predictions, labels, self.labels)
        counts = torch.stack([pairs.diag(), pairs.sum(1), pairs.sum(0)])
        self.counts[position] += counts.sum_to_size(self.counts.shape[1:])

    def compute(self) -> Tensor:
        return self.counts


def image_scores(counts: Tensor) -> Tensor:
    """Each image's mean IoU over the classes in its label. For a classifier, 1 if it is right."""
    hits, true, predicted = counts.cpu().double().unbind(1)
    if counts.shape[2] == 1:
        return (hits / true)[:, 0]
    return (hits / (true + predicted - hits)).masked_fill(true == 0, torch.nan).nanmean(1)


def panoptic_scores(counts: Tensor, labels: LabelSpace) -> dict[str, float]:
    """Smetko's (section 2.1.1), in which a class's pixels in one image are one segment."""
    hits, true, predicted = counts.cpu().double().unbind(1)
    union = true + predicted - hits
    matched_iou = hits / union.clamp(min=1) * (2 * hits >= union)
    # A match counts 1, as do a missed and a false segment together.
    quality = 2 * matched_iou.sum(0) / (true.sign() + predicted.sign()).sum(0)
    by_class = {f"pq/{name}": value for name, value in zip(labels.names, quality, strict=True)}
    return defined({"pq": quality.nanmean()} | by_class)
