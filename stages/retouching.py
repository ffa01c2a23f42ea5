"""Stage c without a CycleGAN."""

from typing import Any

from ..core.errors import require
from ..datamodules import Stream
from .active import ActiveStage
from .runner.contract import File, Work
from .training import TrainingStage, checkpoint_from, holds_generator, network_from


class RetouchStage(TrainingStage):
    """Trains a retoucher on the target's pool, until the frozen expert answers as the reader does.

    Args:
        expert: The stage whose segmenter is given the retouched images.
        reader: The stage whose segmenter looks at the originals.
    """

    title = "retoucher + expert"
    translates = True
    target_labels = "inherited"

    def __init__(self, expert: str = "stage_a", reader: str = "stage_d", **settings: Any) -> None:
        super().__init__(**settings)
        self.expert, self.reader = expert, reader

    def train(self, work: Work) -> File:
        require(
            not _has_generator(work, self.reader),
            f"{self.reader} has a generator of its own. Set reader to a stage whose network reads "
            "the target as it is, such as stage_d or baseline_finetune.",
        )
        model = {
            "class_path": "RetouchModule",
            "network": network_from(work, checkpoint_from(work, self.expert)),
            "reader": network_from(work, checkpoint_from(work, self.reader)),
        }
        pool = Stream("target", labels=False, for_teacher=True)
        return self.fit(work, model, {"unlabelled": pool})


def _has_generator(work: Work, name: str) -> bool:
    # A plan ends at the first query, before an active stage has a checkpoint to look at.
    stage = None if "/" in name else work.recipe.stage(name)
    learner = work.recipe.stage(stage.learner) if isinstance(stage, ActiveStage) else None
    return getattr(learner, "translates", False) or holds_generator(checkpoint_from(work, name))
