"""The reader that `--format` and `--option` name."""

from argparse import Namespace
from pathlib import Path

from ..core.errors import UserError, require, suggest
from ..core.geometry import Geometry
from ..datamodules.formats import Format, MaskFormat
from ..stages.runner.class_paths import instantiate
from .options import key_values

_NAMES = {
    name.lower(): name
    for name in ("CamVid", "CARLA", "Cityscapes", "IDDA", "IdMasks", "StreetWorld")
}


def mask_reader(options: Namespace, root: Path | None, geometry: Geometry) -> MaskFormat:
    name = options.format
    require(
        "." in name or name.lower() in _NAMES,
        f"There is no format {name!r}. {suggest(name, _NAMES)}",
    )
    settings = {"class_path": _NAMES.get(name.lower(), name)}
    if root:
        require(root.is_dir(), f"There is no folder {root}. Check the path.")
        settings["root"] = str(root.absolute())
    reader = instantiate(Format, settings | key_values(options.option, "--option"), "format")
    if not isinstance(reader, MaskFormat):
        raise UserError(f"{name} reads no masks. Name a format for segmentation.")
    reader.geometry = geometry
    return reader
