"""Pictures of the same few images as training goes on."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from lightning import Callback, LightningModule, Trainer
from torch import Tensor

from ..core.files import atomic_path
from ..core.views import show_view
from ..datamodules.dataset import Dataset
from ..lightning_modules import ScoringModule
from ..networks import LateFusion, Pipeline
from .panel_drawing import Row, draw_panel


class SamplePanels(Callback):
    """Draws input, translation, prediction and truth for fixed validation images.

    For a fusion it adds each expert's prediction and a heat map of its weight.

    Training writes `panels/<iteration>.png` at its start and after each tenth. Validating or
    testing writes `panel.png`. Without validation images, training images stand in, unlabelled.
    """

    def __init__(self, folder: Path, dataset: Dataset, rows: int = 4) -> None:
        self.folder, self.dataset, self.rows = folder, dataset, rows

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.global_step == 0:
            self._draw(pl_module, "panels/0000000.png")

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        batches = trainer.max_steps * trainer.accumulate_grad_batches
        if 10 * (batch_idx + 1) // batches > 10 * batch_idx // batches:
            self._draw(pl_module, f"panels/{trainer.global_step:07}.png")

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.state.fn != "fit":
            self._draw(pl_module, "panel.png")

    on_test_end = on_validation_end

    def _draw(self, module: LightningModule, name: str) -> None:
        if module.global_rank != 0 or not (examples := self._examples()):
            return
        pipeline = cast(ScoringModule, module).pipeline
        was_training = pipeline.training
        pipeline.eval()
        rows = [_row(pipeline, image.to(module.device), truth) for image, truth in examples]
        pipeline.train(was_training)
        with atomic_path(self.folder / name) as scratch:
            draw_panel(rows, pipeline.labels).save(scratch, compress_level=1)

    def _examples(self) -> list[tuple[Tensor, Tensor]]:
        samples = self.dataset.labelled("val") or [
            replace(sample, label=None) for sample in self.dataset.samples("train")
        ]
        spread = np.linspace(0, len(samples) - 1, min(self.rows, len(samples)), dtype=int)
        return [self.dataset.read(samples[index]) for index in spread]


@torch.no_grad()
def _row(pipeline: Pipeline, image: Tensor, truth: Tensor) -> Row:
    network, translation = pipeline.network, pipeline.translate(image[None])
    row = {"input": image}
    if pipeline.generator is not None:
        row["translation"] = translation[0]
    if isinstance(network, LateFusion):
        classes, weights = network.opinions(translation)
        names = list(network.experts)
        row |= dict(zip(names, classes[0].argmax(1), strict=True))
        row |= {f"weight of {name}": weights[0, index].exp() for index, name in enumerate(names)}
    elif network.view != "rgb":
        row["view"] = show_view(translation[0], network.view)
    row["prediction"] = network(translation).argmax(1)[0]
    if truth.numel():
        row["truth"] = truth
    return {heading: tile.cpu() for heading, tile in row.items()}
