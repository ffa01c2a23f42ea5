"""Scoring a late fusion."""

from typing import Any, cast

from torch import Tensor

from ..core.batches import ScoringBatch
from ..core.resizing import resize_images
from ..networks import LateFusion
from .metrics import BORDER_DISTANCES, Influence
from .scoring import ScoringModule


class InfluenceModule(ScoringModule):
    """Scores a `LateFusion`, and records where each expert's opinion counts."""

    def infer(self, batch: ScoringBatch) -> Tensor:
        size, opinions = batch.labels.shape[-2:], self._fusion.opinions(batch.images)
        labels, experts = self.pipeline.labels, len(self._fusion.experts)
        influence = self.tally("influence", batch.split, Influence, labels, experts)
        influence.update(resize_images(opinions.weights.exp(), size), batch.labels)
        return resize_images(opinions.fused(), size)

    def record(self) -> dict[str, Any]:
        axes = {"experts": list(self._fusion.experts), "border_distances": BORDER_DISTANCES}
        return super().record() | axes

    @property
    def _fusion(self) -> LateFusion:
        return cast(LateFusion, self.pipeline.network)
