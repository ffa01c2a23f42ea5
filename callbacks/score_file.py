"""Scores as a file."""

import json
from pathlib import Path
from typing import cast

from lightning import Callback, LightningModule, Trainer

from ..core.files import write_text
from ..lightning_modules import ScoringModule


class ScoreFile(Callback):
    """Writes the metrics and confusion matrices of a `validate` or `test` run as JSON."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.is_global_zero:
            module = cast(ScoringModule, pl_module)
            record = {
                "classes": module.pipeline.labels.names,
                "metrics": module.scores,
                "confusion": {
                    split: counts.tolist() for split, counts in module.confusions.items()
                },
            }
            write_text(self.path, json.dumps(record))

    on_test_end = on_validation_end
