"""The score that a sweep chooses on."""

from collections.abc import Iterable, Sequence

import torch

from ...core.errors import require, suggest
from ...lightning_modules.metrics import class_scores
from .recipe import Recipe
from .walk import Visit

OBJECTIVE = "objective"
_FURTHER_METRICS = ("pq", "ap", "fpr95", "auroc")
_MADE_BY_A_STAGE = ("pasted", "decoys")


def score_name(recipe: Recipe, wanted: Sequence[str], metric: str = OBJECTIVE) -> str:
    """A sweep's metric as `<stage>/<dataset>/val/<metric>`."""
    if metric != OBJECTIVE:
        return metric
    return f"{wanted[0]}/target/val/{recipe.labels.headline_metric}"


def check_objective(
    recipe: Recipe, wanted: Sequence[str], plan: Sequence[Visit], metric: str, swept: Iterable[str]
) -> None:
    """Refuse, before anything trains, a sweep that would have nothing to choose on."""
    stage, dataset, _, score = f"{score_name(recipe, wanted, metric)}/".split("/", 3)
    inputs = {visit.name: visit.inputs for visit in plan}
    require(stage in inputs, f"The sweep's metric needs {stage}, which its trials do not run.")
    product = next(visit.product for visit in plan if visit.name == stage)
    require(
        product is None or bool(product.checkpoint),
        f"{stage} has no model to score. Name another stage first, or another metric.",
    )
    is_made = dataset in _MADE_BY_A_STAGE and dataset not in recipe.layouts
    require(
        is_made or bool(recipe.dataset(dataset).labelled("val")),
        f"A sweep chooses on validation, but datasets.{dataset} has no val labels. Add some.",
    )
    score, perfect = score.removesuffix("/"), torch.eye(len(recipe.labels))
    known = [*class_scores(perfect, recipe.labels, recipe.general.class_subsets), *_FURTHER_METRICS]
    known += [f"pq/{name}" for name in recipe.labels.names]
    require(score in known, f"A sweep cannot choose on {score!r}. {suggest(score, known)}")

    upstream = [stage]
    for name in upstream:
        upstream += [needed for needed in inputs.get(name, []) if needed not in upstream]
    # An episode trains by its learner's settings, without having it as an input.
    upstream += [getattr(recipe.stages.get(name), "learner", name) for name in upstream]
    varied = {name.partition(".")[0] for name in swept}
    require(
        not varied <= set(recipe.stages) - set(upstream),
        f"The sweep varies {', '.join(sorted(varied))}, which has no bearing on {stage}'s score. "
        "Name that stage first in the command, or name one of its scores as the metric.",
    )
