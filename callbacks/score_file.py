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
            write_text(self.path, json.dumps(cast(ScoringModule, pl_module).record()))

    on_test_end = on_validation_end
