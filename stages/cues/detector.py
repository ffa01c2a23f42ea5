"""HED, trained or taken from public weights."""

from pathlib import Path
from typing import Any

from ...core.digests import file_digest
from ...core.errors import require
from ...core.labels import LabelSpace
from ...datamodules import Stream
from ...inference.hed_weights import load_edge_detector, locate_weights
from ...networks.base import checkpoint_of
from ...networks.hed import EDGE_LABELS
from ..checkpoint_jobs import CheckpointJob
from ..lightning_cli import MODEL
from ..runner.contract import File, Work
from ..runner.settings import Settings
from ..training import TrainingStage


class ConvertWeights(CheckpointJob):
    verb = "convert"

    def __init__(self, path: Path) -> None:
        require(path.is_file(), f"There is no file {path}. Put it there, or set weights.")
        self.path = path

    def identity(self) -> str:
        return file_digest(self.path)

    def rehearse(self, folder: Path) -> None:
        checkpoint_of({"pipeline": load_edge_detector(self.path)}).write(folder / MODEL)


class EdgeDetectorStage(TrainingStage):
    """Trains HED, or loads its public weights.

    Args:
        boundaries: A dataset of edges, such as BSDS500. By default, the borders between the
            classes in the target's training labels.
        weights: Use these in place of training: a file, absolute or inside the data root, or
            `hf://OWNER/REPOSITORY/FILE`.
    """

    title = "edge detector (HED)"
    domain = "boundaries"

    def __init__(
        self, boundaries: dict[str, Any] | None = None, weights: str | None = None, **settings: Any
    ) -> None:
        super().__init__(**settings)
        self.boundaries, self.weights = boundaries, weights

    def labels(self, work: Work) -> LabelSpace:
        return EDGE_LABELS

    def own_datasets(self, work: Work) -> dict[str, Settings]:
        borders: Settings = {"class_path": "Borders", "base": work.recipe.entry("target")}
        borders["classes"] = work.recipe.labels.names
        return {self.domain: self.boundaries or borders}

    def scored_datasets(self, work: Work) -> list[str]:
        return [self.domain]

    def train(self, work: Work) -> File:
        if self.weights:
            path = locate_weights(self.weights, work.recipe.data_root)
            return work.do(ConvertWeights(path)) / MODEL
        model = {
            "class_path": "EdgeModule",
            "network": {"class_path": "EdgeDetector"},
            "class_balance": 1,
            "learning_rate": 1e-4,
            "head_rate": 10,
        }
        return self.fit(work, model, {"labelled": Stream(self.domain)})
