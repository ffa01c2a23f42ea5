"""Phase 1 of the two-head model: segmentation with soft auxiliary losses."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ..core.batches import TrainingBatch
from ..core.errors import require
from ..core.labels import IGNORE
from ..core.resizing import resize_images
from .losses import CrossEntropy
from .ranks import global_batch_norm
from .supervised import SupervisedModule


class LadderModule(SupervisedModule):
    """Also trains each coarse output, against the distribution of the labels in each of its cells.

    Args:
        auxiliary_weight: The coarse outputs' share of the loss, from 0 to 1.
    """

    def __init__(self, auxiliary_weight: float = 0.4, **settings: Any) -> None:
        super().__init__(**settings)
        require(0 <= auxiliary_weight <= 1, f"auxiliary_weight is {auxiliary_weight}, not 0 to 1.")
        self.auxiliary_weight = auxiliary_weight

    def training_step(self, batch: TrainingBatch, batch_idx: int) -> Tensor:
        images, labels = batch["labelled"]
        padded, labels = self.padded(images, labels)
        with global_batch_norm():
            outputs = self.pipeline.network.activations(padded).logits
        loss = self.deep_loss(self.cross_entropy, outputs, labels)
        self.log_losses(loss=loss)
        return loss

    def deep_loss(
        self,
        criterion: CrossEntropy,
        outputs: list[Tensor],
        labels: Tensor,
        emphasis: Tensor | float = 1,
    ) -> Tensor:
        """The loss of the last output at the labels' size, and the mean over the coarser ones."""
        *coarser, finest = outputs
        main = criterion(resize_images(finest, labels.shape[-2:]), labels, emphasis)
        if not coarser:
            return main
        auxiliary = torch.stack([criterion.per_cell(logits, labels) for logits in coarser]).mean()
        return (1 - self.auxiliary_weight) * main + self.auxiliary_weight * auxiliary

    def padded(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The network's input, and labels of its size, so that cells and labels line up."""
        padded = self.pipeline.network.normalise(images)
        rows, columns = (padded.shape[axis] - labels.shape[axis] for axis in (-2, -1))
        return padded, F.pad(labels, (0, columns, 0, rows), value=IGNORE)

    def trained_outputs(self, images: Tensor) -> list[Tensor]:
        network = self.pipeline.network
        return network.activations(network.normalise(images)).logits
