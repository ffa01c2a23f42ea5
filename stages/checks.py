"""Checks of a stage's config that go beyond types, shared by the runner and LightningCLI."""

from typing import Any

from ..core.errors import require
from ..datamodules import StreamsDataModule
from ..lightning_modules import ScoringModule, TrainingModule

# These would end a run early or skip data, and the result would still pass for a whole one.
_REFUSED_TRAINER_SETTINGS = (
    "fast_dev_run",
    "limit_test_batches",
    "limit_train_batches",
    "max_epochs",
    "max_time",
    "min_epochs",
    "overfit_batches",
    "sync_batchnorm",
    "use_distributed_sampler",
)
_STRATEGIES = ("auto", "ddp", "ddp_find_unused_parameters_false", "ddp_find_unused_parameters_true")
_PRECISIONS = ("None", "32", "32-true", "bf16", "bf16-mixed", "16", "16-mixed")


def check_settings(command: str, settings: Any, data: StreamsDataModule) -> None:
    """Refuse what is wrong only in combination, or only for cuebridge."""
    trainer = settings.trainer
    for name in _REFUSED_TRAINER_SETTINGS:
        require(
            trainer[name] is None or not (trainer[name] or name.startswith("limit")),
            f"trainer.{name} does not apply. The length of a run is trainer.max_steps, and data "
            "and batch norm are shared between devices without a setting.",
        )
    require(
        not isinstance(trainer.strategy, str) or trainer.strategy in _STRATEGIES,
        f"trainer.strategy is {trainer.strategy!r}. Choose from: {', '.join(_STRATEGIES)}.",
    )
    require(
        str(trainer.precision) in _PRECISIONS,
        f"trainer.precision is {trainer.precision}. Choose from: 32-true, bf16-mixed, 16-mixed.",
    )
    if command == "predict":
        return
    if command != "fit":
        splits = data.validate_on if command == "validate" else data.test_on
        require(bool(data.scored(splits)), f"There are no labels to {command} on in {splits}.")
        return
    require(
        trainer.max_steps >= 1,
        f"trainer.max_steps, the number of iterations, must be 1 or more, not {trainer.max_steps}.",
    )
    require(trainer.accumulate_grad_batches >= 1, "accumulate_grad_batches must be 1 or more.")
    require(trainer.log_every_n_steps >= 1, "trainer.log_every_n_steps must be 1 or more.")
    require(
        trainer.check_val_every_n_epoch == 1,
        "A run has no epochs. Set trainer.val_check_interval in place of check_val_every_n_epoch.",
    )
    interval = trainer.val_check_interval
    require(
        not isinstance(interval, int) or interval <= trainer.max_steps,
        f"trainer.val_check_interval is {interval}, past the run's end. Give a share, such as 0.2.",
    )
    require(
        settings.keep == "last"
        or (bool(data.scored(data.validate_on[:1])) and trainer.limit_val_batches != 0),
        f"keep: best needs labels in {data.validate_on[:1]}. Add some, or use keep: last.",
    )


def check_pairing(module: ScoringModule, data: StreamsDataModule) -> None:
    pipeline = module.pipeline
    require(
        pipeline.labels.names == data.labels.names,
        f"The model has the classes {pipeline.labels.names}, but the data has {data.labels.names}.",
    )
    require(
        not isinstance(module, TrainingModule) or pipeline.geometry == data.domain.geometry,
        "model.geometry differs from the dataset's resize, scale, crop or ignore. Change both.",
    )
