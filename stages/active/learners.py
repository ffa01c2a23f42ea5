"""The stage that an episode trains."""

import copy

from ...core.errors import UserError
from ..runner.contract import Product, Stage, Work
from ..runner.settings import Settings, merge
from ..training import TrainingStage


def learner_of(
    work: Work, name: str, length: float = 1, model: Settings | None = None
) -> TrainingStage:
    """A copy of a stage that always trains, for a share of its iterations."""
    stage = copy.copy(work.recipe.stage(name))
    if not isinstance(stage, TrainingStage) or stage.target_labels != "subset":
        raise UserError(
            f"{name} does not train on the labelled subset, so a query would change nothing. Name "
            "a learner that does, such as stage_c."
        )
    stage.checkpoint, stage.model = None, merge(stage.model, model or {})
    stage.trainer = stage.trainer | {
        key: max(1, round(length * iterations))
        for key in ("max_steps", "val_check_interval")
        if isinstance(iterations := stage.trainer.get(key), int) and iterations > 0
    }
    return stage


class SampleEpisode(Stage):
    """A learner on one label, for the plan to check. The source stands in for a bare target."""

    def __init__(self, learner: TrainingStage) -> None:
        self.learner = learner

    def build(self, work: Work) -> Product:
        recipe = work.recipe
        name = "target" if recipe.dataset("target").labelled("train") else "source"
        labelled = [sample.name for sample in recipe.dataset(name).labelled("train")[:1]]
        with work.under(recipe.with_labels(labelled, recipe.general.seed, recipe.entry(name))):
            return self.learner.build(work)
