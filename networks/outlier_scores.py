"""How unlike the known classes a pixel is. Every score is higher for an outlier.

Those that are probabilities or entropies are given by logarithms. That keeps their order, and
tells pixels apart where float32 would round them all to 0 or 1.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor

ScoreName = Literal["head", "combined", "max_softmax", "max_logit", "entropy", "energy"]


class Evidence:
    """`(N, classes + 1, H, W)`: the class logits, and then the head's log-odds of an outlier."""

    def __init__(self, logits: Tensor) -> None:
        self.classes, self.head = logits[:, :-1], logits[:, -1]

    def score(self, name: ScoreName) -> Tensor:
        return SCORES[name](self)

    @cached_property
    def top(self) -> torch.return_types.max:
        return self.classes.max(1)

    @cached_property
    def margins(self) -> Tensor:
        """Each logit less the largest."""
        return self.classes - self.top.values[:, None]

    @cached_property
    def rival_odds(self) -> Tensor:
        """(1 - p) / p for the likeliest class, which stays exact where p rounds to 1."""
        rivals = self.margins.exp().scatter_(1, self.top.indices[:, None], 0)
        return rivals.sum(1).clamp(min=torch.finfo(rivals.dtype).tiny)


def _entropy(evidence: Evidence) -> Tensor:
    margins, odds = evidence.margins, evidence.rival_odds
    return (odds.log1p() - (margins.exp() * margins).sum(1) / (1 + odds)).log()


def _energy(evidence: Evidence) -> Tensor:
    return -evidence.top.values - evidence.rival_odds.log1p()


SCORES: dict[ScoreName, Callable[[Evidence], Tensor]] = {
    "head": lambda evidence: evidence.head,
    # The ratio of P(outlier) to the classes' unnormalised density, after Grcić et al.
    "combined": lambda evidence: F.logsigmoid(evidence.head) + _energy(evidence),
    "max_softmax": lambda evidence: evidence.rival_odds.log(),
    "max_logit": lambda evidence: -evidence.top.values,
    "entropy": _entropy,
    "energy": _energy,
}
