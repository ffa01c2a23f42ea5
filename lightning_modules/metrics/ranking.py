"""How well a score ranks outliers above inliers, pooled over any number of pixels.

A score's bits become an integer key of the same order. Its bin is that key without its lowest
bits, of which as few are dropped as lets all scores so far fit. So no range has to be guessed, a
narrow spread is kept exactly, and the result does not depend on the order of the pixels.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torchmetrics import Metric

from ...core.errors import require
from ...core.labels import IGNORE, OUTLIER

_BINS = 2**18
_NEGLIGIBLE = (127 - 24) << 23
"""The bits of 2^-24. Smaller magnitudes share a key, or they would take up most bins."""
_NO_SPAN = 2**31 - 1, -(2**31)


class ScoreHistograms(Metric):
    """Counts inliers and outliers by each of several scores. Any class is an inlier."""

    full_state_update = False
    counts: Tensor
    """For each score a ring of bins for inliers, one for outliers, and a last bin for void."""
    spans: Tensor
    """Each score's lowest and highest key."""

    def __init__(self, scores: int = 1) -> None:
        super().__init__()
        self.scores = scores
        self.add_state("counts", torch.zeros(scores, 2 * _BINS + 1, dtype=torch.int64))
        self.add_state("spans", torch.tensor([_NO_SPAN] * scores))

    def update(self, scores: Sequence[Tensor], labels: Tensor) -> None:
        ring, void = (labels == OUTLIER).int().mul_(_BINS).flatten(), (labels == IGNORE).flatten()
        if void.all():
            return
        counted = int(void.byte().argmin())
        for counts, span, score in zip(self.counts, self.spans, scores, strict=True):
            keys = _keys_of(score)
            keys.masked_fill_(void, int(keys[counted]))
            before, (low, high) = span.tolist(), torch.stack(keys.aminmax()).tolist()
            after = [min(low, before[0]), max(high, before[1])]
            if _dropped_bits(after) != _dropped_bits(before):
                counts.copy_(_rebinned(counts, before, after))
            span.copy_(torch.tensor(after))
            bins = (
                keys.bitwise_right_shift_(_dropped_bits(after)).bitwise_and_(_BINS - 1).add_(ring)
            )
            index = bins.masked_fill_(void, 2 * _BINS).long()
            counts.scatter_add_(0, index, counts.new_ones(1).expand_as(index))

    def compute(self) -> Tensor:
        """`[score, (highest key, inliers, outliers), bin]`, from the lowest bin up."""
        # After synchronising, the states have a further first axis, of ranks.
        counts = self.counts.view(-1, self.scores, 2 * _BINS + 1).unbind(1)
        spans = self.spans.view(-1, self.scores, 2).transpose(0, 1).tolist()
        return torch.stack(list(map(_merged, counts, spans, strict=True)))


class Ranking:
    """What follows from one score's histogram, as Fishyscapes defines it."""

    def __init__(self, histogram: Tensor) -> None:
        occupied = histogram[:, histogram[1:].any(0)].flip(1).cpu()
        self._keys, counts = occupied[0], occupied[1:]
        flagged = torch.cat([counts.new_zeros(2, 1), counts], dim=1).cumsum(1)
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
        return _highest_score_with(int(self._keys[too_many - 1]))

    def _recall_and_precision(self) -> tuple[Tensor, Tensor]:
        require(
            self.inliers > 0 and self.outliers > 0,
            f"AP needs both kinds of pixel, but there are {self.inliers} inliers and "
            f"{self.outliers} outliers. Check the masks and their format.",
        )
        return self._true / self.outliers, self._true / (self._true + self._false).clamp(min=1)


def _keys_of(scores: Tensor) -> Tensor:
    bits = (scores.float() + 0.0).flatten().view(torch.int32)  # the sum turns -0 into 0
    return (bits & 0x7FFFFFFF).sub_(_NEGLIGIBLE).clamp_(min=0).bitwise_xor_(bits >> 31)


def _highest_score_with(key: int) -> float:
    bits = torch.tensor(max(key, ~key) + _NEGLIGIBLE, dtype=torch.int32)
    return 0 if key == -1 else float(bits.view(torch.float32)) * (-1 if key < 0 else 1)


def _dropped_bits(span: Sequence[int]) -> int:
    return next(bits for bits in range(32) if (span[1] >> bits) - (span[0] >> bits) < _BINS)


def _bins_from(span: Sequence[int], device: torch.device) -> Tensor:
    return (span[0] >> _dropped_bits(span)) + torch.arange(_BINS, device=device)


def _rebinned(counts: Tensor, span: Sequence[int], wider: Sequence[int]) -> Tensor:
    bins, coarser = _bins_from(span, counts.device), torch.zeros_like(counts)
    merged = bins >> (_dropped_bits(wider) - _dropped_bits(span))
    _rings(coarser).index_add_(1, merged % _BINS, _rings(counts)[:, bins % _BINS])
    return coarser


def _merged(by_rank: Tensor, spans: list[list[int]]) -> Tensor:
    whole = min(low for low, _ in spans), max(high for _, high in spans)
    counts = torch.stack(
        [_rebinned(own, span, whole) for own, span in zip(by_rank, spans, strict=True)]
    ).sum(0)
    bins = _bins_from(whole, counts.device)
    highest = (((bins + 1) << _dropped_bits(whole)) - 1).clamp(max=whole[1])
    return torch.cat([highest[None], _rings(counts)[:, bins % _BINS]])


def _rings(counts: Tensor) -> Tensor:
    return counts[:-1].view(2, _BINS)
