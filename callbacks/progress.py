"""Progress over a whole run."""

from typing import Any, cast

from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import ProgressBar

from ..core.progress import Meter
from ..lightning_modules import ScoringModule


class Progress(ProgressBar):
    """Shows the iteration, the loss and the latest validation score."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title = title
        self._meter: Meter | None = None
        self._enabled, self._score = True, ""

    def disable(self) -> None:
        self._enabled = False

    def enable(self) -> None:
        self._enabled = True

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self._enabled:
            self._meter = Meter(self.title, trainer.max_steps, trainer.global_step)

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        def remark() -> str:
            loss = trainer.callback_metrics.get("train/loss")
            return ("" if loss is None else f"  loss {loss:.3f}") + self._score

        if self._meter:
            self._meter.update(trainer.global_step, remark)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        module = cast(ScoringModule, pl_module)
        ending = f"/{module.pipeline.labels.headline_metric}", "/ap"
        scores = module.scores.items()
        self._score = "".join(
            f"  {key} {value:.3f}" for key, value in scores if key.endswith(ending)
        )

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self._meter:
            self._meter.close()

    def on_exception(
        self, trainer: Trainer, pl_module: LightningModule, exception: BaseException
    ) -> None:
        self.on_train_end(trainer, pl_module)
