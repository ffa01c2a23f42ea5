"""Validation and testing, which are the same for every stage."""

from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor

from ..core.batches import ScoringBatch
from ..core.checkpoint import Checkpoint
from ..core.digests import digest_of
from ..core.errors import require
from ..networks import Pipeline
from ..networks.base import Rebuildable, checkpoint_of
from .metrics import ConfusionMatrix, class_scores


class ScoringModule(LightningModule):
    """Scores a pipeline, at the labels' own resolution.

    Args:
        pipeline: What to score.
        subsets: Named groups of classes. Each is also scored by itself, as `miou/<name>`.
    """

    def __init__(self, pipeline: Pipeline, subsets: dict[str, list[str]] | None = None) -> None:
        super().__init__()
        self.pipeline, self.subsets = pipeline, subsets
        self.confusions: dict[str, Tensor] = {}
        self.scores: dict[str, float] = {}
        self._counting: dict[str, ConfusionMatrix] = {}

    def forward(self, images: Tensor) -> Tensor:
        return self.pipeline(images)

    def validation_step(self, batch: ScoringBatch, batch_idx: int, dataloader_idx: int = 0) -> None:
        # In full precision, so that a score does not depend on how the stage was trained.
        with torch.autocast(self.device.type, enabled=False):
            logits = self.pipeline.logits(batch.images, batch.labels.shape[-2:])
        if batch.split not in self._counting:
            self._counting[batch.split] = ConfusionMatrix(self.pipeline.labels).to(self.device)
        self._counting[batch.split].update(logits.max(1).indices, batch.labels)

    def on_validation_epoch_end(self) -> None:
        self.confusions = {split: matrix.compute() for split, matrix in self._counting.items()}
        self._counting = {}
        self.scores = {
            f"{split}/{name}": score
            for split, confusion in self.confusions.items()
            for name, score in class_scores(confusion, self.pipeline.labels, self.subsets).items()
        }
        self.log_dict(self.scores, sync_dist=True, reduce_fx="max")

    test_step = validation_step
    on_test_epoch_end = on_validation_epoch_end

    def checkpoint(self) -> Checkpoint:
        """This module's networks, with all that it takes to rebuild them."""
        children = dict(self.named_children())
        return checkpoint_of(
            {k: net for k, net in children.items() if isinstance(net, Rebuildable)}
        )

    def load_weights(self, checkpoint: Checkpoint, origin: str) -> None:
        """Take the weights of a checkpoint that has this module's classes and networks."""
        require(
            digest_of(checkpoint.networks) == digest_of(self.checkpoint().networks),
            f"{origin} has other classes or networks than the config, or another normalisation or "
            "resolution. Use the config that it was trained with.",
        )
        self.load_state_dict(checkpoint.state_dict)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["cuebridge"] = self.checkpoint().header()
