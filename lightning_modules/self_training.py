"""Stage d: a student learns from every label, and from a teacher where there is none."""

import copy
from typing import Any

import torch
from torch import Tensor
from torch.optim.swa_utils import get_ema_multi_avg_fn

from ..core.batches import Examples, TrainingBatch, TrainingData
from ..core.errors import require
from ..networks import Network, Pipeline
from .losses import CrossEntropy, class_weights
from .perturbations import either, paste_classes, recolour, warp
from .ranks import global_batch_norm, mean_over_ranks
from .supervised import SupervisedModule


class SelfTrainingModule(SupervisedModule):
    """Trains on the streams `source`, `unlabelled` and, if there is one, `labelled`.

    The teacher is the student's moving average, and is the model that is scored and handed on.

    Args:
        momentum: The share of the teacher that an iteration leaves as it is, below 1.
        alignment: From 0 to 1, how far the teacher's class shares are pulled to the labels' shares.
        recolouring: From 0 to 1, how much the student's unlabelled images change in colour.
        source_weight: Weight of the loss on the source.
        pool_weight: Weight of the loss on the teacher's labels.
    """

    expected_shares: Tensor
    predicted_shares: Tensor

    def __init__(
        self,
        momentum: float = 0.99,
        alignment: float = 1.0,
        recolouring: float = 0.5,
        source_weight: float = 1.0,
        pool_weight: float = 1.0,
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        require(0 <= momentum < 1, f"momentum must be from 0 to below 1, but is {momentum}.")
        for name, share in (("alignment", alignment), ("recolouring", recolouring)):
            require(0 <= share <= 1, f"{name} must be from 0 to 1, but is {share}.")
        require(
            min(source_weight, pool_weight) >= 0, "source_weight and pool_weight must be 0 or more."
        )
        self.momentum, self.alignment, self.recolouring = momentum, alignment, recolouring
        self.loss_weights = {"source": source_weight, "labelled": 1, "unlabelled": pool_weight}

        labels, geometry = self.pipeline.labels, self.pipeline.geometry
        self.student = self.pipeline.network
        self.pipeline = Pipeline(copy.deepcopy(self.student).freeze(), labels, geometry)
        self.source_entropy = CrossEntropy(labels, self.cross_entropy.balance)
        for name in ("expected_shares", "predicted_shares"):
            self.register_buffer(name, torch.ones(len(labels)) / len(labels), persistent=False)

    @property
    def learner(self) -> Network:
        return self.student

    def training_step(self, batch: TrainingBatch, batch_idx: int) -> Tensor:
        lessons: TrainingBatch = {n: batch[n] for n in ("source", "labelled") if n in batch}
        donors = list(lessons.values())
        lessons["unlabelled"] = self.harden(self.pseudo_label(batch["unlabelled"]), donors)
        # In one pass, so that batch norm treats every stream as it will treat the target later.
        with global_batch_norm():
            logits = self.student(torch.cat([images for images, _ in lessons.values()]))
        losses = {}
        for name, part in zip(lessons, logits.chunk(len(lessons)), strict=True):
            criterion = self.source_entropy if name == "source" else self.cross_entropy
            losses[name] = criterion(part, lessons[name].labels)
        loss = torch.stack([self.loss_weights[name] * losses[name] for name in losses]).sum()
        self.log_losses(loss=loss, **losses)
        return loss

    @torch.no_grad()
    def pseudo_label(self, pool: Examples) -> Examples:
        """The teacher's likeliest classes, once those that it neglects have been boosted.

        Left alone, it gives rare classes to common ones, and the student makes that worse.
        """
        probabilities = self.pipeline.network(pool.images).to(pool.images).softmax(1).movedim(1, -1)
        is_counted = pool.labels != self.pipeline.labels.ignore
        totals = mean_over_ranks((probabilities * is_counted[..., None]).flatten(0, -2).sum(0))
        seen = torch.where(totals.sum() > 0, totals / totals.sum(), self.predicted_shares)
        self.predicted_shares.lerp_(seen, 1 - self.momentum)
        boosts = (self.expected_shares / self.predicted_shares.clamp(min=1e-8)) ** self.alignment
        classes = (probabilities * boosts).max(-1).indices
        return Examples(pool.images, classes.masked_fill(~is_counted, self.pipeline.labels.ignore))

    def harden(self, pool: Examples, donors: list[Examples]) -> Examples:
        if self.student.task == "segmentation":
            images, labels = paste_classes(either(donors[0], donors[-1], self.rng), pool, self.rng)
        else:
            images, labels = warp(pool.images, self.rng), pool.labels
        return Examples(recolour(images, self.recolouring, self.rng), labels)

    def optimizer_step(self, *args: Any, **kwargs: Any) -> None:
        steps_before = self.global_step
        super().optimizer_step(*args, **kwargs)
        # A plain mean at first, so that the starting weights do not linger.
        kept = min(self.momentum, steps_before / (steps_before + 1))
        follow = get_ema_multi_avg_fn(kept)
        follow(_averaged(self.pipeline.network), _averaged(self.student), steps_before)

    def prepare(self, data: TrainingData) -> None:
        self.student.measure(data.images("source"))
        self.pipeline.network.load_state_dict(self.student.state_dict())
        self.source_entropy.balance_for(data, "source")
        shares = _shares(data.class_counts("source"))
        if "labelled" in data.streams:
            # A class that the few labels happen to lack is still expected.
            in_target = _shares(data.class_counts("labelled"))
            shares = _shares(torch.where(in_target > 0, in_target, shares))
        self.expected_shares.copy_(shares)
        self.predicted_shares.copy_(shares)
        self.cross_entropy.weights.copy_(class_weights(shares, self.cross_entropy.balance))
        self.freeze_unused_parameters(data.crop_size())

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint["predicted_shares"] = self.predicted_shares

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.predicted_shares.copy_(checkpoint.get("predicted_shares", self.predicted_shares))


def _shares(counts: Tensor) -> Tensor:
    return counts.double() / counts.sum()


def _averaged(network: Network) -> list[Tensor]:
    return [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]
