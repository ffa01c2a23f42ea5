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
        self.labels = labels
        empty = torch.zeros(len(labels), len(labels), dtype=torch.int64)
        self.add_state("counts", empty, dist_reduce_fx="sum")

    def update(self, predictions: Tensor, labels: Tensor) -> None:
        self.counts += count_pairs(predictions, labels, self.labels)

    def compute(self) -> Tensor:
        return self.counts


def count_pairs(predictions: Tensor, truth: Tensor, labels: LabelSpace) -> Tensor:
    # Ignored labels fall into one extra bin, which is cheaper than selecting the others.
    classes, bins = len(labels), len(labels) ** 2
    pairs = predictions.int().add(truth, alpha=classes).masked_fill_(truth == labels.ignore, bins)
    return torch.bincount(pairs.flatten(), minlength=bins + 1)[:bins].view(classes, classes)


def class_scores(
    confusion: Tensor, labels: LabelSpace, subsets: Mapping[str, list[str]] | None = None
) -> dict[str, float]:
    """Accuracy and, for segmentation, F1 and IoU as the Cityscapes benchmark defines it.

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
        f1 = 2 * iou / (1 + iou)
        scores["f1"] = f1.nanmean()
        scores |= {f"f1/{name}": value for name, value in zip(labels.names, f1, strict=True)}
    return defined(scores)


def defined(scores: Mapping[str, Tensor]) -> dict[str, float]:
    return {name: float(value) for name, value in scores.items() if not math.isnan(value)}
