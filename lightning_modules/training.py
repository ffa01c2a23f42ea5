"""What every trained stage shares: Adam on a schedule, and randomness that survives a resume."""

from abc import ABC, abstractmethod
from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..core.batches import TrainingData
from ..core.errors import require
from ..networks import Pipeline
from .ranks import mean_over_ranks
from .scoring import ScoringModule


class TrainingModule(ScoringModule, ABC):
    """The base of the stages' modules.

    An iteration is one batch and one optimiser step. Its learning rate and its random numbers are
    functions of its index alone, so a resumed run has nothing of them to restore.
    """

    betas = (0.9, 0.999)

    def __init__(self, pipeline: Pipeline, learning_rate: float) -> None:
        super().__init__(pipeline)
        require(learning_rate > 0, f"learning_rate must be above 0, but is {learning_rate}.")
        self.learning_rate = learning_rate
        self._is_logged = True
        self._seed = torch.initial_seed()
        self.rng = np.random.default_rng(self._seed)
        """This iteration's random numbers, the same on every rank."""

    @abstractmethod
    def decay(self, progress: float) -> float:
        """The share of the learning rate that is left at `progress`, which runs from 0 to 1."""

    def check(self, data: TrainingData) -> None:
        """Refuse data that this module cannot train on."""

    def prepare(self, data: TrainingData) -> None:
        """Take from the data what training needs to know of it."""

    def setup(self, stage: str) -> None:
        if stage == "fit":
            data = self.trainer.datamodule  # type: ignore[attr-defined]
            self.check(data)
            self.prepare(data)
            self.train()  # networks come out of checkpoints in evaluation mode

    def treatment(self, parameter: Tensor) -> tuple[float, float]:
        """A parameter's learning rate, as a multiple of `learning_rate`, and its weight decay."""
        return 1, 0

    def configure_optimizers(self) -> torch.optim.Optimizer:
        alike = defaultdict(list)
        for parameter in self.parameters():
            if parameter.requires_grad:
                alike[self.treatment(parameter)].append(parameter)
        groups = [{"params": group, "weight_decay": decay} for (_, decay), group in alike.items()]
        self._rate_factors = [factor for factor, _ in alike]
        # Lightning cannot clip the gradients of a fused optimiser under mixed precision.
        fused = not self.trainer.gradient_clip_val
        return torch.optim.AdamW(groups, self.learning_rate, self.betas, fused=fused)

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> None:
        rate = self.learning_rate * self.decay(self.global_step / self.trainer.max_steps)
        groups = self.trainer.optimizers[0].param_groups
        for group, factor in zip(groups, self._rate_factors, strict=True):
            group["lr"] = rate * factor
        interval = self.trainer.log_every_n_steps  # type: ignore[attr-defined]
        self._is_logged = (self.global_step + 1) % interval == 0
        if self._is_logged:
            self.log("train/learning_rate", rate)

        self.rng = np.random.default_rng([self._seed, batch_idx])
        dropout_seed = int(self.rng.integers(2**62)) + self.global_rank
        torch.default_generator.manual_seed(dropout_seed)
        if self.device.type == "cuda":
            torch.cuda.manual_seed(dropout_seed)

    def log_losses(self, **losses: Tensor) -> None:
        """Log each term's value over the global batch, in the iterations that the loggers take."""
        if not self._is_logged:
            return
        values = mean_over_ranks(torch.stack([loss.detach().float() for loss in losses.values()]))
        self.log_dict({f"train/{name}": value for name, value in zip(losses, values, strict=True)})
