"""Phase 1 of the two-head model."""

from ...core.errors import require
from ..runner.contract import File, Work
from ..training import TrainingStage, labelled_stream

FINE_TUNING = {"learning_rate": 1e-4, "head_rate": 4, "class_balance": 0}
"""The thesis's settings, wherever a pretrained backbone learns."""


class LadderStage(TrainingStage):
    """Trains the ladder network on the target's labelled images."""

    title = "ladder network"
    target_labels = "subset"

    def train(self, work: Work) -> File:
        labels = work.recipe.labels
        require(labels.task == "segmentation", "The ladder network needs a segmentation dataset.")
        model = {
            "class_path": "LadderModule",
            "network": {"class_path": "Ladder", "classes": len(labels)},
        }
        return self.fit(work, model | FINE_TUNING, {"labelled": labelled_stream(work)})
