"""Stage a and the baselines: a network learns from labels."""

import torch
from torch import Tensor

from ..core.batches import TrainingBatch, TrainingData
from ..core.errors import require
from ..core.geometry import Geometry
from ..core.labels import LabelSpace
from ..networks import Network, Pipeline
from .losses import CrossEntropy
from .ranks import global_batch_norm
from .training import TrainingModule


class SupervisedModule(TrainingModule):
    """Class-weighted cross entropy on the `labelled` stream, with polynomial decay.

    Args:
        network: The segmenter or classifier to train.
        labels: Its classes.
        geometry: The resolution that it works at.
        learning_rate: Adam's rate at the start.
        class_balance: A class weighs its frequency to the power of minus this, from 0 (plain
            cross entropy) to 1 (every class counts the same).
    """

    def __init__(
        self,
        network: Network,
        labels: LabelSpace,
        geometry: Geometry,
        learning_rate: float = 1e-3,
        class_balance: float = 0.5,
    ) -> None:
        super().__init__(Pipeline(network, labels, geometry), learning_rate)
        self.cross_entropy = CrossEntropy(labels, class_balance)

    def training_step(self, batch: TrainingBatch, batch_idx: int) -> Tensor:
        images, labels = batch["labelled"]
        with global_batch_norm():
            logits = self.pipeline.network(images)
        loss = self.cross_entropy(logits, labels)
        self.log_losses(loss=loss)
        return loss

    def decay(self, progress: float) -> float:
        return (1 - progress) ** 0.9

    def check(self, data: TrainingData) -> None:
        smallest = self.pipeline.network.min_batch
        require(
            data.batch_size >= smallest,
            f"This network's batch norm needs {smallest} images, but data.batch_size is "
            f"{data.batch_size}. Raise it.",
        )

    def prepare(self, data: TrainingData) -> None:
        self.cross_entropy.balance_for(data, "labelled")
        self._freeze_unused_parameters(data.crop_size())

    def _freeze_unused_parameters(self, size: tuple[int, int]) -> None:
        """Some encoders carry layers that they never call, and DDP would wait for those."""
        network = self.pipeline.network.eval()
        parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        output = network(torch.zeros(1, 3, *size, device=self.device)).sum()
        gradients = torch.autograd.grad(output, parameters, allow_unused=True)
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.requires_grad_(gradient is not None)
