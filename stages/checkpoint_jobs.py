"""Jobs that make a checkpoint without training."""

import shutil
from abc import abstractmethod
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..core.checkpoint import Checkpoint
from ..core.digests import file_digest
from ..core.errors import require
from ..core.files import atomic_path, write_text
from ..core.geometry import Geometry
from ..core.labels import LabelSpace
from ..inference import load_cyclegan, load_pipeline
from ..networks import Network, Pipeline
from ..networks.base import checkpoint_of
from .lightning_cli import MODEL
from .runner.contract import File, Job, Launch

_EARLIER_EXPERT = """This CycleGAN was trained while another expert watched it.
The scores in metrics.csv and the predictions in panels/ are that expert's.
model.ckpt, scores.json and panel.png have this run's expert.
"""


class CheckpointJob(Job):
    """Cheap enough to be rehearsed by doing it."""

    outputs, incidental = (MODEL,), True

    @abstractmethod
    def rehearse(self, folder: Path) -> None: ...

    def run(self, folder: Path, launch: Launch) -> None:
        self.rehearse(folder)


class Adopt(CheckpointJob):
    """Copies a user's checkpoint into the store, where it can no longer change."""

    verb = "adopt"

    def __init__(
        self,
        path: Path,
        labels: LabelSpace,
        translates: bool | None = None,
        network: type = Network,
    ) -> None:
        pipeline = load_pipeline(path, labels.names)
        require(
            pipeline.labels.task == labels.task,
            f"{path} is for {pipeline.labels.task}, but the data is for {labels.task}.",
        )
        require(
            translates in (None, pipeline.generator is not None),
            f"{path} has {'no' if translates else 'a'} generator, so it comes from another kind "
            "of stage. Give it to the stage that made it.",
        )
        require(
            isinstance(pipeline.network, network),
            f"{path} holds no {network.__name__}. Give it to the stage that made it.",
        )
        self.path, self.geometry = path, pipeline.geometry

    def identity(self) -> str:
        return file_digest(self.path)

    def rehearse(self, folder: Path) -> None:
        with atomic_path(folder / MODEL) as scratch:
            shutil.copyfile(self.path, scratch)


class Reframe(CheckpointJob):
    """Gives a checkpoint another geometry."""

    verb = "reframe"

    def __init__(self, checkpoint: File, geometry: Geometry) -> None:
        self.checkpoint, self.geometry = checkpoint, geometry

    def identity(self) -> Any:
        return self.checkpoint.known_digest(), asdict(self.geometry)

    def rehearse(self, folder: Path) -> None:
        checkpoint = Checkpoint.read(self.checkpoint.path)
        checkpoint.networks["pipeline"]["init_args"]["geometry"]["init_args"] = asdict(
            self.geometry
        )
        checkpoint.write(folder / MODEL)


class Join(CheckpointJob):
    """Puts a CycleGAN in front of an expert, so that one file holds the whole prediction."""

    verb = "join"

    def __init__(self, cyclegan: File, expert: File, geometry: Geometry) -> None:
        self.cyclegan, self.expert, self.geometry = cyclegan, expert, geometry

    def identity(self) -> Any:
        return self.cyclegan.known_digest(), self.expert.known_digest(), asdict(self.geometry)

    def rehearse(self, folder: Path) -> None:
        cyclegan, expert = load_cyclegan(str(self.cyclegan.path)), load_pipeline(self.expert.path)
        pipeline = Pipeline(expert.network, expert.labels, self.geometry, cyclegan.to_source)
        checkpoint_of({"pipeline": pipeline, "cyclegan": cyclegan}).write(folder / MODEL)
        watcher = load_pipeline(self.cyclegan.path).network
        if (
            checkpoint_of({"expert": watcher}).header()
            != checkpoint_of({"expert": expert.network}).header()
        ):
            write_text(folder / "earlier-expert.txt", _EARLIER_EXPERT)
