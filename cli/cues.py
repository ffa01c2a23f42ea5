"""`cuebridge cues`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import require
from .options import (
    add_accelerator,
    add_cache_dir,
    add_format,
    add_resize,
    geometry_of,
    user_path,
)

if TYPE_CHECKING:
    from ..datamodules.cues.redrawing import Redrawer

_MASK_FOLDERS = [
    "*masks",
    "*labels",
    "*annot",
    "annotations",
    "gt",
    "gtFine",
    "gtCoarse",
    "Segmentation[CO]*",
    "boundaries",
]
_SCHEME = {
    "contrast": "structure much stronger than this stops the flow across it (default: 1/15)",
    "time_step": "how far a step goes; it must stay below 0.25 (default: 0.2)",
    "sigma": "of the 5x5 Gaussian, in pixels (default: the root of 5)",
    "stencil": "from 0 for differences along the axes to 0.5 for diagonal ones (default: 0.49)",
}
_TEXTURE = {
    "cells": "Voronoi cells per image (default: 24)",
    "min_area": "segments of fewer pixels are dropped (default: 36)",
    "max_copies": "how often a segment of the rarest classes is cut out (default: 16)",
    "per_image": "finished images for each labelled one (default: 1)",
    "seed": "decides everything random (default: 0)",
}


def main(command: str, arguments: list[str]) -> None:
    options = _parser().parse_args(arguments)
    options.run(options)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="cuebridge cues",
        description="Make a cue dataset from any folder. The same command resumes it.",
    )
    commands = parser.add_subparsers(required=True, metavar="eed|hed|texture|compare")

    def command(name: str, run: Any, meaning: str, **inputs: str) -> ArgumentParser:
        own = commands.add_parser(name, help=meaning, description=meaning.capitalize() + ".")
        for key, text in (inputs | {"output": "a new folder"}).items():
            own.add_argument(key, metavar=key.upper(), type=user_path, help=text)
        own.set_defaults(run=run)
        return own

    images = "an image, or a folder with images in it or below it"
    eed = command("eed", _diffuse, "smooth texture away by edge-enhancing diffusion", input=images)
    meaning = "with several numbers, OUTPUT has a folder for each (default: 8192)"
    eed.add_argument("--steps", metavar="N", type=int, nargs="+", action="extend", help=meaning)
    _add_numbers(eed, _SCHEME, float)

    hed = command("hed", _trace, "draw edge maps, dark on white", input=images)
    meaning = "a hed stage's checkpoint, the public PyTorch weights, or hf://OWNER/REPOSITORY/FILE"
    hed.add_argument("--weights", metavar="FILE", required=True, help=meaning)

    labelled = "a folder with images/ and masks/ of class ids, or a dataset in --format"
    texture = command("texture", _recompose, "make Voronoi mosaics of textures", input=labelled)
    add_format(texture, required=False)
    _add_numbers(texture, _TEXTURE, int)
    add_cache_dir(texture)

    for redrawing in (eed, hed):
        meaning = f"sub-folders that hold masks, not images (default: {' '.join(_MASK_FOLDERS)})"
        redrawing.add_argument(
            "--masks", metavar="PATTERN", nargs="*", default=_MASK_FOLDERS, help=meaning
        )
        add_accelerator(redrawing)
    for deriving in (eed, hed, texture):
        add_resize(deriving)
    study = "a study's folder, such as runs/camvid-cues/latest/cues"
    command("compare", _compare, "set two studies side by side", first=study, second="another")
    return parser


def _add_numbers(parser: ArgumentParser, meanings: dict[str, str], kind: type) -> None:
    for name, meaning in meanings.items():
        parser.add_argument(f"--{name.replace('_', '-')}", metavar="N", type=kind, help=meaning)


def _given(options: Namespace, names: dict[str, str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _diffuse(options: Namespace) -> None:
    from ..core.devices import choose_device
    from ..datamodules.cues.diffusion import THESIS_STEPS, Scheme
    from ..datamodules.cues.redrawing import Diffuser

    steps, scheme = options.steps or [THESIS_STEPS], Scheme(**_given(options, _SCHEME))
    device = choose_device(options.accelerator)
    _redraw(options, Diffuser(steps, scheme, geometry_of(options), device))


def _trace(options: Namespace) -> None:
    from ..core.devices import choose_device
    from ..datamodules.cues.redrawing import EdgeTracer
    from ..inference.hed_weights import load_edge_detector, locate_weights

    detector = load_edge_detector(locate_weights(options.weights))
    _redraw(options, EdgeTracer(detector, geometry_of(options), choose_device(options.accelerator)))


def _redraw(options: Namespace, redrawer: Redrawer) -> None:
    from ..datamodules.cues.folders import redraw_folder

    _announce(redraw_folder(options.input, options.output, redrawer, options.masks), options.output)


def _recompose(options: Namespace) -> None:
    from ..core.labels import INLIER, LabelSpace
    from ..datamodules.cues.folders import recompose_folder
    from ..datamodules.cues.texture import Texture
    from ..datamodules.dataset import Dataset
    from ..datamodules.formats import Folder, Format
    from ..stages.runner.class_paths import instantiate
    from .readers import entry_of

    texture = Texture(**_given(options, _TEXTURE))
    entry = entry_of(options.format or "folder", options.input, options.option)
    entry |= {"resize": geometry_of(options).resize} if options.resize else {}
    reader = instantiate(Format, entry, "format")
    require(
        reader.task == "segmentation", f"{options.format} reads no masks. Name a format that does."
    )
    names = reader.renamed_classes(reader.locate(Path(), options.cache_dir))
    if are_numbered := isinstance(reader, Folder) and not names:
        names = reader.classes = [f"class {index}" for index in range(INLIER)]
    dataset = Dataset("input", reader, LabelSpace(names), Path(), options.cache_dir)
    count = recompose_folder(dataset, options.output, texture, classes_are_named=not are_numbered)
    if not are_numbered:
        print("Mask ids:", ", ".join(f"{index} {name}" for index, name in enumerate(names)))
    _announce(count, options.output)


def _compare(options: Namespace) -> None:
    from ..reports.cues.comparison import write_comparison

    tables = {str(study): study / "miou.csv" for study in (options.first, options.second)}
    require(len(tables) == 2, "Name two different studies.")
    require(
        not any(options.output.glob("comparison.*")),
        f"{options.output} holds a comparison already. Choose a new folder.",
    )
    write_comparison(tables, options.output)
    print(f"The table and its picture are in {options.output}")


def _announce(count: int, folder: Path) -> None:
    print(f"{folder} holds the result for {count} image{'s' * (count != 1)}.")
