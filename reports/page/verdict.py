"""Which model to use, judged on the target's validation images by a paired bootstrap."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ...core.errors import abridge
from ..summary import HEADLINES
from .recorded import RecordedStage

SPLIT = "target/val"
_DRAWS, _LEVEL, _FEWEST_IMAGES = 2000, 0.95, 5


class Standing(NamedTuple):
    """A model's validation score, and the interval of that less the leader's, all in percent."""

    stage: RecordedStage
    score: float
    low: float
    high: float
    competes: bool


@dataclass
class Verdict:
    headline: str
    reason: str
    leader: RecordedStage | None = None
    standings: list[Standing] = field(default_factory=list)
    metric: str = "miou"
    images: int = 0
    is_clear: bool = False


def judge(models: Sequence[RecordedStage]) -> Verdict:
    """The leader is the answer only if it is ahead of every other that had the same labels."""
    scored = [stage for stage in models if SPLIT in stage.scores.get("images", ())]
    if not scored:
        return Verdict(
            "No model can be recommended.",
            "None was scored on validation labels of the target. Label a few of its val images.",
        )
    metric = "miou" if f"{SPLIT}/miou" in scored[0].entry["metrics"] else "accuracy"
    rivals = [stage for stage in scored if not stage.entry.get("yardstick")] or scored
    leader = max(rivals, key=lambda stage: stage.entry["metrics"][f"{SPLIT}/{metric}"])
    # A folder may also hold stages from before the validation images changed.
    scored = [s for s in scored if s.scores["names"][SPLIT] == leader.scores["names"][SPLIT]]

    images = len(leader.scores["names"][SPLIT])
    weights, lead = draw_weights(images), 100 * leader.entry["metrics"][f"{SPLIT}/{metric}"]
    resampled = {
        s.name: pooled_scores(np.array(s.scores["images"][SPLIT]), weights) for s in scored
    }
    standings = []
    for stage in scored:
        differences = 100 * (resampled[stage.name] - resampled[leader.name])
        ends = np.nanquantile(differences, [(1 - _LEVEL) / 2, (1 + _LEVEL) / 2])
        score = 100 * stage.entry["metrics"][f"{SPLIT}/{metric}"]
        low, high = score - lead + _widening(images) * (ends - (score - lead))
        standings.append(Standing(stage, score, float(low), float(high), stage in rivals))
    standings.sort(key=lambda standing: (not standing.competes, -standing.score))
    return _worded(standings, metric, images)


def draw_weights(images: int) -> NDArray[np.float64]:
    """How often each resample holds each image. Neighbours by name are often neighbouring frames,
    so they are drawn in blocks."""
    block, rng = _block(images), np.random.default_rng(0)
    starts = rng.multinomial(round(images / block), np.full(images, 1 / images), _DRAWS)
    return np.sum([np.roll(starts, offset, 1) for offset in range(block)], 0, dtype=float)


def pooled_scores(counts: NDArray[np.int64], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mIoU or accuracy of each resample, from `ImageCounts`."""
    hits, true, predicted = (weights @ part for part in counts.swapaxes(0, 1))
    whole = true if counts.shape[2] == 1 else true + predicted - hits
    with np.errstate(invalid="ignore"):
        return np.nansum(hits / whole, 1) / (whole > 0).sum(1)


def _block(images: int) -> int:
    return int(np.cbrt(images))


def _widening(images: int) -> float:
    """A bootstrap of few blocks is too sure of itself, as a normal interval is beside Student's."""
    blocks, tail = max(images / _block(images), 2), (1 + _LEVEL) / 2
    return np.sqrt(blocks / (blocks - 1)) * special.stdtrit(blocks - 1, tail) / special.ndtri(tail)


def _worded(standings: list[Standing], metric: str, images: int) -> Verdict:
    first, *others = (standing for standing in standings if standing.competes)
    name, scores = first.stage.name, f"{first.score:.1f} {HEADLINES[metric]}"
    basis = f"on {images} validation image{'s' * (images != 1)}"
    level = [other for other in others if other.high >= 0 or images < _FEWEST_IMAGES]
    if not others:
        headline, reason = (
            f"Use {name}.",
            f"It is the only model to choose from, with {scores} {basis}.",
        )
    else:
        closest = (level or others)[0]
        margin = first.score - closest.score
        lead = f"{name} has {scores} {basis}, {margin:.1f} more than {closest.stage.name}"
        interval = f"{_LEVEL:.0%} interval {-closest.high:z.1f} to {-closest.low:z.1f}"
        reason = (
            f"{lead} ({interval})."
            if images >= _FEWEST_IMAGES
            else f"{lead}. That is too few images to tell."
        )
        tied = abridge([name, *(other.stage.name for other in level)], 3)
        headline = f"Too close to call: {tied}." if level else f"Use {name}."
    return Verdict(headline, reason, first.stage, standings, metric, images, not level)
