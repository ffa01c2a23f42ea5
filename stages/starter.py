"""A first recipe for a user's own two datasets."""

from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from ..core.errors import abridge, require
from ..core.text import composed, to_yaml
from ..datamodules.dataset import Dataset
from ..datamodules.formats import Folder, Format
from ..datamodules.formats.drives import Shares, frame_number
from ..datamodules.formats.files import image_size
from .runner.class_paths import instantiate
from .runner.settings import Settings

_TEMPLATE = Path(__file__).with_name("starter.yaml.jinja")
_SIDES = {"segmentation": (224, 360), "classification": (32, 32)}
"""The least and the most that the shorter side gets."""
_VALIDATION, _SEEDS, _STRETCHES = 0.25, 200, 10


class Starter:
    """Looks at the datasets, and settles their classes, resolution and validation split."""

    def __init__(self, source: Settings, target: Settings, cache_dir: Path) -> None:
        self._entries, self._cache_dir = {"source": dict(source), "target": dict(target)}, cache_dir
        self.remarks: list[str] = []
        """What it has decided, in sentences."""
        self._share_class_file()
        self._source, self._target = map(self._dataset, self._entries)
        require(
            self._source.labels.task == self._target.labels.task,
            "The two formats are for different tasks. Choose both for segmentation, or neither.",
        )
        self._classes = self._match_classes()
        self._side = self._choose_resolution()
        if isinstance(self._target.layout, Folder) and not self._target.labelled("val"):
            self._hold_out()
        self._target = self._dataset("target")
        self._count_labels()

    def recipe(self) -> str:
        environment = Environment(
            undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
        )
        environment.filters["yaml"] = lambda value: to_yaml(value).rstrip()
        return environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
            remarks=[" ".join(remark.split()) for remark in self.remarks],
            data={"datasets": self._entries, "classes": self._classes},
            segments=self._target.labels.task == "segmentation",
            side=self._side,
            has_labels=bool(self._target.labelled("train")),
        )

    def _dataset(self, name: str) -> Dataset:
        layout = instantiate(Format, self._entries[name], name)
        dataset = Dataset.in_own_classes(name, layout, Path(), self._cache_dir)
        require(
            bool(dataset.labelled("train") if name == "source" else dataset.samples("train")),
            f"{dataset.folder} has no {'labelled ' * (name == 'source')}training image. "
            f"{layout.expectation} For other folder names, add --{name}-option masks=NAME, and "
            f"for another layout, --{name}-format.",
        )
        return dataset

    def _share_class_file(self) -> None:
        """A folder with no class file takes the other one's."""
        files = {}
        for name, entry in self._entries.items():
            layout = instantiate(Format, entry, name)
            if isinstance(layout, Folder) and not isinstance(layout.classes, list):
                files[name] = layout.class_file(layout.locate(Path(), self._cache_dir))
        for name, other in (("source", "target"), ("target", "source")):
            if name in files and not files[name] and files.get(other):
                self._entries[name]["classes"] = str(files[other])
                self.remarks.append(f"The {name} has no class file, so it uses the {other}'s.")

    def _match_classes(self) -> list[str]:
        """Those of the target that the source has, but for capitals, spaces and dashes."""
        theirs = {_spelling(name): name for name in self._source.classes}
        wanted = self._target.classes or self._source.classes
        partners = {name: theirs[_spelling(name)] for name in wanted if _spelling(name) in theirs}
        require(
            len(partners) >= 2,
            f"The source's classes ({abridge(self._source.classes, 30)}) and the target's "
            f"({abridge(wanted, 30)}) have fewer than two in common. Match them with "
            "--source-option 'rename={its name: the target's, ...}'.",
        )
        if respelt := {old: new for new, old in partners.items() if old != new}:
            given = self._entries["source"].get("rename") or {}
            rename = respelt | {old: respelt.get(new, new) for old, new in given.items()}
            own = self._source.layout.class_names(self._source.folder)
            self._entries["source"]["rename"] = {k: new for k, new in rename.items() if k in own}
        for side, names in (
            ("target", set(wanted) - partners.keys()),
            ("source", set(theirs.values()) - set(partners.values())),
        ):
            if names:
                self.remarks.append(
                    f"Only the {side} has {abridge(sorted(names), 30)}, which is left out. "
                    "To use a class, match it by the source's `rename`, and add it to `classes`."
                )
        return list(partners)

    def _choose_resolution(self) -> int:
        """Settle each `resize`. Gives the shortest side that either dataset then has."""
        least, most = _SIDES[self._target.labels.task]
        side = _working_side(self._target)
        if not {"resize", "scale"} & self._entries["target"].keys():
            side = min(max(side, least), most)
        for entry in self._entries.values():
            if "root" in entry and not {"resize", "scale"} & entry.keys():
                entry["resize"] = side
        return min(_working_side(self._dataset(name)) for name in self._entries)

    def _hold_out(self) -> None:
        """Find shares that give validation a quarter of the labels, in whole drives if it can."""
        names = [sample.name for sample in self._target.labelled("train")]
        given = Shares(**self._entries["target"].get("shares") or {})
        if len(names) < 2 or given.val:
            return
        numbers = defaultdict(list)
        for name in names:
            numbers[replace(given, stretch=None).group_of(name)].append(frame_number(name))
        span = max(max(drive) - min(drive) for drive in numbers.values())
        stretches = [given.stretch] if given.stretch else [None, max(span // _STRETCHES, 1), 1]
        seeds = [given.seed] if given.test else range(_SEEDS)
        for stretch in stretches:
            draws = (replace(given, val=_VALIDATION, seed=s, stretch=stretch) for s in seeds)
            shares = min(draws, key=lambda draw: _misfit(draw, names))
            if _misfit(shares, names) <= _VALIDATION:
                self._entries["target"]["shares"] = {k: v for k, v in asdict(shares).items() if v}
                unit = (
                    f"stretches of {stretch} frame number{'s' * (stretch > 1)}"
                    if stretch
                    else f"whole drives, of {abridge((repr(drive) for drive, _ in numbers), 3)},"
                )
                self.remarks.append(f"`shares` holds out {unit} for validation.")
                return

    def _count_labels(self) -> None:
        target = self._target
        train, val = len(target.labelled("train")), len(target.labelled("val"))
        self.remarks.append(
            f"The target has {len(target.samples('train'))} training images, {train} of them "
            f"labelled, and {val} labelled for validation."
        )
        if not val:
            self.remarks.append("Without those, the report cannot say which model is best.")


def _working_side(dataset: Dataset) -> int:
    return min(dataset.geometry.working_size(*image_size(dataset.samples("train")[0].image)))


def _misfit(shares: Shares, names: list[str]) -> float:
    """How far the share of the labels that is held out lies from the wish. Some must be."""
    names = names[:: 1 + len(names) // 500]
    held_out = sum(shares.split_of(name) == "val" for name in names) / len(names)
    return abs(held_out - _VALIDATION) if held_out else 1


def _spelling(name: str) -> str:
    return "".join(character for character in composed(name).casefold() if character not in " _-")
