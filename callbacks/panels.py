"""Pictures of the same few images as training goes on."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from lightning import Callback, LightningModule, Trainer
from torch import Tensor

from ..core.drawing import Row, draw_panel, overlay
from ..core.files import atomic_path, write_text
from ..core.views import show_view
from ..datamodules.batching import ScoringBatches
from ..datamodules.dataset import Dataset
from ..datamodules.formats import Sample
from ..lightning_modules import ScoringModule
from ..lightning_modules.metrics import image_scores
from ..networks import LateFusion, OpenSetSegmenter, Pipeline
from ..networks.pipeline import Answer

_ROWS, _EXTREMES = 4, 3


class SamplePanels(Callback):
    """Draws input, translation, prediction and truth for fixed validation images.

    For a fusion it adds each expert's prediction and a heat map of its weight, and for an outlier
    head the score as a heat map over the input.

    Training writes `panels/<iteration>.png` at its start and after each tenth. Validating or
    testing writes `panel.png`. Without validation images, training images stand in, unlabelled.
    Anomaly sets among `scored` each get a `panel-<dataset>-<split>.png` too. In training, the first
    of them takes the place of `domain`. `best.png` and `worst.png` show the extremes of the
    domain's first scored split, and `extremes.json` names them.
    """

    def __init__(
        self, folder: Path, domain: Dataset, scored: Sequence[ScoringBatches] = ()
    ) -> None:
        self.folder = folder
        unlabelled = (replace(sample, label=None) for sample in domain.samples("train"))
        self._domain = domain, domain.labelled("val") or list(unlabelled)
        self._anomalies = {
            f"panel-{part.dataset.name}-{part.split}.png": (part.dataset, part.samples)
            for part in scored
            if not part.dataset.has_classes
        }
        self._ranked = next((part for part in scored if part.dataset is domain), None)
        self._followed = next(iter(self._anomalies.values()), self._domain)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.global_step == 0:
            self._draw(pl_module, "panels/0000000.png", *self._followed)

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        batches = trainer.max_steps * trainer.accumulate_grad_batches
        if 10 * (batch_idx + 1) // batches > 10 * batch_idx // batches:
            self._draw(pl_module, f"panels/{trainer.global_step:07}.png", *self._followed)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.state.fn != "fit":
            for name, shown in {"panel.png": self._domain, **self._anomalies}.items():
                self._draw(pl_module, name, *shown)
            if self._ranked and trainer.is_global_zero:
                self._draw_extremes(cast(ScoringModule, pl_module), self._ranked)

    on_test_end = on_validation_end

    def _draw_extremes(self, module: ScoringModule, part: ScoringBatches) -> None:
        scores = image_scores(module.totals["images"][part.name])
        order = scores.argsort(stable=True)[: int(scores.isfinite().sum())].tolist()
        count = min(_EXTREMES, len(order) // 2)
        record: dict[str, Any] = {"split": part.name}
        for end, places in (("best", order[::-1][:count]), ("worst", order[:count])):
            self._draw(module, f"{end}.png", part.dataset, [part.samples[i] for i in places])
            record[end] = [
                {"image": part.samples[i].name, "score": float(scores[i])} for i in places
            ]
        write_text(self.folder / "extremes.json", json.dumps(record, indent=1))

    def _draw(
        self, module: LightningModule, name: str, dataset: Dataset, samples: Sequence[Sample]
    ) -> None:
        if module.global_rank != 0 or not samples:
            return
        spread = np.linspace(0, len(samples) - 1, min(_ROWS, len(samples)), dtype=int)
        examples = [dataset.read(samples[index]) for index in spread]
        pipeline = cast(ScoringModule, module).pipeline
        was_training = pipeline.training
        pipeline.eval()
        rows = [_row(pipeline, image.to(module.device), truth) for image, truth in examples]
        pipeline.train(was_training)
        with atomic_path(self.folder / name) as scratch:
            draw_panel(rows, pipeline.labels).save(scratch, compress_level=1)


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
    if isinstance(network, OpenSetSegmenter):
        evidence = pipeline.evidence(image[None], image.shape[1:])
        outlier = network.excess(evidence)[0].sigmoid()
        row["outlier score"] = overlay(image, outlier)
        row["prediction"] = Answer(evidence.top.indices[0], outlier=outlier).decision()
    else:
        row["prediction"] = pipeline.logits(image[None], image.shape[1:]).argmax(1)[0]
    if truth.numel():
        row["truth"] = truth
    return {heading: tile.cpu() for heading, tile in row.items()}
