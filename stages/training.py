"""What stages that train one checkpoint have in common."""

import json
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Literal

from ..callbacks import Keep
from ..core.labels import LabelSpace
from ..datamodules import Stream
from ..datamodules.formats import AnomalyFormat
from ..inference.loading import has_generator
from ..networks import Network
from .checkpoint_jobs import Adopt, Reframe
from .lightning_cli import MODEL, SCORES
from .lightning_jobs import PLACEMENT, Score, Train
from .runner.contract import File, Product, Stage, Work
from .runner.settings import SettingError, Settings, merge

# The recipe decides these for all stages alike, which is what makes their scores comparable.
_FROM_THE_RECIPE = ("labels", "datasets", "domain", "streams", "seed", "validate_on", "test_on")


class TrainingStage(Stage):
    """Trains a checkpoint, or takes an existing one, and scores it.

    Args:
        model: Arguments of the LightningModule.
        data: Arguments of the DataModule.
        trainer: Arguments of Lightning's Trainer.
        keep: The last weights, or those that score best on validation labels.
        resume_seconds: Time between resume checkpoints.
        checkpoint: An existing checkpoint to use in place of training.
        title: What the closing table says beside the stage's name.
    """

    domain: ClassVar[str] = "target"
    """The dataset whose images the checkpoint is trained for."""
    translates: ClassVar[bool | None] = False
    """Whether the checkpoint has a generator, if that is certain."""
    network: ClassVar[type] = Network
    """The kind of network that it has."""
    scorer: ClassVar[str] = "ScoringModule"
    """The `class_path` of the module that scores the checkpoint."""
    target_labels: Literal["none", "inherited", "subset", "all"] = "all"
    """Which of the target's training labels it may learn from. The subset is `labelled`, and
    inherited ones reach it only through another stage's model."""

    def __init__(
        self,
        model: dict[str, Any] | None = None,
        data: dict[str, Any] | None = None,
        trainer: dict[str, Any] | None = None,
        keep: Keep = "last",
        resume_seconds: float = 300.0,
        checkpoint: str | None = None,
        title: str | None = None,
    ) -> None:
        self.model, self.data, self.trainer = model or {}, data or {}, trainer or {}
        self.keep, self.resume_seconds, self.checkpoint = keep, resume_seconds, checkpoint
        self.title = title or self.title

    @abstractmethod
    def train(self, work: Work) -> File:
        """Make the checkpoint, usually by `fit`."""

    def labels(self, work: Work) -> LabelSpace:
        return work.recipe.labels

    def seed(self, work: Work) -> int:
        return work.recipe.general.seed

    def own_datasets(self, work: Work) -> dict[str, Settings]:
        """Datasets that this stage has beside the recipe's."""
        return {}

    def scored_datasets(self, work: Work) -> list[str]:
        return [
            name
            for name, layout in work.recipe.layouts.items()
            if (name != "source" or name == self.domain) and not isinstance(layout, AnomalyFormat)
        ]

    def build(self, work: Work) -> Product:
        checkpoint = self.trained(work)
        scores = self.score(work, checkpoint, self.scored_datasets(work))
        metrics = json.loads(scores.read_text())["metrics"] if scores and scores.digest else {}
        return Product(checkpoint, metrics=metrics, scores=scores)

    def trained(self, work: Work) -> File:
        """The checkpoint, with the geometry of the target, whose images it will be given."""
        recipe, labels = work.recipe, self.labels(work)
        if self.checkpoint is None:
            checkpoint = self.train(work)
            geometry = recipe.geometry(
                self.own_datasets(work).get(self.domain) or recipe.entry(self.domain)
            )
        else:
            job = Adopt(Path(self.checkpoint).expanduser(), labels, self.translates, self.network)
            checkpoint, geometry = work.do(job) / MODEL, job.geometry
        if labels != recipe.labels or geometry == recipe.geometry():
            return checkpoint
        return work.do(Reframe(checkpoint, recipe.geometry())) / MODEL

    def fit(
        self,
        work: Work,
        model: Settings,
        streams: Mapping[str, Stream],
        data: Settings | None = None,
    ) -> File:
        """Train as `model` and `data` describe, with the user's settings laid over both."""
        for key in set(_FROM_THE_RECIPE) & set(self.data):
            raise SettingError(f"data.{key} follows from the recipe's top level. Set it there.")
        for stream in streams.values():
            if stream.labels and stream.only is not None:
                work.note("labelled.txt", "".join(f"{name}\n" for name in stream.only))
        data = {
            "streams": {name: asdict(stream) for name, stream in streams.items()},
            "validate_on": [f"{self.domain}/val"],
            "test_on": [f"{self.domain}/test"],
        } | (data or {})
        trained_on = [stream.dataset for stream in streams.values()]
        data = self.data_settings(work, trained_on + _datasets_of(data["validate_on"])) | data
        geometry = work.recipe.geometry(data["datasets"][self.domain])
        model = model | {"labels": data["labels"], "geometry": asdict(geometry)}
        config = {
            "seed_everything": self.seed(work),
            "keep": self.keep,
            "resume_seconds": self.resume_seconds,
            "trainer": self.trainer,
            "model": merge(model, self.model),
            "data": merge(data, self.data),
        }
        return work.do(Train(config)) / MODEL

    def score(self, work: Work, checkpoint: File, datasets: list[str]) -> File | None:
        """A job of its own, so that new validation or test labels retrain nothing."""
        splits = [f"{name}/{split}" for name in datasets for split in ("val", "test")]
        return self.score_splits(work, checkpoint, splits)

    def score_splits(
        self, work: Work, checkpoint: File, splits: list[str], **model: Any
    ) -> File | None:
        datasets = _datasets_of(splits)
        data = self.data_settings(work, datasets) | {
            "domain": "target" if "target" in datasets else self.domain,
            "test_on": splits,
            "workers": self.data.get("workers"),
        }
        pipeline = loader("load_pipeline", checkpoint=checkpoint)
        has_subsets = self.labels(work) == work.recipe.labels
        subsets = work.recipe.general.class_subsets if has_subsets else {}
        model |= {"class_path": self.scorer, "pipeline": pipeline, "subsets": subsets}
        job = Score(
            {
                "trainer": self.placement,
                "model": model,
                "data": data,
            }
        )
        return work.do(job) / SCORES if job.data.scored(job.data.test_on) else None

    @property
    def placement(self) -> Settings:
        """The Trainer's settings for a job that uses this stage's devices but does not train."""
        return {key: self.trainer[key] for key in PLACEMENT if key in self.trainer}

    def data_settings(self, work: Work, datasets: list[str]) -> Settings:
        recipe, own = work.recipe, self.own_datasets(work)
        return {
            "class_path": "StreamsDataModule",
            "labels": asdict(self.labels(work)),
            "datasets": {n: own.get(n) or recipe.entry(n) for n in (self.domain, *datasets)},
            "domain": self.domain,
            "data_root": str(recipe.data_root),
            "cache_dir": str(recipe.cache_dir),
        }


def labelled_stream(work: Work) -> Stream:
    """The target's training images whose labels may be used."""
    is_subset = work.recipe.general.labelled is not None
    return Stream("target", only=work.recipe.labelled if is_subset else None)


def checkpoint_from(work: Work, stage: str) -> File:
    checkpoint = work.need(stage).checkpoint
    if checkpoint is None:
        raise SettingError(f"{stage} makes no checkpoint. Name a stage that does.")
    return checkpoint


def holds_generator(checkpoint: File) -> bool:
    """False too while a plan has no file to look at."""
    return checkpoint.path.exists() and has_generator(checkpoint.path)


def network_from(work: Work, checkpoint: File | None) -> Settings:
    """Settings that load a checkpoint's network, which must have the recipe's classes."""
    return loader("load_network", checkpoint=checkpoint, classes=work.recipe.labels.names)


def loader(function: str, **arguments: Any) -> Settings:
    """Settings that have LightningCLI build a network with a function of `cuebridge.inference`."""
    return {"class_path": f"cuebridge.inference.{function}", **arguments}


def _datasets_of(splits: list[str]) -> list[str]:
    return [split.rpartition("/")[0] for split in splits]
