"""How well each cue solves the task, overall and by class (Mütze, sections 5.5.3 to 5.5.7)."""

import math
from collections.abc import Sequence
from itertools import product
from operator import itemgetter
from typing import Any

import numpy as np

from ...core.cues import CUES, INGREDIENTS
from ...core.tables import Table, deviation, mean
from .expert_runs import ExpertRun, Study

CLEAR_LEAD, SLIGHT_LEAD = 0.10, 0.07
SIMILAR_MIOU = 0.05
"""Between runs that are further apart, a class's lead mostly repeats the overall one."""
_SHAPE_AND_TEXTURE = [("S", "T"), ("SHED", "T"), ("SRMV", "T"), ("SHS", "THS"), ("SRGB", "TRGB")]


def run_table(study: Study) -> Table:
    measures = ("seed", "miou", "in_domain_miou", "nll", "class_nll")
    runs = (run for seeds in study.values() for run in seeds)
    return [{"cue": run.cue.name} | {name: getattr(run, name) for name in measures} for run in runs]


def miou_table(study: Study) -> Table:
    """From the weakest cue up. `gap` is what a cue loses against `O` (equation 5.5)."""
    all_cues = mean(run.miou for run in study.get(CUES["O"], []))
    rows = [
        {
            "cue": cue.name,
            "title": cue.title,
            **{f"has_{name}": int(name in cue.ingredients) for name in INGREDIENTS},
            "seeds": len(runs),
            "miou": mean(run.miou for run in runs),
            "miou_sd": deviation(run.miou for run in runs),
            "gap": all_cues - mean(run.miou for run in runs),
            "in_domain_miou": mean(run.in_domain_miou for run in runs),
            "in_domain_sd": deviation(run.in_domain_miou for run in runs),
        }
        for cue, runs in study.items()
    ]
    return sorted(rows, key=itemgetter("miou"))


def gap_table(study: Study) -> Table:
    """The column's mIoU less the row's. In equation 5.7, the common reference cancels."""
    scores = {row["cue"]: row["miou"] for row in miou_table(study)}
    return [
        {"cue": cue} | {other: scores[other] - scores[cue] for other in scores} for cue in scores
    ]


def importance_table(study: Study) -> Table:
    """What removing one ingredient costs each expert that has it (equation 5.6)."""
    scores = {cue: mean(run.miou for run in runs) for cue, runs in study.items()}
    return [
        {
            "removed": name,
            "from": more.name,
            "leaves": less.name,
            "loss": scores[more] - scores[less],
        }
        for name, more, less in product(INGREDIENTS, reversed(scores), scores)
        if less.is_nested_in(more) and more.ingredients - less.ingredients == {name}
    ]


def class_table(study: Study) -> Table:
    """Mean IoU over the seeds, with the commonest class first."""
    return [
        {"class": name, "pixel_share": share}
        | {cue.name: mean(run.iou[name] for run in runs) for cue, runs in study.items()}
        for name, share in _class_shares(study).items()
    ]


def dominance_table(study: Study, without_texture: Sequence[str] = ()) -> Table:
    """Shape against texture in the same view, by class, between the two runs of closest mIoU."""
    rows = []
    for names in _SHAPE_AND_TEXTURE:
        if pairs := list(product(*(study.get(CUES[name], []) for name in names))):
            shape, texture = min(pairs, key=lambda pair: abs(pair[0].miou - pair[1].miou))
            rows += [
                _duel(name, shape, texture, name not in without_texture)
                for name in _class_shares(study)
            ]
    return rows


def confusion_table(runs: list[ExpertRun]) -> Table:
    """For each true class, the share of its pixels that went to each class, over all seeds."""
    counts, names = np.sum([run.confusion for run in runs], axis=0), list(runs[0].iou)
    shares = counts / np.where(counts.any(1), counts.sum(1), np.nan)[:, None]
    return [
        {"true class": name} | dict(zip(names, row.tolist(), strict=True))
        for name, row in zip(names, shares, strict=True)
    ]


def _duel(name: str, shape: ExpertRun, texture: ExpertRun, was_taught: bool) -> dict[str, Any]:
    lead = shape.iou[name] - texture.iou[name] if was_taught else math.nan
    leader = "shape" if lead > 0 else "texture"
    margin = 0 if math.isnan(lead) else round(abs(lead), 9)
    verdict = leader if margin >= CLEAR_LEAD else f"{leader}, slightly"
    return {
        "shape": shape.cue.name,
        "texture": texture.cue.name,
        "shape_seed": shape.seed,
        "texture_seed": texture.seed,
        "miou_lead": shape.miou - texture.miou,
        "miou_is_similar": int(abs(shape.miou - texture.miou) <= SIMILAR_MIOU),
        "class": name,
        "shape_iou": shape.iou[name],
        "texture_iou": texture.iou[name],
        "lead": lead,
        "dominant": verdict if margin >= SLIGHT_LEAD else "",
    }


def _class_shares(study: Study) -> dict[str, float]:
    run = next(iter(study.values()))[0]
    shares = zip(run.iou, (run.pixels / run.pixels.sum()).tolist(), strict=True)
    return dict(sorted(shares, key=lambda entry: -entry[1]))
