"""Training HED."""

from typing import cast

import torch
from torch import Tensor

from ..core.batches import TrainingBatch
from ..networks import EdgeDetector
from .ranks import global_batch_norm
from .supervised import SupervisedModule


class EdgeModule(SupervisedModule):
    """Deep supervision: each side output of an `EdgeDetector`, and their fusion, has the loss."""

    def training_step(self, batch: TrainingBatch, batch_idx: int) -> Tensor:
        images, labels = batch["labelled"]
        with global_batch_norm():
            outputs = cast(EdgeDetector, self.pipeline.network).outputs(images)
        losses = torch.stack([self.cross_entropy(logits, labels) for logits in outputs])
        self.log_losses(loss=losses.sum(), fused_loss=losses[-1])
        return losses.sum()
