"""The checkpoint from which an interrupted run goes on."""

import signal
import time
from pathlib import Path
from types import FrameType
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer

from ..core.files import atomic_path, flush_to_disk
from ..core.signals import STOP_SIGNALS


class ResumeCheckpoint(Callback):
    """Saves the whole training state by the clock, at the end, and when told to stop.

    On a stop signal to any rank, all ranks finish the iteration, save, and exit with 128 plus
    the signal's number.
    """

    def __init__(self, path: Path, every_seconds: float) -> None:
        self.path, self.every_seconds = path, every_seconds
        self._signal = 0
        self._saved_at = time.monotonic()
        self._validation_is_due = self._just_saved = False
        self._agreed_signal = 0

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Lightning's own handler calls a collective from inside the signal, which can deadlock.
        # It restores the earlier handlers when the run ends.
        for number in STOP_SIGNALS:
            signal.signal(number, self._note_signal)

    def on_train_batch_start(
        self, trainer: Trainer, pl_module: LightningModule, batch: Any, batch_idx: int
    ) -> None:
        # Only now has Lightning logged the iteration that the checkpoint ends with.
        if self._just_saved:
            self._just_saved = False
            for logger in trainer.loggers:
                logger.save()
        if self._agreed_signal:
            raise SystemExit(128 + self._agreed_signal)

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        done = batch_idx + 1
        if done % trainer.accumulate_grad_batches:
            return
        # A resumed run skips the validation of the iteration at which it was saved.
        validates = trainer.enable_validation and any(trainer.num_val_batches)
        interval = trainer.val_check_batch
        self._validation_is_due = bool(validates and interval and done % interval == 0)
        if not self._validation_is_due:
            self._save_if_due(trainer)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self._validation_is_due:
            self._validation_is_due = False
            self._save_if_due(trainer)

    def _note_signal(self, number: int, frame: FrameType | None) -> None:
        self._signal = number

    def _save_if_due(self, trainer: Trainer) -> None:
        overdue = time.monotonic() - self._saved_at >= self.every_seconds
        stop = self._signal
        if trainer.world_size > 1:
            wishes = torch.tensor([overdue, stop], device=trainer.strategy.root_device)
            overdue, stop = trainer.strategy.reduce(wishes, reduce_op="max").tolist()
        if overdue or stop or trainer.global_step == trainer.max_steps:
            self._save(trainer)
        self._agreed_signal = stop

    def _save(self, trainer: Trainer) -> None:
        # `save_checkpoint` would copy it in memory and again through the temporary folder.
        state = trainer._checkpoint_connector.dump_checkpoint(weights_only=False)
        if trainer.is_global_zero:
            with atomic_path(self.path) as scratch:
                with scratch.open("wb") as file:
                    torch.save(state, file)
                flush_to_disk(scratch)
        trainer.strategy.barrier()
        self._saved_at, self._just_saved = time.monotonic(), True
