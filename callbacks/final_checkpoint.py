"""The checkpoint that a stage hands on."""

from pathlib import Path
from typing import Any, Literal, cast

from lightning import Callback, LightningModule, Trainer

from ..core.errors import require
from ..lightning_modules import ScoringModule

Keep = Literal["last", "best"]


class FinalCheckpoint(Callback):
    """Writes the last weights, or those that scored best on the validation split `judge`."""

    def __init__(self, path: Path, judge: str | None = None) -> None:
        self.path, self.judge = path, judge
        self._best_score = -1.0
        self._best_weights: dict[str, Any] = {}

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.judge is None or trainer.sanity_checking:
            return
        module = cast(ScoringModule, pl_module)
        score = module.headline(self.judge)
        if score > self._best_score:
            weights = module.state_dict().items()
            self._best_score = score
            self._best_weights = {key: tensor.to("cpu", copy=True) for key, tensor in weights}

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.judge is not None:
            require(
                bool(self._best_weights),
                "keep: best, but the run ended before any validation. Lower val_check_interval.",
            )
            pl_module.load_state_dict(self._best_weights)
        if trainer.is_global_zero:
            cast(ScoringModule, pl_module).checkpoint().write(self.path)

    def state_dict(self) -> dict[str, Any]:
        return {"score": self._best_score, "weights": self._best_weights}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if self.judge is not None:
            self._best_score, self._best_weights = state_dict["score"], state_dict["weights"]
