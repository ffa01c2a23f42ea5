"""Stage c: the generator learns to make images that the frozen expert gets right.

From A. Mütze, "Visual Recognition Using Deep Neural Networks on Abstract and Decomposed Data"
(2024), equation 4.4.
"""

from typing import Any

from torch import Tensor

from ..core.batches import TrainingData
from ..core.errors import require
from ..networks.pipeline import from_signed
from .cyclegan import CycleGANModule
from .losses import CrossEntropy


class TaskAwareModule(CycleGANModule):
    """CycleGAN on a labelled `target` stream, with the expert's loss in its R→S term.

    Args:
        alpha: Weight of the task loss against the adversarial loss, from 0 to 1. At 0 the loss
            is stage b's.
        task_scale: Multiplies the task loss, above 0.
        class_balance: A class weighs its frequency to the power of minus this, from 0 (plain
            cross entropy) to 1 (every class counts the same).
    """

    def __init__(
        self,
        *,
        alpha: float = 0.8,
        task_scale: float = 1.0,
        class_balance: float = 0.0,
        **cyclegan_settings: Any,
    ) -> None:
        super().__init__(**cyclegan_settings)
        require(0 <= alpha <= 1, f"alpha must be from 0 to 1, but is {alpha}. Try 0.8.")
        require(task_scale > 0, f"task_scale must be above 0, but is {task_scale}.")
        self.alpha, self.task_scale = alpha, task_scale
        self.cross_entropy = CrossEntropy(self.pipeline.labels, class_balance)

    def to_source_loss(self, fake_source: Tensor, target_labels: Tensor) -> Tensor:
        adversarial = super().to_source_loss(fake_source, target_labels)
        task = self.cross_entropy(self.pipeline.network(from_signed(fake_source)), target_labels)
        self.log_losses(adversarial=adversarial, task=task)
        return (1 - self.alpha) * adversarial + self.alpha * self.task_scale * task

    def prepare(self, data: TrainingData) -> None:
        self.cross_entropy.balance_for(data, "target")
