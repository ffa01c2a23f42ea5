"""The baselines: the expert's architecture, trained directly on target labels."""

from typing import Any, Literal

from ..core.digests import digest_of
from ..datamodules import Stream
from ..inference.loading import network_spec
from .runner.contract import File, Work
from .training import TrainingStage, checkpoint_from, loader, network_from

_TITLES = {
    "scratch": "from scratch, same labels (M3)",
    "finetune": "expert fine-tuned, same labels",
    "oracle": "from scratch, all labels",
}


class BaselineStage(TrainingStage):
    """Trains a network of the expert's form on target labels.

    Args:
        kind: `scratch` and `finetune` use the labelled subset, and start from new weights or from
            the expert's. `oracle` starts from new weights and uses every label.
        expert: The stage whose network is the model.
    """

    def __init__(
        self,
        kind: Literal["scratch", "finetune", "oracle"],
        expert: str = "stage_a",
        **settings: Any,
    ) -> None:
        self.title = _TITLES[kind]
        super().__init__(**settings)
        self.kind, self.expert = kind, expert
        self.target_labels = "all" if kind == "oracle" else "subset"

    def train(self, work: Work) -> File:
        stream = Stream("target", only=None if self.kind == "oracle" else work.recipe.labelled)
        expert = checkpoint_from(work, self.expert)
        if self.kind == "finetune":
            network = network_from(work, expert)
        else:
            network = loader("load_untrained", checkpoint=_architecture_of(expert))
        model = {"class_path": "SupervisedModule", "network": network}
        return self.fit(work, model, {"labelled": stream})


def _architecture_of(checkpoint: File) -> File:
    """The same file, identified by its network's form alone, since the weights are not used."""
    if not checkpoint.path.exists():
        return checkpoint
    return File(checkpoint.path, digest_of(network_spec(checkpoint.path)))
