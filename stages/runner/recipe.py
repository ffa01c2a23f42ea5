"""A recipe: datasets, classes and stages, after all overrides."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from jsonargparse import ArgumentParser

from ...core.errors import require, suggest
from ...core.geometry import Geometry
from ...core.label_spaces import SPACES
from ...core.labels import LabelSpace
from ...core.text import read_yaml
from ...datamodules.dataset import Dataset
from ...datamodules.formats import Format
from ...datamodules.subsets import choose_labelled
from ...networks.base import allow_classes
from .class_paths import instantiate, parameters, resolve
from .contract import Stage
from .settings import (
    SettingError,
    Settings,
    check_keys,
    explaining_settings,
    merge,
    shipped_or_own,
)

SHIPPED = Path(__file__).parents[1] / "recipes"
_FOR_EVERY_STAGE = ("trainer", "data", "resume_seconds")


@dataclass
class General:
    """The top-level settings that are not stages. `docs/recipes.md` describes them."""

    datasets: dict[str, dict[str, Any]] = field(default_factory=dict)
    classes: list[str] | str | None = None
    class_subsets: dict[str, list[str]] = field(default_factory=dict)
    labelled: int | list[str] | None = None
    seed: int = 0
    groups: dict[str, list[str]] = field(default_factory=dict)


class Recipe:
    """Layers of settings, of which later ones win.

    A layer's `trainer`, `data` and `resume_seconds` go to every stage. They yield to the same
    layer's settings for one stage, and win over every earlier layer.
    """

    def __init__(
        self, name: str, layers: Sequence[Settings], data_root: Path, cache_dir: Path
    ) -> None:
        self.name, self.data_root, self.cache_dir = name, data_root, cache_dir
        merged = merge(*layers)
        general = [setting.name for setting in fields(General)]
        names = [k for k, v in merged.items() if isinstance(v, dict) and "class_path" in v]
        try:
            check_keys(merged, [*general, *_FOR_EVERY_STAGE, *names], "")
        except SettingError as error:
            raise SettingError(f"{error} A new stage needs a class_path.") from error
        for stage in names:
            require(
                str(stage).isidentifier() and stage not in (*general, *_FOR_EVERY_STAGE),
                f"{stage!r} cannot name a stage. Use a new name of letters, digits and _.",
            )

        self.general = _parse_general({key: merged[key] for key in general if key in merged})
        self._stage_settings = {stage: _stage_settings(stage, merged, layers) for stage in names}
        allow_classes(_named_classes(merged))
        self.stages: dict[str, Stage] = {
            stage: instantiate(Stage, settings, stage)
            for stage, settings in self._stage_settings.items()
        }
        self.layouts: dict[str, Format] = {
            dataset: instantiate(Format, settings, f"datasets.{dataset}")
            for dataset, settings in self.general.datasets.items()
        }
        self._datasets: dict[str, Dataset] = {}

    @classmethod
    def load(
        cls, recipe: str, configs: Iterable[Path], overrides: Settings, data_root: Path, cache: Path
    ) -> Recipe:
        """Read a shipped recipe or a file, and lay config files and then overrides over it."""
        path = shipped_or_own(recipe, SHIPPED, "recipe")
        layers = [*(_read_layer(file) for file in (path, *configs)), overrides]
        return cls(path.stem, layers, data_root.absolute(), cache.absolute())

    def with_labels(self, labelled: list[str], seed: int, target: Settings | None) -> Recipe:
        """A variant with another labelled subset and seed, and perhaps another entry `target`."""
        variant = copy.copy(self)
        variant.general = replace(self.general, labelled=labelled, seed=seed)
        variant.labels, variant.labelled = self.labels, labelled
        if target is not None:
            dataset = self.dataset("target", target)
            variant.general.datasets = self.general.datasets | {"target": target}
            variant.layouts = self.layouts | {"target": dataset.layout}
            variant._datasets = self._datasets | {"target": dataset}
        return variant

    def stage(self, name: str) -> Stage:
        known = [*self.stages, *self.general.groups]
        require(name in self.stages, f"{self.name} has no stage {name!r}. {suggest(name, known)}")
        return self.stages[name]

    def select(self, names: Sequence[str]) -> list[str]:
        """The stages that these names of stages and groups stand for. No name means all."""
        groups = self.general.groups
        stages = [stage for name in names or self.stages for stage in groups.get(name, [name])]
        require(bool(self.stages), f"{self.name} has no stages. Add an entry with a class_path.")
        for stage in stages:
            self.stage(stage)
        return stages

    @cached_property
    def labels(self) -> LabelSpace:
        """The classes of every stage. By default they are the target's own."""
        self.entry("target")
        target = self.layouts["target"]
        folder = target.locate(self.data_root, self.cache_dir)
        names = self.general.classes or target.renamed_classes(folder)
        if isinstance(names, str):
            require(
                names in SPACES, f"classes: there is no space {names!r}. {suggest(names, SPACES)}"
            )
            names = SPACES[names]
        require(
            bool(names), f"{folder} has no classes. Name them in `classes`. {target.expectation}"
        )
        for subset, members in self.general.class_subsets.items():
            strangers = sorted(set(members) - set(names))
            require(not strangers, f"class_subsets.{subset} names unknown classes: {strangers}.")
        return target.label_space(names)

    @cached_property
    def labelled(self) -> list[str]:
        """The target's training images whose labels may be used. All stages get the same ones."""
        wish = self.general.labelled
        if isinstance(wish, list):
            return wish
        return choose_labelled(self.dataset("target"), wish, self.general.seed)

    def entry(self, name: str) -> Settings:
        """A dataset's settings."""
        require(name in self.layouts, f"{self.name} needs an entry datasets.{name}. Add one.")
        return self.general.datasets[name]

    def dataset(self, name: str, entry: Settings | None = None) -> Dataset:
        """A dataset of the recipe, or the one that `entry` describes, in the recipe's classes."""
        if entry is not None:
            layout = instantiate(Format, entry, name)
            return Dataset(name, layout, self.labels, self.data_root, self.cache_dir)
        if name not in self._datasets:
            self._datasets[name] = self.dataset(name, self.entry(name))
        return self._datasets[name]

    def geometry(self, entry: Settings | None = None) -> Geometry:
        """That of the dataset which `entry` describes, or the target's."""
        layout = self.layouts["target"] if entry is None else instantiate(Format, entry, "dataset")
        return layout.geometry(layout.locate(self.data_root, self.cache_dir))

    def settings(self) -> Settings:
        """A recipe that gives this run with no override."""
        return asdict(self.general) | self._stage_settings


def _read_layer(path: Path) -> Settings:
    layer = read_yaml(path) or {}
    require(isinstance(layer, dict), f"{path} must hold settings as `key: value`.")
    return layer


def _parse_general(settings: Settings) -> General:
    labelled = settings.get("labelled")
    require(
        labelled != [] and not isinstance(labelled, float),
        f"labelled is {labelled}. Give a number of images, such as 18, or a list of their names.",
    )
    parser = ArgumentParser(exit_on_error=False)
    parser.add_class_arguments(General)
    with explaining_settings():
        general = General(**parser.parse_object(copy.deepcopy(settings)).as_dict())
    require(0 <= general.seed < 2**32, f"seed must be from 0 to 4294967295, not {general.seed}.")
    # The parser reads any text in them as YAML once more, and a folder named 2024 as a number.
    return replace(general, datasets=settings.get("datasets", {}))


def _stage_settings(name: str, merged: Settings, layers: Sequence[Settings]) -> Settings:
    accepted = parameters(resolve(str(merged[name]["class_path"]), name)[1])
    settings: Settings = {}
    inherited: Settings = {}
    for layer in layers:
        own = layer.get(name) or {}
        if not isinstance(own, dict):
            raise SettingError(f"{name} must hold settings as `key: value`, but is {own!r}.")
        shared = {key: layer[key] for key in _FOR_EVERY_STAGE if key in layer and key in accepted}
        # Naming another class drops the stage's own settings, but not those for every stage.
        inherited = merge(inherited, shared)
        settings = merge(inherited, merge(settings, merge(shared, own)))
    return settings


def _named_classes(settings: Any) -> list[str]:
    """The user wrote these names, so checkpoints may refer to them."""
    if not isinstance(settings, dict):
        return []
    own = [str(settings[key]) for key in ("class_path", "builder") if key in settings]
    return own + [name for value in settings.values() for name in _named_classes(value)]
