"""A network learns from labels: stage a, the baselines, cue experts and the fusion gate."""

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
        weight_decay: AdamW's decay of all weights but biases and norms.
        head_rate: The layers after the encoder learn this many times as fast.
        warmup: The share of the run over which the rate first rises from nearly zero.
        decay_power: The rate falls as the remaining share of the run to this power.
    """

    def __init__(
        self,
        network: Network,
        labels: LabelSpace,
        geometry: Geometry,
        learning_rate: float = 1e-3,
        class_balance: float = 0.5,
        weight_decay: float = 0.0,
        head_rate: float = 1.0,
        warmup: float = 0.0,
        decay_power: float = 0.9,
    ) -> None:
        super().__init__(Pipeline(network, labels, geometry), learning_rate)
        self.cross_entropy = CrossEntropy(labels, class_balance)
        require(
            min(weight_decay, head_rate, decay_power) >= 0,
            "weight_decay, head_rate and decay_power must be 0 or more.",
        )
        require(0 <= warmup < 1, f"warmup is a share of the run, below 1, but is {warmup}.")
        self.weight_decay, self.head_rate = weight_decay, head_rate
        self.warmup, self.decay_power = warmup, decay_power
        self._head = set(network.head_parameters())

    @property
    def learner(self) -> Network:
        """The network that gradients train."""
        return self.pipeline.network

    def training_step(self, batch: TrainingBatch, batch_idx: int) -> Tensor:
        images, labels = batch["labelled"]
        with global_batch_norm():
            (logits,) = self.trained_outputs(images)
        loss = self.cross_entropy(logits, labels)
        self.log_losses(loss=loss)
        return loss

    def trained_outputs(self, images: Tensor) -> list[Tensor]:
        """All the logits that the loss is taken on."""
        return [self.learner(images)]

    def decay(self, progress: float) -> float:
        if progress < self.warmup:
            return max(progress / self.warmup, 1e-6)
        return ((1 - progress) / (1 - self.warmup)) ** self.decay_power

    def treatment(self, parameter: Tensor) -> tuple[float, float]:
        in_head = parameter in self._head
        return self.head_rate if in_head else 1, self.weight_decay if parameter.ndim > 1 else 0

    def check(self, data: TrainingData) -> None:
        smallest = self.pipeline.network.min_batch
        require(
            data.batch_size >= smallest,
            f"This network's batch norm needs {smallest} images, but data.batch_size is "
            f"{data.batch_size}. Raise it.",
        )

    def prepare(self, data: TrainingData) -> None:
        self.pipeline.network.measure(data.images("labelled"))
        self.cross_entropy.balance_for(data, "labelled")
        self.freeze_unused_parameters(data.crop_size())

    def freeze_unused_parameters(self, size: tuple[int, int]) -> None:
        """Some encoders carry layers that they never call, and DDP would wait for those."""
        network = self.eval().learner
        parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        # Not `self.device`, which names the GPU before the weights are on it.
        outputs = self.trained_outputs(network.mean.new_zeros(1, 3, *size))
        total = torch.stack([logits.sum() for logits in outputs]).sum()
        gradients = torch.autograd.grad(total, parameters, allow_unused=True)
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.requires_grad_(gradient is not None)
