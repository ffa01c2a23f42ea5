"""Validation and testing, which are the same for every stage."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor
from torchmetrics import Metric

from ..core.batches import ScoringBatch
from ..core.checkpoint import Checkpoint
from ..core.digests import digest_of
from ..core.errors import require
from ..core.labels import OUTLIER_LABELS, outlier_labels
from ..networks import OpenSetSegmenter, Pipeline
from ..networks.base import Rebuildable, checkpoint_of, rebuild
from ..networks.outlier_scores import SCORES
from .metrics import (
    ConfusionMatrix,
    ImageCounts,
    NegativeLogLikelihood,
    ScoreHistograms,
    class_scores,
    panoptic_scores,
)
from .open_set_scores import OpenSetScores


class ScoringModule(LightningModule):
    """Scores a pipeline, at the labels' own resolution.

    Args:
        pipeline: What to score.
        subsets: Named groups of classes. Each is also scored by itself, as `miou/<name>`.
        false_alarms: With an outlier head, also record the thresholds that give this rate.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        subsets: dict[str, list[str]] | None = None,
        false_alarms: float | None = None,
    ) -> None:
        super().__init__()
        self.pipeline, self.subsets, self.false_alarms = pipeline, subsets, false_alarms
        self.totals: dict[str, dict[str, Tensor]] = {}
        """What the last pass counted, by kind and split, such as `["confusion"]["target/val"]`."""
        self.scores: dict[str, float] = {}
        self._open_set: dict[str, OpenSetScores] = {}
        self._tallies: dict[str, dict[str, Metric]] = {}

    def forward(self, images: Tensor) -> Tensor:
        return self.pipeline(images)

    def infer(self, batch: ScoringBatch) -> Tensor:
        """The class logits. Whatever else there is to count on the way is counted here."""
        images, labels, split = batch.images, batch.labels, batch.split
        if not isinstance(self.pipeline.network, OpenSetSegmenter):
            return self.pipeline.logits(images, labels.shape[-2:])
        evidence = self.pipeline.evidence(images, labels.shape[-2:])
        histograms = self.tally("histograms", split, ScoreHistograms, len(SCORES))
        histograms.update([evidence.score(name) for name in SCORES], labels)
        alarms = self.tally("alarms", split, ConfusionMatrix, OUTLIER_LABELS)
        alarms.update(self.pipeline.network.excess(evidence) > 0, outlier_labels(labels))
        return evidence.classes

    def tally(self, kind: str, split: str, metric: Callable[..., Metric], *options: Any) -> Metric:
        """This pass's metric of a kind for a split, made on first use."""
        by_split = self._tallies.setdefault(kind, {})
        if split not in by_split:
            by_split[split] = metric(*options).to(self.device)
        return by_split[split]

    def validation_step(self, batch: ScoringBatch, batch_idx: int, dataloader_idx: int = 0) -> None:
        # In full precision, so that a score does not depend on how the stage was trained.
        with torch.autocast(self.device.type, enabled=False):
            logits = self.infer(batch)
        labels, split = batch.labels, batch.split
        if not batch.has_classes:
            return
        space, predictions = self.pipeline.labels, logits.max(1).indices
        self.tally("confusion", split, ConfusionMatrix, space).update(predictions, labels)
        if self.trainer.state.fn != "fit":
            self.tally("nll", split, NegativeLogLikelihood, space).update(logits, labels)
            by_image = self.tally("images", split, ImageCounts, space, batch.split_size)
            by_image.update(predictions, labels, batch.position)

    def on_validation_epoch_end(self) -> None:
        self.totals = {
            kind: {split: metric.compute() for split, metric in by_split.items()}
            for kind, by_split in self._tallies.items()
        }
        self._tallies = {}
        self._open_set = {
            split: OpenSetScores(self.pipeline.open_set(), counts, self.totals["alarms"][split])
            for split, counts in self.totals.pop("histograms", {}).items()
        }
        self.scores = {
            f"{split}/{name}": score
            for split, scores in self._scores_by_split()
            for name, score in scores.items()
        }
        # Outside training, Lightning's log is only a printed table, which needs no single classes.
        logged = self.scores if self.trainer.state.fn == "fit" else self._overall_scores()
        self.log_dict(logged, sync_dist=True, reduce_fx="max")

    test_step = validation_step
    on_test_epoch_end = on_validation_epoch_end

    def headline(self, split: str) -> float:
        """The last pass's mIoU or accuracy, or its AP where the split has no classes."""
        main = f"{split}/{self.pipeline.labels.headline_metric}"
        return self.scores[main if main in self.scores else f"{split}/ap"]

    def record(self) -> dict[str, Any]:
        """All that the last pass found, as plain data."""
        totals: dict[str, Any] = {
            kind: {split: total.tolist() for split, total in by_split.items()}
            for kind, by_split in self.totals.items()
        }
        if self._open_set:
            outliers = {name: s.record(self.false_alarms) for name, s in self._open_set.items()}
            totals["outliers"] = outliers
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
        rebuilt = {name: rebuild(spec) for name, spec in checkpoint.networks.items()}
        ours, theirs = self.pipeline.network, rebuilt.get("pipeline", self.pipeline).network
        if isinstance(ours, OpenSetSegmenter) and isinstance(theirs, OpenSetSegmenter):
            ours.calibrate(theirs.score, theirs.threshold)  # which came after the training
        if "pipeline" in rebuilt:  # a finished one has the target's, and the dataset's applies here
            rebuilt["pipeline"].init_args["geometry"] = self.pipeline.geometry
        written = {name: network.spec() for name, network in rebuilt.items()}
        require(
            digest_of(written) == digest_of(self.checkpoint().networks),
            f"{origin} has other classes or networks than the config, or another normalisation. "
            "Use the config that it was trained with.",
        )
        self.load_state_dict(checkpoint.state_dict)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["cuebridge"] = self.checkpoint().header()

    def _overall_scores(self) -> dict[str, float]:
        by_class = ("/iou/", "/f1/", "/pq/")
        return {key: s for key, s in self.scores.items() if not any(k in key for k in by_class)}

    def _scores_by_split(self) -> Iterator[tuple[str, dict[str, float]]]:
        labels = self.pipeline.labels
        for split, confusion in self.totals.get("confusion", {}).items():
            yield split, class_scores(confusion, labels, self.subsets)
        if labels.task == "segmentation":
            for split, counts in self.totals.get("images", {}).items():
                yield split, panoptic_scores(counts, labels)
        for split, open_set in self._open_set.items():
            yield split, open_set.metrics()
