"""The terms of the stages' losses."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..core.batches import TrainingData
from ..core.errors import require
from ..core.labels import LabelSpace
from .ranks import mean_over_ranks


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

    def forward(self, logits: Tensor, labels: Tensor) -> Tensor:
        labels, counts = labels.long(), labels != self.ignore
        total = F.cross_entropy(
            logits.to(self.weights), labels, self.weights, ignore_index=self.ignore, reduction="sum"
        )
        weight = mean_over_ranks((self.weights[labels * counts] * counts).sum())
        return total / torch.where(weight > 0, weight, 1)
