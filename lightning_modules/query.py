"""Active query: how unsure a pipeline is of each image in the pool."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..core.batches import PoolBatch
from ..core.errors import require
from ..networks import Pipeline
from .ranks import gather_objects
from .scoring import ScoringModule
from .strategies import Strategy


class Ratings(NamedTuple):
    """All that is kept of the pool's predictions, with a row per image."""

    uncertainty: Tensor
    """`(N, classes)`: each predicted class's part of the image's mean uncertainty."""
    shares: Tensor
    """`(N, classes)`: each predicted class's part of the image."""
    features: Tensor
    """`(N, D)`: the strategy's description."""

    def scores(self, *, balanced: bool) -> Tensor:
        """The mean uncertainty. If balanced, a pixel weighs one over its class's share of the
        pool's predictions, so that every predicted class weighs the same in all."""
        if not balanced:
            return self.uncertainty.sum(1)
        shares = self.shares.mean(0)
        return (self.uncertainty / shares)[:, shares > 0].mean(1)


class QueryModule(ScoringModule):
    """Reduces each image to its rating as it passes, so memory does not grow with the pixels.

    Args:
        pipeline: The model that is asked.
        strategy: Says how uncertain a prediction is.
    """

    def __init__(self, pipeline: Pipeline, strategy: Strategy) -> None:
        super().__init__(pipeline)
        self.strategy = strategy
        self._rows: dict[int, list[Tensor]] = {}

    def predict_step(self, batch: PoolBatch, batch_idx: int) -> None:
        images, is_counted, position = batch
        logits = self.pipeline.logits(images, images.shape[-2:])
        probabilities = logits.reshape(1, logits.shape[1], *logits.shape[2:] or (1, 1)).softmax(1)
        predicted = probabilities.max(1).indices
        uncertainty = self.strategy.uncertainty(probabilities)
        require(
            uncertainty.shape == predicted.shape and bool(uncertainty.isfinite().all()),
            f"{type(self.strategy).__name__}.uncertainty must give finite numbers of the shape "
            f"{list(predicted.shape)}, and gave {list(uncertainty.shape)}.",
        )
        # On the CPU, where sums have a fixed order and so equal images tie.
        is_counted = is_counted.cpu().view(predicted.shape[1:])
        classes, weights = predicted[0].cpu()[is_counted], uncertainty[0].cpu()[is_counted].double()
        sums = (classes.bincount(w, logits.shape[1]).double() for w in (weights, None))
        features = self.strategy.describe(images, probabilities).flatten().cpu()
        self._rows[position] = [*(total / len(classes) for total in sums), features]

    def gather(self) -> Ratings:
        """The ratings of all ranks, in the pool's order. Every rank must call this."""
        own = [torch.stack(column) for column in zip(*self._rows.values(), strict=True)]
        positions, shards = zip(*gather_objects((list(self._rows), own)), strict=True)
        rows = {position: row for row, position in enumerate(p for ps in positions for p in ps)}
        order = [rows[position] for position in sorted(rows)]
        return Ratings(*(torch.cat(column)[order] for column in zip(*shards, strict=True)))
