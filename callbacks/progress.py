"""Progress over a whole run, with the time that remains."""

import time
from datetime import timedelta
from typing import Any, cast

from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import ProgressBar
from rich import progress
from rich.console import Console

from ..lightning_modules import ScoringModule

_SECONDS_BETWEEN_LINES = 30


class Progress(ProgressBar):
    """A Rich bar on a terminal, and a line now and then in a log file."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title = title
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn("{task.fields[status]}", markup=False),
            console=Console(highlight=False),
        )
        self._enabled, self._score = True, ""

    def disable(self) -> None:
        self._enabled = False

    def enable(self) -> None:
        self._enabled = True

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._first, self._started = trainer.global_step, time.monotonic()
        self._updated = -float("inf")
        self._task = self._bar.add_task(self.title, total=trainer.max_steps, status="")
        if self._enabled and self._bar.console.is_terminal:
            self._bar.start()

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        done, total, now = trainer.global_step, trainer.max_steps, time.monotonic()
        pause = 0.2 if self._bar.live.is_started else _SECONDS_BETWEEN_LINES
        is_due = now - self._updated >= pause or done == total
        if not (self._enabled and is_due and done > self._first):
            return
        self._updated = now
        left = (now - self._started) / (done - self._first) * (total - done)
        status = f"{timedelta(seconds=round(left))} left"
        if (loss := trainer.callback_metrics.get("train/loss")) is not None:
            status += f"  loss {loss:.3f}"
        self._bar.update(self._task, completed=done, status=status + self._score)
        if not self._bar.live.is_started:
            print(f"{self.title}  {done}/{total}  {status}{self._score}", flush=True)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        module = cast(ScoringModule, pl_module)
        ending = f"/{module.pipeline.labels.headline_metric}"
        scores = module.scores.items()
        self._score = "".join(
            f"  {key} {value:.3f}" for key, value in scores if key.endswith(ending)
        )

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def on_exception(
        self, trainer: Trainer, pl_module: LightningModule, exception: BaseException
    ) -> None:
        self.on_train_end(trainer, pl_module)
