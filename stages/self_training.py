"""Stage d."""

from typing import Any

from ..datamodules import Stream
from .runner.contract import File, Work
from .training import TrainingStage, checkpoint_from, network_from


class SelfTrainingStage(TrainingStage):
    """Trains a copy of the expert on the source, the target's pool and its labelled subset, if any.

    Args:
        expert: The stage whose network the student and the teacher start as.
    """

    title = "self-trained student"
    target_labels = "subset"

    def __init__(self, expert: str = "stage_a", **settings: Any) -> None:
        super().__init__(**settings)
        self.expert = expert

    def train(self, work: Work) -> File:
        streams = {
            "source": Stream("source"),
            "unlabelled": Stream("target", labels=False, for_teacher=True),
        }
        if work.recipe.labelled:
            streams["labelled"] = Stream("target", only=work.recipe.labelled)
        expert = checkpoint_from(work, self.expert)
        network = network_from(work, expert)
        return self.fit(work, {"class_path": "SelfTrainingModule", "network": network}, streams)
