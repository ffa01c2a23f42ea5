"""What scoring recorded of each expert."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...core.cues import CUES, Cue
from ...core.tables import mean


@dataclass(frozen=True)
class ExpertRun:
    """One seed's expert on the original images. A class that has no IoU has NaN."""

    cue: Cue
    seed: int
    iou: dict[str, float]
    confusion: NDArray[np.int64]
    nll_by_class: NDArray[np.float64]
    """Summed over each class's pixels."""
    in_domain_miou: float = math.nan

    @classmethod
    def read(cls, cue: Cue, seed: int, scores: Path, split: str) -> ExpertRun:
        record, on_target = json.loads(scores.read_text(encoding="utf-8")), f"target/{split}"
        metrics = record["metrics"]
        return cls(
            cue,
            seed,
            {name: metrics.get(f"{on_target}/iou/{name}", math.nan) for name in record["classes"]},
            np.array(record["confusion"][on_target]),
            np.array(record["nll"][on_target]),
            metrics.get(f"{cue.source}/{split}/miou", math.nan),
        )

    @property
    def miou(self) -> float:
        return mean(self.iou.values())

    @property
    def pixels(self) -> NDArray[np.int64]:
        return self.confusion.sum(1)

    @property
    def nll(self) -> float:
        """The mean over all pixels, in nats."""
        return float(self.nll_by_class.sum() / self.pixels.sum())

    @property
    def class_nll(self) -> float:
        """The mean of each occurring class's own mean."""
        occurs = self.pixels > 0
        return float((self.nll_by_class[occurs] / self.pixels[occurs]).mean())


Study = dict[Cue, list[ExpertRun]]


def by_cue(runs: Sequence[ExpertRun]) -> Study:
    """In the thesis's order of cues."""
    grouped = {cue: [run for run in runs if run.cue == cue] for cue in CUES.values()}
    return {cue: seeds for cue, seeds in grouped.items() if seeds}
