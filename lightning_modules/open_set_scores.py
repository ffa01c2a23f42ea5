"""The metrics and curves of a split that an open-set segmenter was scored on."""

from typing import Any

from torch import Tensor

from ..networks import OpenSetSegmenter
from ..networks.outlier_scores import SCORES
from .metrics import Ranking


class OpenSetScores:
    """`histograms` has one entry per score. `alarms` is the confusion at the threshold."""

    def __init__(self, network: OpenSetSegmenter, histograms: Tensor, alarms: Tensor) -> None:
        self._rankings = dict(zip(SCORES, map(Ranking, histograms), strict=True))
        self._chosen, self._alarms = self._rankings[network.score], alarms
        self._has_both_kinds = self._chosen.inliers > 0 and self._chosen.outliers > 0

    def metrics(self) -> dict[str, float]:
        """Those of the network's own score, and as `<metric>/<score>` those of each."""
        found = {}
        if self._has_both_kinds:
            found = self._chosen.metrics() | {
                f"{metric}/{score}": value
                for score, ranking in self._rankings.items()
                for metric, value in ranking.metrics().items()
            }
        rows = zip(("false_alarms", "detected"), self._alarms.tolist(), strict=True)
        return found | {name: row[1] / sum(row) for name, row in rows if sum(row)}

    def record(self, false_alarms: float | None) -> dict[str, Any]:
        """Each score's precision by recall, and its threshold for this rate of false alarms."""
        found: dict[str, Any] = {}
        if self._has_both_kinds:
            found["precision"] = {name: r.curve() for name, r in self._rankings.items()}
        if false_alarms is not None:
            found["threshold"] = {n: r.threshold(false_alarms) for n, r in self._rankings.items()}
        return found
