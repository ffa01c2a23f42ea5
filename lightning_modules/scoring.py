"""Validation and testing, which are the same for every stage."""

from collections.abc import Callable
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor
from torchmetrics import Metric

from ..core.batches import ScoringBatch
from ..core.checkpoint import Checkpoint
from ..core.digests import digest_of
from ..core.errors import require
from ..networks import Pipeline
from ..networks.base import Rebuildable, checkpoint_of, rebuild
from .metrics import ConfusionMatrix, NegativeLogLikelihood, class_scores


class ScoringModule(LightningModule):
    """Scores a pipeline, at the labels' own resolution.

    Args:
        pipeline: What to score.
        subsets: Named groups of classes. Each is also scored by itself, as `miou/<name>`.
    """

    def __init__(self, pipeline: Pipeline, subsets: dict[str, list[str]] | None = None) -> None:
        super().__init__()
        self.pipeline, self.subsets = pipeline, subsets
        self.totals: dict[str, dict[str, Tensor]] = {}
        """What the last pass counted, by kind and split, such as `["confusion"]["target/val"]`."""
        self.scores: dict[str, float] = {}
        self._tallies: dict[str, dict[str, Metric]] = {}

    def forward(self, images: Tensor) -> Tensor:
        return self.pipeline(images)

    def infer(self, batch: ScoringBatch) -> Tensor:
        return self.pipeline.logits(batch.images, batch.labels.shape[-2:])

    def tally(self, kind: str, split: str, metric: Callable[..., Metric], *options: Any) -> Metric:
        """This pass's metric of a kind for a split, made on first use."""
        by_split = self._tallies.setdefault(kind, {})
        if split not in by_split:
            by_split[split] = metric(self.pipeline.labels, *options).to(self.device)
        return by_split[split]

    def validation_step(self, batch: ScoringBatch, batch_idx: int, dataloader_idx: int = 0) -> None:
        # In full precision, so that a score does not depend on how the stage was trained.
        with torch.autocast(self.device.type, enabled=False):
            logits = self.infer(batch)
        _, labels, split = batch
        self.tally("confusion", split, ConfusionMatrix).update(logits.max(1).indices, labels)
        if self.trainer.state.fn != "fit":
            self.tally("nll", split, NegativeLogLikelihood).update(logits, labels)

    def on_validation_epoch_end(self) -> None:
        self.totals = {
            kind: {split: metric.compute() for split, metric in by_split.items()}
            for kind, by_split in self._tallies.items()
        }
        self._tallies = {}
        self.scores = {
            f"{split}/{name}": score
            for split, confusion in self.totals.get("confusion", {}).items()
            for name, score in class_scores(confusion, self.pipeline.labels, self.subsets).items()
        }
        self.log_dict(self.scores, sync_dist=True, reduce_fx="max")

    test_step = validation_step
    on_test_epoch_end = on_validation_epoch_end

    def record(self) -> dict[str, Any]:
        """All that the last pass found, as plain data."""
        totals = {
            kind: {split: total.tolist() for split, total in by_split.items()}
            for kind, by_split in self.totals.items()
        }
        return {"classes": self.pipeline.labels.names, "metrics": self.scores} | totals

    def checkpoint(self) -> Checkpoint:
        """This module's networks, with all that it takes to rebuild them."""
        children = dict(self.named_children())
        return checkpoint_of(
            {k: net for k, net in children.items() if isinstance(net, Rebuildable)}
        )

    def load_weights(self, checkpoint: Checkpoint, origin: str) -> None:
        """Take the weights of a checkpoint that has this module's classes and networks."""
        # Rebuilding fills in the arguments that a network has gained since the file was written.
        written = {name: rebuild(spec).spec() for name, spec in checkpoint.networks.items()}
        require(
            digest_of(written) == digest_of(self.checkpoint().networks),
            f"{origin} has other classes or networks than the config, or another normalisation or "
            "resolution. Use the config that it was trained with.",
        )
        self.load_state_dict(checkpoint.state_dict)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["cuebridge"] = self.checkpoint().header()
