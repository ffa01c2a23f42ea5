"""One cue's expert, for one seed."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from ...core.cues import Cue
from ...core.geometry import Geometry
from ...core.labels import LabelSpace
from ...datamodules import Stream
from ...networks import Network, Pipeline
from ...networks.base import checkpoint_of
from ..checkpoint_jobs import CheckpointJob
from ..lightning_cli import MODEL
from ..runner.class_paths import instantiate
from ..runner.contract import File, Work
from ..runner.settings import Settings, merge
from ..training import TrainingStage

_AS_IN_THE_THESIS = {"learning_rate": 5e-4, "class_balance": 0}


class Initialise(CheckpointJob):
    """A network that has seen no data."""

    verb, incidental = "initialise", False

    def __init__(
        self, network: Settings, labels: LabelSpace, geometry: Geometry, seed: int
    ) -> None:
        self.network, self.labels, self.geometry, self.seed = network, labels, geometry, seed

    def identity(self) -> Any:
        return self.network, asdict(self.labels), asdict(self.geometry), self.seed

    def rehearse(self, folder: Path) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed)
            network = instantiate(Network, self.network, "network")
        pipeline = Pipeline(network, self.labels, self.geometry)
        checkpoint_of({"pipeline": pipeline}).write(folder / MODEL)


class CueExpertStage(TrainingStage):
    """Trains on a cue's images, and is scored on the originals and on the cue's own.

    Args:
        cue: What it may see.
        seed: Decides its initial weights and its batches.
        images: The cue's dataset, unless that is the target itself.
    """

    def __init__(self, cue: Cue, seed: int, images: Settings | None, **settings: Any) -> None:
        super().__init__(title=cue.title, **settings)
        self.cue, self._seed, self.images = cue, seed, images

    def seed(self, work: Work) -> int:
        return self._seed

    def own_datasets(self, work: Work) -> dict[str, Settings]:
        return {self.cue.source: self.images} if self.images else {}

    def scored_datasets(self, work: Work) -> list[str]:
        return [*super().scored_datasets(work), *self.own_datasets(work)]

    def train(self, work: Work) -> File:
        labels = work.recipe.labels
        is_colour = self.cue.source == "pixels"
        network: Settings = (
            {"class_path": "PixelNetwork"}
            if is_colour
            else {"class_path": "Segmenter", "encoder": "resnet18"}
        )
        network = merge({"network": network}, self.model)["network"]
        network |= {"classes": len(labels), "view": self.cue.view, "mean": None, "std": None}
        if self.cue.source == "nothing":
            geometry = work.recipe.geometry()
            return work.do(Initialise(network, labels, geometry, self._seed)) / MODEL
        module = "ColourModule" if is_colour else "SupervisedModule"
        model = {"class_path": module, "network": network, **_AS_IN_THE_THESIS}
        stream = Stream(self.cue.source if self.images else "target")
        return self.fit(work, model, {"labelled": stream})
