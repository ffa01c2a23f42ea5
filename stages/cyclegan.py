"""Stage b."""

from dataclasses import replace
from typing import Any

from ..datamodules import Stream
from .checkpoint_jobs import Join
from .lightning_cli import MODEL
from .lightning_jobs import may_choose_on_validation
from .runner.contract import File, Work
from .training import TrainingStage, checkpoint_from, network_from


class CycleGANStage(TrainingStage):
    """Trains a CycleGAN on unpaired images. Its `target` scores are the paper's M1.

    Args:
        expert: The stage whose network reads the translations.
    """

    title = "CycleGAN + expert (M1)"
    translates = True
    target_labels = "none"

    def __init__(self, expert: str = "stage_a", **settings: Any) -> None:
        super().__init__(**settings)
        self.expert = expert

    def train(self, work: Work) -> File:
        expert = checkpoint_from(work, self.expert)
        if not may_choose_on_validation(self.keep, self.trainer):
            # The expert only watches, so another one is no reason to train the CycleGAN again.
            expert = replace(expert, digest="any")
        model = {
            "class_path": "CycleGANModule",
            "cyclegan": {"generator": {}, "discriminator": {}},
            "expert": network_from(work, expert),
        }
        streams = {name: Stream(name, labels=False) for name in ("source", "target")}
        return self.fit(work, model, streams)

    def trained(self, work: Work) -> File:
        cyclegan, expert = super().trained(work), checkpoint_from(work, self.expert)
        return work.do(Join(cyclegan, expert, work.recipe.geometry())) / MODEL
