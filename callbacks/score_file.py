"""Scores as a file."""

import json
from pathlib import Path
from typing import cast

from lightning import Callback, LightningModule, Trainer

from ..core.files import write_text
from ..lightning_modules import ScoringModule


class ScoreFile(Callback):
    """Writes the record of a `validate` or `test` run as JSON, with each split's image names."""

    def __init__(self, path: Path, names: dict[str, list[str]]) -> None:
        self.path, self.names = path, names

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.is_global_zero:
            record = cast(ScoringModule, pl_module).record() | {"names": self.names}
            write_text(self.path, json.dumps(record))

    on_test_end = on_validation_end
