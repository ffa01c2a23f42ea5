"""The DataModule of every stage."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader

from ..core.batches import PoolBatch, ScoringBatch, TrainingBatch
from ..core.errors import abridge, require, suggest
from ..core.labels import IGNORE, LabelSpace
from ..core.signals import outlast_stop_signals
from .augmentation import Augmentation
from .batching import PoolBatches, RemainingBatches, Samples, ScoringBatches, TrainingBatches
from .dataset import Dataset, value_counts
from .decoded import BlankSamples, DecodedSamples
from .formats import Format, Sample

_THINNED_SIDE = 256


@dataclass
class Stream:
    """Training images of one dataset.

    Args:
        dataset: The dataset's name.
        labels: Take only labelled images, with their labels. Otherwise no label is ever opened.
        only: Take only the images of these names.
        for_teacher: Leave the colours as they are, and give masks that say only which pixels count.
    """

    dataset: str
    labels: bool = True
    only: list[str] | None = None
    for_teacher: bool = False


class StreamsDataModule(LightningDataModule):
    """Serves a batch from each stream per iteration, and whole splits for scoring.

    Args:
        labels: The classes in which all datasets are read.
        datasets: The datasets, by name.
        domain: The dataset whose images the model is for.
        streams: What to train on, by the names that the model expects.
        validate_on: Splits such as `target/val`. One without labels is skipped.
        test_on: Likewise, for testing.
        batch_size: Images per stream and iteration, over all devices together.
        augmentation: How training images are varied.
        seed: Decides the order and the augmentation.
        workers: Loading processes per device. By default none on a CPU and 4 on a GPU.
        data_root: The folder that holds the datasets.
        cache_dir: The folder for decoded images.
    """

    def __init__(
        self,
        labels: LabelSpace,
        datasets: dict[str, Format],
        domain: str = "target",
        streams: dict[str, Stream] | None = None,
        validate_on: list[str] | None = None,
        test_on: list[str] | None = None,
        batch_size: int = 2,
        augmentation: Augmentation = Augmentation(),  # noqa: B008 (LightningCLI reads its fields)
        seed: int = 0,
        workers: int | None = None,
        data_root: str = "data",
        cache_dir: str = "runs/.cache",
    ) -> None:
        super().__init__()
        require(batch_size >= 1, f"batch_size must be at least 1, but is {batch_size}.")
        require((workers or 0) >= 0, f"workers must be 0 or more, but is {workers}.")
        self.labels, self.streams = labels, streams or {}
        self.validate_on, self.test_on = validate_on or [], test_on or []
        self.batch_size, self.augmentation = batch_size, augmentation
        self.seed, self.workers = seed, workers
        self.data_root, self.cache_dir = Path(data_root), Path(cache_dir)
        self._datasets = {
            name: Dataset(name, layout, labels, self.data_root, self.cache_dir)
            for name, layout in datasets.items()
        }
        self.domain = self.dataset(domain)

    def dataset(self, name: str) -> Dataset:
        known = self._datasets
        require(name in known, f"There is no dataset {name!r}. {suggest(name, known)}")
        return known[name]

    def crop_size(self) -> tuple[int, int]:
        return self.augmentation.crop or self._largest_crop

    def images(self, stream: str) -> Iterator[Tensor]:
        samples = self._decoded[stream]
        for image, _ in (samples[index] for index in range(len(samples))):
            every = 1 + min(image.shape[1:]) // _THINNED_SIDE
            yield image[:, ::every, ::every] / 255

    def class_counts(self, stream: str) -> Tensor:
        samples, classes = self._decoded[stream], len(self.labels)
        counts = torch.zeros(classes, dtype=torch.int64)
        for index in range(len(samples)):
            counts += samples[index][1].flatten().bincount(minlength=classes)[:classes]
        return counts

    def training_identity(self) -> dict[str, Any]:
        """Everything that decides the training batches, with files given by their content."""
        return {
            "streams": {name: samples.digests for name, samples in self._decoded.items()},
            "batch_size": self.batch_size,
            "augmentation": asdict(self.augmentation),
            "seed": self.seed,
        }

    def scoring_identity(self, splits: list[str]) -> dict[str, list[str]]:
        """Everything that decides the batches of these splits."""
        return {part.name: part.dataset.identify(part.samples) for part in self.scored(splits)}

    def scored_names(self, splits: list[str]) -> dict[str, list[str]]:
        return {part.name: [sample.name for sample in part.samples] for part in self.scored(splits)}

    def scored(self, splits: list[str], rank: int = 0, ranks: int = 1) -> list[ScoringBatches]:
        """Those of the splits that have labels."""
        names = (split.rpartition("/") for split in splits)
        parts = [ScoringBatches(self.dataset(name), split, rank, ranks) for name, _, split in names]
        return [part for part in parts if part.samples]

    def check_ranks(self, ranks: int) -> None:
        require(
            self.batch_size % ranks == 0,
            f"data.batch_size is {self.batch_size} over all devices together, which {ranks} "
            f"devices cannot share evenly. Make it a multiple of {ranks}, or use fewer devices.",
        )

    def check_files(self, splits: list[str]) -> None:
        """Decode the training images and these splits, so that a faulty file shows now."""
        for name, samples in self._decoded.items():
            samples.fill_cache()
            self._check_crop(samples)
            if self.streams[name].labels:
                self._check_masks(samples)
        self.check_scored(splits)

    def check_scored(self, splits: list[str]) -> None:
        for part in self.scored(splits):
            part.dataset.check(part.samples)

    def training_batches(self, rank: int, ranks: int) -> TrainingBatches:
        return TrainingBatches(self._decoded, self._crop, self.batch_size, self.seed, rank, ranks)

    def train_dataloader(self) -> DataLoader[TrainingBatch]:
        trainer = self.trainer
        assert trainer is not None
        require(trainer.max_steps >= 1, "Set trainer.max_steps, the number of iterations.")
        self.check_ranks(trainer.world_size)
        batches = self.training_batches(trainer.global_rank, trainer.world_size)
        per_step = trainer.accumulate_grad_batches
        remaining = RemainingBatches(trainer.global_step * per_step, trainer.max_steps * per_step)
        return self._loader(batches, remaining)

    def val_dataloader(self) -> list[DataLoader[ScoringBatch]]:
        return self._scoring_loaders(self.validate_on)

    def test_dataloader(self) -> list[DataLoader[ScoringBatch]]:
        return self._scoring_loaders(self.test_on)

    def predict_dataloader(self) -> DataLoader[PoolBatch]:
        assert self.trainer is not None
        return self._loader(
            PoolBatches(self.pool, self.trainer.global_rank, self.trainer.world_size)
        )

    @cached_property
    def pool(self) -> DecodedSamples:
        """All training images of the domain, without their labels."""
        return BlankSamples(self.domain, self._select(Stream(self.domain.name, labels=False)))

    def _crop(
        self, samples: Samples, index: int, rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        is_blank = isinstance(samples, BlankSamples)
        augmentation = replace(self.augmentation, colour=0) if is_blank else self.augmentation
        return augmentation(*samples[index], self.crop_size(), rng)

    @cached_property
    def _largest_crop(self) -> tuple[int, int]:
        sizes = [samples[0][0].shape[1:] for samples in self._decoded.values()]
        return min(height for height, _ in sizes), min(width for _, width in sizes)

    def _check_crop(self, samples: DecodedSamples) -> None:
        height, width = self.crop_size()
        sizes = (samples[index][0].shape[1:] for index in range(len(samples)))
        require(
            any(rows >= height and columns >= width for rows, columns in sizes),
            f"data.augmentation.crop is {[height, width]}, which fits in no {samples.dataset.name} "
            f"image (the first is {list(samples[0][0].shape[1:])}). Lower it, or raise resize.",
        )

    def _check_masks(self, samples: DecodedSamples) -> None:
        seen: set[int] = set()
        for index in range(len(samples)):
            label = samples[index][1]
            if label.ndim != 2 or len((seen := seen | {*value_counts(label)}) - {IGNORE}) > 1:
                return
        samples.dataset.check_not_void(samples.samples, seen)
        samples.dataset.check_void_is_no_class(samples.samples, seen)

    def _scoring_loaders(self, splits: list[str]) -> list[DataLoader[ScoringBatch]]:
        assert self.trainer is not None
        parts = self.scored(splits, self.trainer.global_rank, self.trainer.world_size)
        return [self._loader(part) for part in parts]

    def _loader(self, batches: Any, sampler: RemainingBatches | None = None) -> DataLoader[Any]:
        assert self.trainer is not None
        on_gpu = self.trainer.strategy.root_device.type == "cuda"
        workers = (4 if on_gpu else 0) if self.workers is None else self.workers
        return DataLoader(
            batches,
            batch_size=None,
            sampler=sampler,
            num_workers=workers,
            pin_memory=on_gpu,
            # Inside a rank, the default would have every worker import torch anew, for each pass.
            multiprocessing_context="fork" if workers else None,
            persistent_workers=workers > 0 and self.trainer.state.fn == "fit",
            worker_init_fn=outlast_stop_signals,
        )

    @cached_property
    def _decoded(self) -> dict[str, DecodedSamples]:
        return {
            name: (BlankSamples if stream.for_teacher else DecodedSamples)(
                self.dataset(stream.dataset), self._select(stream)
            )
            for name, stream in self.streams.items()
        }

    def _select(self, stream: Stream) -> list[Sample]:
        dataset = self.dataset(stream.dataset)
        samples = dataset.labelled("train") if stream.labels else dataset.samples("train")
        kind = "labelled training image" if stream.labels else "training image"
        if stream.only is not None:
            require(
                bool(stream.only) or not samples,
                "labelled is 0, but this stage needs labels. Raise it, or run stage_d alone.",
            )
            wanted = set(stream.only)
            missing = sorted(wanted - {sample.name for sample in samples})
            require(not missing, f"{dataset.folder} has no {kind} named {abridge(missing)}.")
            samples = [sample for sample in samples if sample.name in wanted]
        require(len(samples) > 0, f"{dataset.folder} has no {kind}. {dataset.layout.expectation}")
        return samples if stream.labels else [replace(sample, label=None) for sample in samples]
