"""A pool's ratings as a file."""

from pathlib import Path
from typing import cast

from lightning import Callback, LightningModule, Trainer
from safetensors.torch import load_file, save

from ..core.files import atomic_path
from ..lightning_modules import QueryModule
from ..lightning_modules.query import Ratings


class RatingFile(Callback):
    """Gathers the ratings of a `predict` run from all ranks, and writes them once."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def on_predict_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        ratings = cast(QueryModule, pl_module).gather()
        if trainer.is_global_zero:
            with atomic_path(self.path) as scratch:
                scratch.write_bytes(save(ratings._asdict()))

    def read(self) -> Ratings:
        return Ratings(**load_file(self.path))
