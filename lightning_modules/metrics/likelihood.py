"""The negative log-likelihood of a split."""

import torch.nn.functional as F
from torch import Tensor

from ...core.labels import LabelSpace
from .sums import BinnedSums

_WORST = 1e4
"""The loss of logits that are not finite, which an integer sum could not carry."""


class NegativeLogLikelihood(BinnedSums):
    """Its sum over the pixels or images of each true class, in nats."""

    def __init__(self, labels: LabelSpace) -> None:
        super().__init__(len(labels))
        self.ignore = labels.ignore

    def update(self, logits: Tensor, labels: Tensor) -> None:
        losses = F.cross_entropy(logits, labels.long(), ignore_index=self.ignore, reduction="none")
        self.add(labels, losses.nan_to_num(_WORST, _WORST), labels != self.ignore)
