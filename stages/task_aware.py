"""Stage c."""

from typing import Any

from ..datamodules import Stream
from .runner.contract import File, Work
from .training import TrainingStage, checkpoint_from, loader, network_from


class TaskAwareStage(TrainingStage):
    """Goes on training the CycleGAN on the labelled target images, through the frozen expert.

    Args:
        expert: The stage whose network gives the task loss.
        cyclegan: The stage to start from.
    """

    title = "task-aware CycleGAN + expert"
    translates = True
    target_labels = "subset"

    def __init__(self, expert: str = "stage_a", cyclegan: str = "stage_b", **settings: Any) -> None:
        super().__init__(**settings)
        self.expert, self.cyclegan = expert, cyclegan

    def train(self, work: Work) -> File:
        streams = {
            "source": Stream("source", labels=False),
            "target": Stream("target", only=work.recipe.labelled),
        }
        expert, cyclegan = checkpoint_from(work, self.expert), checkpoint_from(work, self.cyclegan)
        model = {
            "class_path": "TaskAwareModule",
            "expert": network_from(work, expert),
            "cyclegan": loader("load_cyclegan", checkpoint=cyclegan),
        }
        return self.fit(work, model, streams)
