"""LightningCLI for one stage's config. The runner and `cuebridge fit` both train through it."""

from pathlib import Path
from typing import Any

from lightning import Callback, Trainer
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.plugins.environments import (
    ClusterEnvironment,
)

from ..callbacks import (
    CSVLog,
    FinalCheckpoint,
    Keep,
    Progress,
    RatingFile,
    ResumeCheckpoint,
    SamplePanels,
    ScoreFile,
    StopOnDivergence,
    WatchTranslations,
)
from ..core.checkpoint import Checkpoint, is_intact, read_tensors
from ..core.errors import require, unwrapping_user_errors
from ..core.files import fresh_name, write_text
from ..datamodules import StreamsDataModule
from ..lightning_modules import ScoringModule, TrainingModule
from .checks import check_pairing, check_settings
from .process import cluster_environment, keep_freed_memory, quieten_lightning, share_cores
from .runner.settings import explaining_settings

CONFIG, MODEL, RESUME, SCORES = "config.yaml", "model.ckpt", "resume.ckpt", "scores.json"
RATINGS = "ratings.safetensors"

TRAINER_DEFAULTS: dict[str, Any] = {
    "devices": 1,
    "enable_checkpointing": False,
    "enable_model_summary": False,
    "log_every_n_steps": 10,
    "num_sanity_val_steps": 0,
    "use_distributed_sampler": False,
    "val_check_interval": 0.2,
}


class StageCLI(LightningCLI):
    """Runs `fit`, `validate`, `test` or `predict`, and writes everything into one folder.

    Args:
        args: The command line.
        folder: Where to write. By default, a fresh folder under `trainer.default_root_dir`.
        title: What the progress bar shows.
    """

    datamodule: StreamsDataModule

    def __init__(self, args: list[str], folder: Path | None = None, title: str = "") -> None:
        self._command, self._given_folder, self._title = args[0], folder, title or args[0]
        quieten_lightning()
        keep_freed_memory()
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

    def subcommands(self) -> dict[str, set[str]]:  # type: ignore[override]
        """Only the one that was asked for, since each takes a while to set up."""
        return {self._command: LightningCLI.subcommands()[self._command] | {"weights_only"}}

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
        command = self._command
        settings, trainer = self.config[command], self.config_init[command].trainer
        check_settings(command, settings, self.datamodule)
        parent = Path(trainer.default_root_dir or f"runs/{command}")
        self.folder = self._given_folder or parent / fresh_name()

        callbacks = self._writers(command, settings)
        if trainer.enable_progress_bar is not False:
            callbacks.append(Progress(self._title))
        loggers = [CSVLog(self.folder)] if command == "fit" else []
        plugins = _listed(trainer.plugins)
        if not any(isinstance(plugin, ClusterEnvironment) for plugin in plugins):
            plugins.append(cluster_environment())
        return super().instantiate_trainer(
            callbacks=callbacks + _listed(trainer.callbacks),
            logger=loggers + _listed(trainer.logger) or False,
            plugins=plugins,
            default_root_dir=self.folder,
        )

    def after_instantiate_classes(self) -> None:
        check_pairing(self.model, self.datamodule)
        share_cores(self.trainer.num_devices)

    def fit(self, ckpt_path: str | None = None, **kwargs: Any) -> None:
        if ckpt_path:
            require(
                not Path(ckpt_path).is_file() or is_intact(Path(ckpt_path)),
                f"{ckpt_path} is damaged, or is no checkpoint. Restore it from a copy. Without "
                "it, the stage trains from its start.",
            )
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
        if not self._given_folder:
            self.datamodule.check_scored(self.datamodule.test_on)
        self._announce_folder()
        self.trainer.test(**kwargs)

    def predict(self, **kwargs: Any) -> None:
        self.trainer.predict(self.model, datamodule=self.datamodule, return_predictions=False)

    def _writers(self, command: str, settings: Any) -> list[Callback]:
        """The callbacks that write the command's files."""
        if command == "predict":
            return [RatingFile(self.folder / RATINGS)]
        data = self.datamodule
        splits = data.test_on if command == "test" else data.validate_on
        writers: list[Callback] = []
        if self.model.false_alarms is None:  # or else the threshold to draw by is yet to be found
            writers.append(SamplePanels(self.folder, data.domain, data.scored(splits)))
        if command != "fit":
            return [*writers, ScoreFile(self.folder / SCORES, data.scored_names(splits))]
        judge = data.validate_on[0] if settings.keep == "best" else None
        return [
            *writers,
            StopOnDivergence(self.folder / RESUME),
            WatchTranslations(self._title),
            FinalCheckpoint(self.folder / MODEL, judge),
            ResumeCheckpoint(self.folder / RESUME, settings.resume_seconds),
        ]

    def _load_weights(self, ckpt_path: str | None) -> None:
        """Without `--ckpt_path`, plain LightningCLI would score the weights before training."""
        if not isinstance(self.model, TrainingModule) and not ckpt_path:
            return
        configs = self.config[self._command].config or []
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


def _listed(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value.copy()
    return [] if value is None or isinstance(value, bool) else [value]
