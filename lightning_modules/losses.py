"""The terms of the stages' losses."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..core.batches import TrainingData
from ..core.errors import require
from ..core.labels import LabelSpace
from .ranks import mean_over_ranks

_CELL, _REACH = 8, 7
"""A pixel's surroundings are this many cells of this many pixels across."""


def least_squares(scores: Tensor, goal: float) -> Tensor:
    """How far a discriminator's scores are from 1 (real) or 0 (generated)."""
    return (scores.float() - goal).square().mean()


def discriminator_loss(on_real: Tensor, on_fake: Tensor) -> Tensor:
    """Halved, as in CycleGAN, so that the discriminator learns more slowly than the generator."""
    return (least_squares(on_real, 1) + least_squares(on_fake, 0)) / 2


def class_weights(counts: Tensor, balance: float) -> Tensor:
    """Each class's frequency to the power of `-balance`. A class that never occurs gets 1."""
    shares = counts.double() / counts.sum().clamp(min=1)
    return torch.where(counts > 0, shares**-balance, 1).float()


class CrossEntropy(nn.Module):
    """The weighted mean over the global batch's labelled pixels or images, and 0 if it has none."""

    weights: Tensor

    def __init__(self, labels: LabelSpace, balance: float = 0) -> None:
        super().__init__()
        require(0 <= balance <= 1, f"class_balance must be from 0 to 1, but is {balance}.")
        self.ignore, self.balance = labels.ignore, balance
        self.register_buffer("weights", torch.ones(len(labels)), persistent=False)

    def balance_for(self, data: TrainingData, stream: str) -> None:
        """Weigh the classes by the labels that `stream` trains on, and by no others."""
        if self.balance:
            self.weights.copy_(class_weights(data.class_counts(stream), self.balance))

    def forward(self, logits: Tensor, labels: Tensor, emphasis: Tensor | float = 1) -> Tensor:
        """`emphasis` weighs each pixel, on top of its class."""
        labels, is_counted = labels.long(), labels != self.ignore
        weights = self.weights[labels * is_counted] * is_counted * emphasis
        losses = F.cross_entropy(
            logits.to(self.weights), labels, ignore_index=self.ignore, reduction="none"
        )
        return _over_global_weight((losses * weights).sum(), weights.sum())

    def per_cell(self, logits: Tensor, labels: Tensor) -> Tensor:
        """The same for coarse logits, against the distribution of the labels in each cell.

        Cells in which most pixels are ignored are left out.
        """
        histogram = _cell_histogram(labels, logits.shape, self.ignore).to(self.weights)
        labelled, ignored = histogram[:, :-1], histogram[:, -1:]
        pixels = labelled.sum(1, keepdim=True)
        goal = labelled / pixels.clamp(min=1) * (pixels >= ignored) * self.weights[:, None, None]
        total = -(goal * logits.to(self.weights).log_softmax(1)).sum()
        return _over_global_weight(total, goal.sum())


def _over_global_weight(total: Tensor, weight: Tensor) -> Tensor:
    weight = mean_over_ranks(weight)
    return total / torch.where(weight > 0, weight, 1)


def _cell_histogram(labels: Tensor, shape: Sequence[int], ignore: int) -> Tensor:
    """Each cell's label counts, in the logits' `shape` with a last channel for the ignored."""
    (count, classes, rows, columns), (height, width) = shape, labels.shape[1:]
    down, across = (
        (2 * torch.arange(side, device=labels.device) + 1) * cells // (2 * side)
        for side, cells in ((height, rows), (width, columns))
    )
    bins = labels.long().masked_fill(labels == ignore, classes) * (rows * columns)
    bins = (bins + down[:, None] * columns + across).flatten(1)
    histogram = bins.new_zeros(count, (classes + 1) * rows * columns)
    return histogram.scatter_add_(1, bins, torch.ones_like(bins)).view(count, -1, rows, columns)


def smallness(mask: Tensor, most: float) -> Tensor:
    """A weight for each pixel of `(N, H, W)` masks: 1 outside, and inside one over the share of
    its surroundings that the mask covers, up to `most`. So a small object counts like a larger."""
    cells = F.avg_pool2d(mask[:, None].float(), _CELL, ceil_mode=True)
    share = F.avg_pool2d(cells, _REACH, 1, _REACH // 2, count_include_pad=False)
    share = F.interpolate(share, mask.shape[1:], mode="nearest-exact")[:, 0]
    return torch.where(mask, 1 / share.clamp(min=1 / most), 1)
