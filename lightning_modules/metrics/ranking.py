"""How well a score ranks outliers above inliers, pooled over any number of pixels."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torchmetrics import Metric

from ...core.errors import require
from ...core.labels import IGNORE, OUTLIER

# A bin is a float32 cut to 12 bits of mantissa, so it is 0.02% wide at any scale and no range has
# to be guessed. Magnitudes below 2^-24, and those above 2^24, share a bin.
_DROPPED_BITS = 23 - 12
_FIRST = (127 - 24) << 12
_PER_SIGN = 48 << 12
_BINS = 2 * _PER_SIGN


class ScoreHistograms(Metric):
    """Counts `[score, inlier or outlier, bin]`. Every label but outlier and void is an inlier."""

    full_state_update = False
    counts: Tensor

    def __init__(self, scores: int = 1) -> None:
        super().__init__()
        empty = torch.zeros(scores, 2 * _BINS + 1, dtype=torch.int64)
        self.add_state("counts", empty, dist_reduce_fx="sum")

    def update(self, scores: Sequence[Tensor], labels: Tensor) -> None:
        offsets = (labels == OUTLIER).int().mul_(_BINS).add_(_PER_SIGN).flatten()
        void = (labels == IGNORE).flatten()
        for counts, score in zip(self.counts, scores, strict=True):
            bits = (score.float() + 0.0).flatten().view(torch.int32)  # the sum turns -0 into 0
            bins = (bits & 0x7FFFFFFF).bitwise_right_shift_(_DROPPED_BITS).sub_(_FIRST)
            bins.clamp_(0, _PER_SIGN - 1).bitwise_xor_(bits >> 31).add_(offsets)
            index = bins.masked_fill_(void, 2 * _BINS).long()
            counts.scatter_add_(0, index, counts.new_ones(1).expand_as(index))

    def compute(self) -> Tensor:
        return self.counts[:, :-1].unflatten(1, (2, _BINS))


class Ranking:
    """What follows from one score's `[inlier or outlier, bin]` histogram, as Fishyscapes has it."""

    def __init__(self, histogram: Tensor) -> None:
        counts = histogram.cpu()
        self._bins = counts.sum(0).nonzero()[:, 0].flip(0)
        flagged = torch.cat([counts.new_zeros(2, 1), counts[:, self._bins]], dim=1).cumsum(1)
        self._false, self._true = flagged.double()
        """The pixels of each kind that are flagged as the threshold falls past each bin."""
        self.inliers, self.outliers = flagged[:, -1].tolist()

    def metrics(self) -> dict[str, float]:
        """Step-wise AP, the FPR at the first threshold that finds 95%, and AUROC."""
        recall, precision = self._recall_and_precision()
        false_rate = self._false / self.inliers
        return {
            "ap": float(recall.diff() @ precision[1:]),
            "fpr95": float(false_rate[torch.searchsorted(recall, 0.95)]),
            "auroc": float(torch.trapezoid(recall, false_rate)),
        }

    def curve(self, points: int = 200) -> list[float]:
        """The precision at which recall first reaches `1 / points`, `2 / points` and so on."""
        recall, precision = self._recall_and_precision()
        steps = torch.arange(1, points + 1, dtype=torch.float64) / points
        return precision[torch.searchsorted(recall, steps)].tolist()

    def threshold(self, false_alarms: float) -> float:
        """The lowest that at most this share of the inliers score above."""
        require(
            self.inliers > 0, "There is no inlier pixel to set a threshold on. Check the masks."
        )
        too_many = torch.searchsorted(self._false, false_alarms * self.inliers, right=True)
        step = int(self._bins[too_many - 1]) + 1 - _PER_SIGN
        magnitude = torch.tensor((abs(step) + _FIRST) << _DROPPED_BITS, dtype=torch.int32)
        return float(magnitude.view(torch.float32)) * (-1 if step < 0 else 1)

    def _recall_and_precision(self) -> tuple[Tensor, Tensor]:
        require(
            self.inliers > 0 and self.outliers > 0,
            f"AP needs both kinds of pixel, but there are {self.inliers} inliers and "
            f"{self.outliers} outliers. Check the masks and their format.",
        )
        return self._true / self.outliers, self._true / (self._true + self._false).clamp(min=1)
