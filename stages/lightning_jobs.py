"""Jobs that are one LightningCLI command: training a module, and scoring a checkpoint."""

import json
from abc import ABC
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar

from lightning import Trainer
from lightning.pytorch.cli import LightningArgumentParser
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from ..core.devices import fastest_precision
from ..core.errors import UserError
from ..core.files import flush_to_disk
from ..core.text import to_yaml
from ..datamodules import StreamsDataModule
from ..lightning_modules import ScoringModule
from .checks import check_pairing, check_settings
from .lightning_cli import (
    CONFIG,
    MODEL,
    RESUME,
    SCORES,
    TRAINER_DEFAULTS,
    add_stage_arguments,
)
from .runner.class_paths import expand, expand_arguments, instantiate
from .runner.contract import File, Job, Launch, Room
from .runner.launch import check_nodes
from .runner.settings import Settings, explaining_settings, merge, substitute

PLACEMENT = ("accelerator", "devices", "num_nodes", "strategy")
"""The Trainer's settings that say where a job runs."""
_NOT_IN_THE_KEY = {
    *PLACEMENT,
    "benchmark",
    "default_root_dir",
    "detect_anomaly",
    "enable_model_summary",
    "enable_progress_bar",
    "log_every_n_steps",
    "logger",
    "num_sanity_val_steps",
    "profiler",
}
_OBJECTS = {"callbacks", "logger", "plugins", "profiler", "strategy"}
_VALIDATION = {"limit_val_batches", "val_check_interval"}
_PANEL_BYTES = 300_000


def may_choose_on_validation(keep: str, trainer: Settings) -> bool:
    """Any callback may, as EarlyStopping does."""
    return keep == "best" or bool(trainer.get("callbacks"))


class LightningJob(Job, ABC):
    """Runs a LightningCLI config in which `File`s stand for the paths of other jobs' outputs."""

    command: ClassVar[str]
    config_name: ClassVar[str]

    def __init__(self, config: Settings) -> None:
        # Parsing is slow, and paths differ between the plan and the run. Placeholders do not.
        self._files: dict[str, File] = {}
        config = substitute(config, self._placeholder)
        config["trainer"] = expand_arguments(config["trainer"], Trainer, "trainer")
        if (trainer := config["trainer"]).get("precision") == "auto":
            trainer["precision"] = fastest_precision(str(trainer.get("accelerator", "auto")))
        config["model"] = expand(config["model"], ScoringModule, "model")
        config["data"] = expand(config["data"], StreamsDataModule, "data")
        self._config = _with_defaults(json.dumps(config))

    def config(self, describe: Callable[[File], str] = lambda file: str(file.path)) -> Settings:
        """The config with our defaults filled in, and each file as `describe` gives it."""
        described = {placeholder: describe(file) for placeholder, file in self._files.items()}
        return substitute(self._config, lambda leaf: described.get(leaf, leaf))

    @cached_property
    def data(self) -> StreamsDataModule:
        config = self.config()
        settings = merge(config["data"], {"seed": config["seed_everything"]})
        return instantiate(StreamsDataModule, settings, "data")

    def notes(self) -> Mapping[str, str]:
        return {self.config_name: to_yaml(self.config())}

    def launch(self, folder: Path, launch: Launch, *flags: str) -> None:
        args = [self.command, "--config", str(folder / self.config_name), *flags]
        trainer = self._placed_trainer()
        launch(args, devices=trainer.num_devices, nodes=trainer.num_nodes)

    def build(self) -> tuple[Any, int]:
        """Check the whole config as LightningCLI will. Gives the module and the number of ranks."""
        parser = _parser()
        with explaining_settings():
            settings = parser.parse_object(self.config())
        check_settings(self.command, settings, self.data)
        module = instantiate(ScoringModule, merge(self.config()["model"]), "model")
        check_pairing(module, self.data)
        trainer = self._placed_trainer()
        return module, trainer.num_devices * trainer.num_nodes

    def _placed_trainer(self) -> Trainer:
        """A Trainer that checks the plain settings and counts the devices, and is never run."""
        settings = {"num_nodes": 1} | TRAINER_DEFAULTS | self._config["trainer"]
        check_nodes(settings["num_nodes"])
        plain = {key: value for key, value in settings.items() if key not in _OBJECTS}
        try:
            return Trainer(**plain, logger=False, plugins=[LightningEnvironment()])
        except (MisconfigurationException, TypeError, ValueError) as error:
            raise UserError(f"trainer: {error}") from error

    def _placeholder(self, leaf: Any) -> Any:
        if not isinstance(leaf, File):
            return leaf
        placeholder = f"<file {len(self._files)}>"
        self._files[placeholder] = leaf
        return placeholder


class Train(LightningJob):
    verb, command, config_name, outputs = "train", "fit", CONFIG, (MODEL,)

    def identity(self) -> Settings:
        config = self.config(File.known_digest)
        chooses = may_choose_on_validation(config["keep"], config["trainer"])
        left_out = _NOT_IN_THE_KEY | (set() if chooses else _VALIDATION)
        return {
            "model": config["model"],
            "seed": config["seed_everything"],
            "trainer": {k: v for k, v in config["trainer"].items() if k not in left_out},
            "data": self.data.training_identity(),
            "judge": self.data.scoring_identity(self.data.validate_on[:1]) if chooses else None,
        }

    def rehearse(self, folder: Path) -> None:
        module, ranks = self.build()
        self.data.check_ranks(ranks)
        self.data.check_files(self.data.validate_on)
        module.check(self.data)
        module.checkpoint().write(folder / MODEL)

    def room(self, rehearsed: Path) -> Room:
        weights = super().room(rehearsed).kept
        panels = 1 + min(10, self._config["trainer"]["max_steps"])
        # A resume checkpoint holds Adam's two moments too, and is written beside the last one.
        return Room(weights + panels * _PANEL_BYTES, scratch=2 * 3 * weights)

    def run(self, folder: Path, launch: Launch) -> None:
        resume = folder / RESUME
        if (folder / MODEL).exists() and not resume.exists():
            return  # an earlier attempt was stopped while it was being published
        self.data.check_files(self.data.validate_on)
        self.launch(folder, launch, *([f"--ckpt_path={resume}"] if resume.exists() else []))
        if (folder / MODEL).exists():
            flush_to_disk(folder / MODEL)
            resume.unlink(missing_ok=True)


class Score(LightningJob):
    verb, command, config_name, outputs = "score", "test", "score.yaml", (SCORES,)
    incidental = True

    def identity(self) -> Settings:
        return {
            "model": self.config(File.known_digest)["model"],
            "data": self.data.scoring_identity(self.data.test_on),
            "names": self.data.scored_names(self.data.test_on),
        }

    def rehearse(self, folder: Path) -> None:
        self._placed_trainer()
        self.data.check_files(self.data.test_on)

    def room(self, rehearsed: Path) -> Room:
        return Room(3 * _PANEL_BYTES)

    def run(self, folder: Path, launch: Launch) -> None:
        self.launch(folder, launch, "--verbose=false")


@cache
def _parser() -> LightningArgumentParser:
    """The arguments that `fit` and `test` have in common."""
    parser = LightningArgumentParser(exit_on_error=False)
    parser.add_argument("--seed_everything", type=int, default=0)
    parser.add_lightning_class_args(Trainer, "trainer")
    parser.set_defaults({f"trainer.{key}": value for key, value in TRAINER_DEFAULTS.items()})
    parser.add_lightning_class_args(ScoringModule, "model", subclass_mode=True)
    parser.add_lightning_class_args(StreamsDataModule, "data", subclass_mode=True)
    add_stage_arguments(parser)
    return parser


@cache
def _with_defaults(config: str) -> Settings:
    with explaining_settings():
        settings = _parser().parse_object(json.loads(config))
    full = json.loads(_parser().dump(settings, "json", skip_unset=False, skip_validation=True))
    # The Trainer's defaults stay out, so that a new argument in Lightning changes no key.
    defaults = _parser().get_defaults().trainer
    full["trainer"] = {
        key: value for key, value in full["trainer"].items() if value != defaults[key]
    }
    return full
