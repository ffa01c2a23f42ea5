"""The dataset that `--format`, `--root` and `--option` name."""

import inspect
import re
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.errors import require, suggest, warn
from ..core.text import read_yaml
from ..datamodules import formats
from ..datamodules.dataset import Dataset
from ..datamodules.formats import Format
from ..datamodules.formats.derived import Derived
from ..networks import Pipeline
from ..stages.runner.class_paths import instantiate, parameters, resolve
from ..stages.runner.settings import Settings, merge
from .options import geometry_of, key_values

_NAMES = {"pascalvoc": "VOC"} | {
    name.lower(): name
    for name, cls in vars(formats).items()
    if isinstance(cls, type) and issubclass(cls, Format) and not inspect.isabstract(cls)
    if not issubclass(cls, Derived | formats.StoredMasks)
}


def entry_of(name: str, root: Path | None, options: list[str], flag: str = "--option") -> Settings:
    """An entry for a recipe's `datasets`."""
    spelling = re.sub("[-_ ]", "", name.lower())
    require(
        "." in name or spelling in _NAMES, f"There is no format {name!r}. {suggest(name, _NAMES)}"
    )
    entry: Settings = {"class_path": _NAMES.get(spelling, name)}
    if "root" in parameters(resolve(entry["class_path"], "format")[1]):
        require(root is not None, "Name the dataset's folder with --root.")
    if root:
        require(root.is_dir(), f"There is no folder {root}. Check the path.")
        entry["root"] = str(root.absolute())
    return merge(entry, key_values(options, flag))


def dataset_for(pipeline: Pipeline, options: Namespace) -> Dataset:
    """The dataset in a checkpoint's classes, and read as its run read it if that is on record.

    Otherwise it has the checkpoint's geometry. What the options say wins over both.
    """
    entry = entry_of(options.format, options.root, options.option)
    recorded = _recorded_entry(options.checkpoint, entry)
    if {"resize", "scale"} & entry.keys():
        recorded = {k: value for k, value in recorded.items() if k not in ("resize", "scale")}
    entry = merge(recorded, entry)
    layout = instantiate(Format, entry, "format")
    own = layout.geometry(layout.locate(Path(), options.cache_dir))
    given: list[str] = [key for key in ("crop", "ignore") if key in entry]
    given += ["resize", "scale"] if {"resize", "scale"} & entry.keys() else []
    geometry = replace(pipeline.geometry, **{key: getattr(own, key) for key in given})
    borrowed = [key for key in ("crop", "ignore") if key not in given and getattr(geometry, key)]
    if borrowed and not recorded:
        off = " ".join(f"--option {key}=null" for key in borrowed)
        warn(f"The checkpoint's {' and '.join(borrowed)} applies. For another camera, add {off}.")
    if options.resize:
        geometry = replace(geometry, resize=geometry_of(options).resize, scale=None)
    place = Path(), options.cache_dir
    return Dataset(
        "format", layout, pipeline.labels, *place, may_lack_classes=True, geometry=geometry
    )


def recorded_scoring(checkpoint: Path, part: str) -> dict[str, Any]:
    """The arguments of the `model` or the `data` with which a run folder's stage was scored."""
    folder = checkpoint.resolve().parent
    configs = (folder.glob(pattern) for pattern in ("score.yaml", "*/episode*/seed*/score.yaml"))
    config = next((path for found in configs for path in sorted(found)), None)
    return read_yaml(config)[part]["init_args"] if config else {}


def _recorded_entry(checkpoint: Path, entry: Settings) -> Settings:
    data, class_path = (
        recorded_scoring(checkpoint, "data"),
        resolve(entry["class_path"], "format")[0],
    )
    for name, recorded in sorted(
        data.get("datasets", {}).items(), key=lambda item: item[0] != "target"
    ):
        if recorded["class_path"].endswith((".SuppliedClasses", ".SuppliedMasks")):
            recorded = recorded["init_args"]["base"]
        settings = recorded["init_args"]
        root = "root" in settings and Path(data["data_root"], Path(settings["root"]).expanduser())
        is_same = not root or root.resolve() == Path(entry.get("root", "")).resolve()
        if recorded["class_path"] == class_path and is_same:
            print(f"Reading it as the checkpoint's run read datasets.{name}.", file=sys.stderr)
            return settings
    return {}
