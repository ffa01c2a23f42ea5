"""Stage c without a CycleGAN."""

from typing import Any

from ..datamodules import Stream
from .runner.contract import File, Work
from .training import TrainingStage, checkpoint_from, network_from


class RetouchStage(TrainingStage):
    """Trains a retoucher on the labelled target images, through the frozen expert.

    Args:
        expert: The stage whose segmenter reads the retouched images.
    """

    title = "retoucher + expert"
    translates = True
    target_labels = "subset"

    def __init__(self, expert: str = "stage_a", **settings: Any) -> None:
        super().__init__(**settings)
        self.expert = expert

    def train(self, work: Work) -> File:
        network = network_from(work, checkpoint_from(work, self.expert))
        streams = {"labelled": Stream("target", only=work.recipe.labelled)}
        return self.fit(work, {"class_path": "RetouchModule", "network": network}, streams)
