"""Checks that a training run is still sound."""

from lightning import LightningModule

from ..core.errors import ExplainedError


def require_finite_weights(module: LightningModule) -> None:
    """Called before a checkpoint is written, so that a bad one never replaces a good one."""
    if not all(parameter.isfinite().all() for parameter in module.parameters()):
        raise ExplainedError(
            f"Training diverged: weights are NaN or infinite at iteration {module.global_step}. "
            "Lower model.learning_rate."
        )
