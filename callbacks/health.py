"""Checks that a training run is still sound."""

from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from torch import Tensor

from ..core.errors import ExplainedError, warn
from ..lightning_modules import CycleGANModule

_LOSSES_PER_CHECK = 20
"""Reading a loss waits for the GPU, so they are read together."""
_SETTLING_STEPS = 100
_LEAST_RESPONSE, _LEAST_CORRELATION = 0.05, -0.5


class StopOnDivergence(Callback):
    """Ends the run once a loss is not finite, and before anything after that is saved."""

    def __init__(self, resume: Path) -> None:
        self.resume = resume
        self._unread: list[tuple[int, Tensor]] = []

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        self._unread.append((batch_idx // trainer.accumulate_grad_batches + 1, outputs["loss"]))
        if len(self._unread) >= _LOSSES_PER_CHECK:
            self._check_losses()

    def on_validation_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._check_losses()

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule, _: Any) -> None:
        self.on_train_end(trainer, pl_module)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._check_losses()
        if not all(parameter.isfinite().all() for parameter in pl_module.parameters()):
            self._stop("a weight", trainer.global_step)

    def _check_losses(self) -> None:
        unread, self._unread = self._unread, []
        for iteration, loss in unread:
            if not loss.isfinite():
                self._stop("the loss", iteration)

    def _stop(self, culprit: str, iteration: int) -> None:
        kept = f" The last good state is {self.resume}." * self.resume.exists()
        raise ExplainedError(
            f"Training diverged: {culprit} is NaN or infinite at iteration {iteration}.{kept} "
            "Lower model.learning_rate."
        )


class WatchTranslations(Callback):
    """After each tenth of the run, warns of a generator that has failed in a way no loss shows."""

    def __init__(self, title: str) -> None:
        self.title, self._told = title, set[str]()

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        step = trainer.global_step
        is_due = step >= _SETTLING_STEPS and step % max(trainer.max_steps // 10, 1) == 0
        if is_due and trainer.is_global_zero and isinstance(pl_module, CycleGANModule):
            failure = _failure_of(pl_module, batch["target"].images[:2])
            if failure and failure not in self._told:
                self._told.add(failure)
                warn(
                    f"{self.title}: at iteration {step}, the generator {failure}. Look at panels/. "
                    "Another seed, or a higher model.identity_weight, may help."
                )


@torch.no_grad()
def _failure_of(module: CycleGANModule, images: Tensor) -> str | None:
    # Upside down, each is another image, even where a batch has only one.
    images = torch.cat([images, images.flip(-2)])
    module.pipeline.eval()
    translations = module.pipeline.translate(images).float()
    module.pipeline.train()
    before, after = (torch.sub(*both.chunk(2)).abs().mean() for both in (images, translations))
    if after < _LEAST_RESPONSE * before:
        return "has collapsed: it gives nearly the same picture for any image"
    brightness = torch.stack([images.mean(1).flatten(), translations.mean(1).flatten()])
    if brightness.corrcoef()[0, 1] < _LEAST_CORRELATION:
        return "inverts brightness: it makes the bright dark and the dark bright"
    return None
