"""LightningCLI for one stage's config. The runner and `cuebridge fit` both train through it."""

import ctypes
import logging
import os
import platform
import warnings
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)

from ..callbacks import (
    CSVLog,
    FinalCheckpoint,
    Keep,
    Progress,
    ResumeCheckpoint,
    SamplePanels,
    ScoreFile,
)
from ..core.checkpoint import Checkpoint, read_tensors
from ..core.errors import require, unwrapping_user_errors
from ..core.files import fresh_name, write_text
from ..datamodules import StreamsDataModule
from ..lightning_modules import ScoringModule, TrainingModule
from .runner.settings import explaining_settings

CONFIG, MODEL, RESUME, SCORES = "config.yaml", "model.ckpt", "resume.ckpt", "scores.json"

TRAINER_DEFAULTS: dict[str, Any] = {
    "devices": 1,
    "enable_checkpointing": False,
    "enable_model_summary": False,
    "log_every_n_steps": 10,
    "num_sanity_val_steps": 0,
    "use_distributed_sampler": False,
    "val_check_interval": 0.2,
}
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
_ADVICE_THAT_DOES_NOT_APPLY = (
    "LightningCLI's args parameter",
    ".*does not have many workers",
    ".*module.s. in eval mode",
    ".*your dataloader is not resumable",
    ".*is smaller than the logging interval",
    ".*it is recommended to use `Trainer.devices=1",
    ".*LeafSpec",
    "Total length of `list` across ranks is zero",
)


class StageCLI(LightningCLI):
    """Runs `fit`, `validate` or `test`, and writes everything into one folder.

    Args:
        args: The command line.
        folder: Where to write. By default, a fresh folder under `trainer.default_root_dir`.
        title: What the progress bar shows.
    """

    datamodule: StreamsDataModule

    def __init__(self, args: list[str], folder: Path | None = None, title: str = "") -> None:
        self._given_folder, self._title = folder, title or args[0]
        quieten_lightning()
        _keep_freed_memory()
        super().__init__(
            ScoringModule,
            StreamsDataModule,
            args=args,
            subclass_mode_model=True,
            subclass_mode_data=True,
            trainer_defaults=TRAINER_DEFAULTS,
            seed_everything_default=0,
            save_config_callback=None,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
            parser_kwargs={"prog": "cuebridge", "exit_on_error": False},
        )

    @staticmethod
    def subcommands() -> dict[str, set[str]]:
        available = LightningCLI.subcommands()
        return {name: available[name] | {"weights_only"} for name in ("fit", "validate", "test")}

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        add_stage_arguments(parser)

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        with explaining_settings():
            super().parse_arguments(parser, args)

    def instantiate_classes(self) -> None:
        with unwrapping_user_errors():
            super().instantiate_classes()

    def _parse_ckpt_path(self) -> None:
        """LightningCLI would lay a checkpoint's settings over the user's flags. Flags win here."""

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        command = str(self.subcommand)
        settings, trainer = self.config[command], self.config_init[command].trainer
        check_settings(command, settings, self.datamodule)
        parent = Path(trainer.default_root_dir or f"runs/{command}")
        self.folder = self._given_folder or parent / fresh_name()

        callbacks: list[Callback] = [SamplePanels(self.folder, self.datamodule.domain)]
        if command == "fit":
            judge = self.datamodule.validate_on[0] if settings.keep == "best" else None
            callbacks.append(FinalCheckpoint(self.folder / MODEL, judge))
            callbacks.append(ResumeCheckpoint(self.folder / RESUME, settings.resume_seconds))
        else:
            callbacks.append(ScoreFile(self.folder / SCORES))
        if trainer.enable_progress_bar is not False:
            callbacks.append(Progress(self._title))
        loggers = [CSVLog(self.folder)] if command == "fit" else []
        plugins = _listed(trainer.plugins)
        if not any(isinstance(plugin, ClusterEnvironment) for plugin in plugins):
            plugins.append(_cluster_environment())
        return super().instantiate_trainer(
            callbacks=callbacks + _listed(trainer.callbacks),
            logger=loggers + _listed(trainer.logger) or False,
            plugins=plugins,
            default_root_dir=self.folder,
        )

    def after_instantiate_classes(self) -> None:
        check_pairing(self.model, self.datamodule)
        ranks = self.trainer.num_devices
        if ranks > 1 and "OMP_NUM_THREADS" not in os.environ:
            torch.set_num_threads(max(1, torch.get_num_threads() // ranks))

    def fit(self, ckpt_path: str | None = None, **kwargs: Any) -> None:
        if ckpt_path:
            require(
                "optimizer_states" in read_tensors(Path(ckpt_path)),
                f"{ckpt_path} holds finished weights. --ckpt_path goes on from a {RESUME}.",
            )
        if self.trainer.is_global_zero and not self._given_folder:
            self.datamodule.check_files(self.datamodule.validate_on)
            settings = self.config.fit.clone()
            del settings["ckpt_path"]
            write_text(self.folder / CONFIG, self._parser("fit").dump(settings, skip_unset=False))
        self._announce_folder()
        self.trainer.fit(ckpt_path=ckpt_path, weights_only=True, **kwargs)

    def validate(self, ckpt_path: str | None = None, **kwargs: Any) -> None:
        self._load_weights(ckpt_path)
        self._announce_folder()
        self.trainer.validate(**kwargs)

    def test(self, ckpt_path: str | None = None, **kwargs: Any) -> None:
        self._load_weights(ckpt_path)
        self._announce_folder()
        self.trainer.test(**kwargs)

    def _load_weights(self, ckpt_path: str | None) -> None:
        """Without `--ckpt_path`, plain LightningCLI would score the weights before training."""
        if type(self.model) is ScoringModule and not ckpt_path:
            return
        configs = self.config[str(self.subcommand)].config or []
        beside = [Path(config.absolute).with_name(MODEL) for config in configs]
        found = [Path(ckpt_path)] if ckpt_path else [path for path in beside if path.exists()]
        require(bool(found), f"There is no {MODEL} beside the config. Name one with --ckpt_path.")
        self.model.load_weights(Checkpoint.read(found[0]), str(found[0]))

    def _announce_folder(self) -> None:
        if self.trainer.is_global_zero and not self._given_folder:
            print(f"Writing to {self.folder}", flush=True)


def add_stage_arguments(parser: LightningArgumentParser) -> None:
    parser.add_argument(
        "--keep",
        type=Keep,
        default="last",
        help="Which weights to keep: the last, or the best on the first validation split.",
    )
    parser.add_argument(
        "--resume_seconds", type=float, default=300.0, help="Time between resume checkpoints."
    )
    parser.link_arguments("seed_everything", "data.init_args.seed")


def check_settings(command: str, settings: Any, data: StreamsDataModule) -> None:
    """Refuse what is wrong only in combination, or only for cuebridge."""
    trainer = settings.trainer
    for name in _REFUSED_TRAINER_SETTINGS:
        require(
            not trainer[name],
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
        f"model.geometry.resize is {pipeline.geometry.resize}, but the dataset's resize is "
        f"{data.domain.geometry.resize}. Change both.",
    )


def quieten_lightning() -> None:
    for package in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(package).setLevel(logging.WARNING)
    for advice in _ADVICE_THAT_DOES_NOT_APPLY:
        warnings.filterwarnings("ignore", advice)


def _cluster_environment() -> ClusterEnvironment:
    """Only a step of several tasks has its ranks from SLURM.

    Lightning assumes so in every SLURM job, and would run `devices=4` there as a single rank.
    """
    if TorchElasticEnvironment.detect():
        return TorchElasticEnvironment()
    if int(os.environ.get("SLURM_STEP_NUM_TASKS", "1")) > 1 and "LOCAL_RANK" not in os.environ:
        return SLURMEnvironment(auto_requeue=False)
    return LightningEnvironment()


def _keep_freed_memory() -> None:
    """glibc returns each freed activation to the kernel, and faults it in again the next step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 2**30)
        mallopt(mmap_threshold, 2**25)


def _listed(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value.copy()
    return [] if value is None or isinstance(value, bool) else [value]
