"""Stage a."""

from ..datamodules import Stream
from .runner.contract import File, Work
from .training import TrainingStage

_NETWORKS = {"segmentation": "Segmenter", "classification": "Classifier"}


class ExpertStage(TrainingStage):
    """Trains the expert on the labelled source domain. Its `target` scores are the paper's M2."""

    title = "expert alone (M2)"
    domain = "source"
    target_labels = "none"

    def train(self, work: Work) -> File:
        labels = work.recipe.labels
        chosen = self.model.get("network")
        class_path = chosen.get("class_path") if isinstance(chosen, dict) else None
        network = {"class_path": class_path or _NETWORKS[labels.task], "classes": len(labels)}
        model = {"class_path": "SupervisedModule", "network": network}
        return self.fit(work, model, {"labelled": Stream("source")})
