"""Scoring a checkpoint on a dataset, by the module that scores the stages of a run."""

import statistics
from typing import Any

import torch
from lightning import Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment
from torch.utils.data import DataLoader

from ..core.errors import abridge, require, warn
from ..datamodules.batching import ScoringBatches
from ..datamodules.dataset import Dataset
from ..datamodules.formats import SPLITS
from ..lightning_modules import ScoringModule
from ..networks import Pipeline

_MEANS = {"miou": "iou", "f1": "f1", "pq": "pq"}


def evaluate(
    pipeline: Pipeline,
    dataset: Dataset,
    split: str | None,
    device: torch.device,
    subsets: dict[str, list[str]],
) -> dict[str, Any]:
    """The `split`, the number of its `images` and the `metrics`. By default, the first split of
    validation, test and training that has labels."""
    if dataset.has_classes:
        check_shared_classes(dataset)
    else:
        pipeline.open_set()
    labelled = [name for name in (*SPLITS[1:], SPLITS[0]) if dataset.labelled(name)]
    require(bool(labelled), f"{dataset.folder} has no labelled image. {dataset.layout.expectation}")
    if not split and labelled == ["train"]:
        warn(
            "Only the train split has labels. If the model trained on them, the scores flatter it."
        )
    split = split or labelled[0]
    require(
        split in labelled,
        f"{dataset.folder} has no labelled {split} image. Labelled: {', '.join(labelled)}.",
    )
    shared = {name: [c for c in subsets[name] if c in dataset.classes] for name in subsets}
    subsets = {name: classes for name, classes in shared.items() if classes}
    batches, module = ScoringBatches(dataset, split), ScoringModule(pipeline, subsets)
    dataset.check(batches.samples)
    trainer = Trainer(
        accelerator=device.type,
        devices=1,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        plugins=[LightningEnvironment()],
    )
    trainer.test(module, DataLoader(batches, batch_size=None), verbose=False)
    metrics = {key.removeprefix(f"{batches.name}/"): score for key, score in module.scores.items()}
    if dataset.has_classes:
        metrics = within_classes(metrics, dataset)
    return {"split": split, "images": len(batches.samples), "metrics": metrics}


def check_shared_classes(dataset: Dataset) -> None:
    lacking = abridge((name for name in dataset.labels.names if name not in dataset.classes), 30)
    remedy = "To match them to the dataset's, add --option 'rename={its name: the model's, ...}'."
    require(len(dataset.classes) >= 2, f"The dataset lacks the model's classes {lacking}. {remedy}")
    if lacking:
        warn(f"The dataset lacks the model's classes {lacking}, so they are in no mean. {remedy}")


def within_classes(metrics: dict[str, float], dataset: Dataset) -> dict[str, float]:
    """The metrics with no trace of the classes that the dataset lacks."""
    lacking = set(dataset.labels.names) - set(dataset.classes)
    kept = {key: score for key, score in metrics.items() if key.partition("/")[2] not in lacking}
    for mean, part in _MEANS.items():
        if lacking and mean in kept:
            kept[mean] = statistics.fmean(s for k, s in kept.items() if k.startswith(f"{part}/"))
    return kept
