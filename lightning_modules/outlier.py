"""Phase 2 of the two-head model: the outlier head."""

from typing import Any

from torch import Tensor

from ..core.batches import TrainingBatch, TrainingData
from ..core.errors import require
from ..core.labels import IGNORE, INLIER, OUTLIER, OUTLIER_LABELS, outlier_labels
from ..networks import OpenSetSegmenter, Pipeline, Translator
from .ladder import LadderModule
from .losses import CrossEntropy, smallness
from .ranks import global_batch_norm


class OutlierModule(LadderModule):
    """Trains an `OpenSetSegmenter` on inlier frames with outliers pasted in.

    Args:
        outlier_weight: That of the outlier loss beside the class loss, in joint training.
        small_weight: A pixel of a tiny outlier counts up to this many times as much as another.
        generator: Translates the images first, as it does for a translated expert. It stays frozen.
    """

    def __init__(
        self,
        outlier_weight: float = 0.2,
        small_weight: float = 20.0,
        generator: Translator | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        require(outlier_weight > 0, f"outlier_weight must be above 0, but is {outlier_weight}.")
        require(small_weight >= 1, f"small_weight must be 1 or more, but is {small_weight}.")
        translator = generator and generator.freeze()
        self.pipeline = Pipeline(
            self._network, settings["labels"], settings["geometry"], translator
        )
        self.outlier_weight, self.small_weight = outlier_weight, small_weight
        self.outlier_entropy = CrossEntropy(OUTLIER_LABELS)

    def training_step(self, batch: TrainingBatch, batch_idx: int) -> Tensor:
        images, labels = batch["pasted"]
        padded, labels = self.padded(self.pipeline.translate(images), labels)
        with global_batch_norm():
            heads = self._network.two_heads(padded)
        emphasis = smallness(labels == OUTLIER, self.small_weight)
        outlier_loss = self.deep_loss(
            self.outlier_entropy, heads.outlier, outlier_labels(labels), emphasis
        )
        if not self._network.joint:
            self.log_losses(loss=outlier_loss)
            return outlier_loss

        classes = labels.masked_fill(labels >= INLIER, IGNORE)
        class_loss = self.deep_loss(self.cross_entropy, heads.classes, classes)
        loss = class_loss + self.outlier_weight * outlier_loss
        self.log_losses(loss=loss, class_loss=class_loss, outlier_loss=outlier_loss)
        return loss

    def trained_outputs(self, images: Tensor) -> list[Tensor]:
        heads = self._network.two_heads(self._network.normalise(images))
        return [*heads.classes, *heads.outlier]

    def check(self, data: TrainingData) -> None:
        super().check(data)
        require(
            not self._network.joint or "labelled" in data.streams,
            "Joint training needs labelled target images. Add some, or set joint to false.",
        )

    def prepare(self, data: TrainingData) -> None:
        if self._network.joint:
            self.cross_entropy.balance_for(data, "labelled")
        self.freeze_unused_parameters(data.crop_size())

    @property
    def _network(self) -> OpenSetSegmenter:
        return self.pipeline.open_set()
