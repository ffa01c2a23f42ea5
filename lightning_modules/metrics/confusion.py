"""One confusion matrix over a whole split, and the scores that follow from it."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor
from torchmetrics import Metric

from ...core.labels import LabelSpace


class ConfusionMatrix(Metric):
    """Counts `[true class, predicted class]`, leaving out ignored labels."""

    full_state_update = False
    counts: Tensor

    def __init__(self, labels: LabelSpace) -> None:
        super().__init__()
        self.classes, self.ignore = len(labels), labels.ignore
        empty = torch.zeros(self.classes, self.classes, dtype=torch.int64)
        self.add_state("counts", empty, dist_reduce_fx="sum")

    def update(self, predictions: Tensor, labels: Tensor) -> None:
        # Ignored labels fall into one extra bin, which is cheaper than selecting the others.
        bins = self.classes**2
        pairs = predictions.int().add(labels, alpha=self.classes)
        pairs.masked_fill_(labels == self.ignore, bins)
        counted = torch.bincount(pairs.flatten(), minlength=bins + 1)[:bins]
        self.counts += counted.view_as(self.counts)

    def compute(self) -> Tensor:
        return self.counts


def class_scores(
    confusion: Tensor, labels: LabelSpace, subsets: Mapping[str, list[str]] | None = None
) -> dict[str, float]:
    """Accuracy and, for segmentation, IoU as the Cityscapes benchmark defines it.

    A class that is neither in the labels nor predicted has no IoU and is in no mean.
    """
    counts = confusion.cpu().double()
    hits = counts.diag()
    scores = {"accuracy": hits.sum() / counts.sum()}
    if labels.task == "segmentation":
        iou = hits / (counts.sum(0) + counts.sum(1) - hits)
        scores["miou"] = iou.nanmean()
        for subset, names in (subsets or {}).items():
            scores[f"miou/{subset}"] = iou[[labels.names.index(name) for name in names]].nanmean()
        scores |= {f"iou/{name}": value for name, value in zip(labels.names, iou, strict=True)}
    return {name: float(value) for name, value in scores.items() if not math.isnan(value)}
