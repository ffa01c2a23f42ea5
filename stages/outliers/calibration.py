"""Choosing an outlier score and its threshold on held-out frames."""

import json
from pathlib import Path
from typing import Any

from ...core.files import link_or_copy, write_text
from ...inference import load_pipeline
from ...networks.base import checkpoint_of
from ...networks.outlier_scores import SCORES, ScoreName
from ..lightning_cli import MODEL
from ..runner.contract import File, Job, Launch
from .datasets import INLIERS, PASTED

_RECORD = "calibration.json"


class Calibrate(Job):
    """Writes the checkpoint again, with the score of the highest AP and that score's threshold.

    `held_out` is the record of scoring it on `INLIERS` and `PASTED`.
    """

    verb, outputs, incidental = "calibrate", (MODEL, _RECORD), True

    def __init__(self, checkpoint: File, held_out: File, score: ScoreName | None) -> None:
        self.checkpoint, self.held_out, self.score = checkpoint, held_out, score

    def identity(self) -> Any:
        return self.checkpoint.known_digest(), self.held_out.known_digest(), self.score

    def rehearse(self, folder: Path) -> None:
        link_or_copy(self.checkpoint.path, folder / MODEL)

    def run(self, folder: Path, launch: Launch) -> None:
        held_out = json.loads(self.held_out.read_text())
        precision = {name: held_out["metrics"][f"{PASTED}/ap/{name}"] for name in SCORES}
        score = self.score or max(precision, key=precision.__getitem__)
        threshold = held_out["outliers"][INLIERS]["threshold"][score]

        pipeline = load_pipeline(self.checkpoint.path)
        pipeline.open_set().calibrate(score, threshold)
        checkpoint_of({"pipeline": pipeline}).write(folder / MODEL)
        record = {"score": score, "threshold": threshold, "held_out_ap": precision}
        write_text(folder / _RECORD, json.dumps(record, indent=2) + "\n")
