"""Likelihoods of the experts, and deviances between nested ones (Mütze, section 5.5.10)."""

from collections.abc import Iterator
from itertools import pairwise, product

from ...core.cues import CUES, Cue
from ...core.tables import Table, deviation, mean
from .expert_runs import Study

FORMS = {"nll": "over all pixels", "class_nll": "averaged by class"}


def likelihood_table(study: Study) -> Table:
    """In nats per pixel, from the worst expert to the best."""
    rows = [
        {"cue": cue.name}
        | {form: mean(getattr(run, form) for run in runs) for form in FORMS}
        | {f"{form}_sd": deviation(getattr(run, form) for run in runs) for form in FORMS}
        for cue, runs in study.items()
    ]
    return sorted(rows, key=lambda row: row["nll"], reverse=True)


def deviance_table(study: Study) -> Table:
    """Twice the NLL that the larger of two nested experts saves (equation 5.9)."""
    plain, by_class = (_losses(study, form) for form in FORMS)
    return [
        {
            "nested": less.name,
            "within": more.name,
            "added": _added(less, more),
            "deviance": 2 * (plain[less] - plain[more]),
            "class_deviance": 2 * (by_class[less] - by_class[more]),
        }
        for less, more in product(study, study)
        if less.is_nested_in(more)
    ]


def waterfall_table(study: Study) -> Table:
    """From `none` to V or HS, and then each time to the best expert that has one more cue."""
    rows = []
    for form, start in product(FORMS, (CUES["V"], CUES["HS"])):
        losses = _losses(study, form)
        if CUES["none"] in losses and start in losses:
            rows += [
                {
                    "form": form,
                    "start": start.name,
                    "added": _added(less, more),
                    "expert": more.name,
                    "deviance": 2 * (losses[less] - losses[more]),
                    "total": 2 * (losses[CUES["none"]] - losses[more]),
                }
                for less, more in pairwise([CUES["none"], *_best_path(start, losses)])
            ]
    return rows


def _best_path(cue: Cue, losses: dict[Cue, float]) -> Iterator[Cue]:
    yield cue
    # Edge maps and textureless renderings have no form with colour, so they lead nowhere.
    larger = [c for c in losses if cue.is_nested_in(c) and c.source not in ("edges", "textureless")]
    if larger:
        yield from _best_path(min(larger, key=lambda c: (len(c.ingredients), losses[c])), losses)


def _losses(study: Study, form: str) -> dict[Cue, float]:
    return {cue: mean(getattr(run, form) for run in runs) for cue, runs in study.items()}


def _added(less: Cue, more: Cue) -> str:
    return " and ".join(sorted(more.ingredients - less.ingredients))
