"""Stage c without a CycleGAN: a retoucher learns to tell the frozen expert what its reader sees."""

from typing import cast

from torch import Tensor

from ..core.batches import TrainingBatch
from ..core.geometry import Geometry
from ..core.labels import LabelSpace
from ..networks import Network, Pipeline, Retoucher
from ..networks.pipeline import from_signed, to_signed
from .losses import CrossEntropy, class_weights
from .ranks import global_batch_norm, mean_over_ranks
from .training import TrainingModule


class RetouchModule(TrainingModule):
    """Trains a `Retoucher`'s brush on the stream `unlabelled`, with a rate that falls linearly.

    Args:
        network: The expert, which stays frozen.
        reader: A segmenter that knows the target, which stays frozen too. Its answers are the goal.
        labels: The classes of both.
        geometry: The resolution that they work at.
        learning_rate: Adam's rate at the start.
        class_balance: A class weighs its frequency in the batch to the power of minus this.
    """

    def __init__(
        self,
        network: Network,
        reader: Network,
        labels: LabelSpace,
        geometry: Geometry,
        learning_rate: float = 1e-2,
        class_balance: float = 0.5,
    ) -> None:
        pipeline = Pipeline(network.freeze(), labels, geometry, Retoucher(reader))
        super().__init__(pipeline, learning_rate)
        self.cross_entropy = CrossEntropy(labels, class_balance)

    def training_step(self, batch: TrainingBatch, batch_idx: int) -> Tensor:
        images, blank = batch["unlabelled"]
        with global_batch_norm():
            retouched = cast(Retoucher, self.pipeline.generator).retouch(to_signed(images))
        labels, criterion = self.pipeline.labels, self.cross_entropy
        goal = retouched.logits.max(1).indices.masked_fill(blank == labels.ignore, labels.ignore)
        counts = goal.flatten().bincount(minlength=len(labels))[: len(labels)]
        criterion.weights.copy_(class_weights(mean_over_ranks(counts.float()), criterion.balance))
        loss = criterion(self.pipeline.network(from_signed(retouched.images)), goal)
        self.log_losses(loss=loss)
        return loss

    def decay(self, progress: float) -> float:
        return 1 - progress
