"""The reader that `--format` and `--option` name."""

from argparse import Namespace
from pathlib import Path

from ..core.errors import UserError, require, suggest
from ..core.geometry import Geometry
from ..datamodules import formats
from ..datamodules.formats import Format, MaskFormat
from ..stages.runner.class_paths import instantiate
from .options import key_values

_NAMES = {
    cls.__name__.lower(): cls.__name__
    for cls in (formats.CamVid, formats.CARLA, formats.Cityscapes, formats.IDDA, formats.IdMasks)
}


def mask_reader(options: Namespace, root: Path, geometry: Geometry) -> MaskFormat:
    name = options.format
    require(
        "." in name or name.lower() in _NAMES,
        f"There is no format {name!r}. {suggest(name, _NAMES)}",
    )
    require(root.is_dir(), f"There is no folder {root}. Check the path.")
    settings = {"class_path": _NAMES.get(name.lower(), name), "root": str(root.absolute())}
    reader = instantiate(Format, settings | key_values(options.option, "--option"), "format")
    if not isinstance(reader, MaskFormat):
        raise UserError(f"{name} reads no masks. Name a format for segmentation.")
    reader.geometry = geometry
    return reader
