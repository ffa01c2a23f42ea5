"""`torch.compile` for the networks of any stage."""

from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from torch import nn
from torch._functorch import config

from ..networks.base import Rebuildable


class Compile(Callback):
    """Compiles the training passes. Validation, whose sizes vary, stays eager.

    Args:
        memory: The share of activations to keep for the backward pass. The rest are computed again.
        backend: As for `torch.compile`.
    """

    def __init__(self, memory: float = 1.0, backend: str = "inductor") -> None:
        self.memory, self.backend = memory, backend

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        config.activation_memory_budget = self.memory
        torch.compiler.set_stance("force_eager")
        # Their parts, since some stages call those and not the network as a whole.
        networks = [module for module in pl_module.modules() if isinstance(module, Rebuildable)]
        for part in {part for network in networks for part in network.children()}:
            if not isinstance(part, Rebuildable | nn.ModuleDict):
                part.forward = torch.compile(part.forward, backend=self.backend, dynamic=False)

    def on_train_batch_start(self, trainer: Trainer, pl_module: LightningModule, *_: Any) -> None:
        torch.compiler.set_stance("default")

    def on_after_backward(self, trainer: Trainer, pl_module: LightningModule) -> None:
        torch.compiler.set_stance("force_eager")
