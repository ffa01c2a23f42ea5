"""`cuebridge predict`."""

from argparse import ArgumentParser

from ..core.errors import require
from .options import add_accelerator, add_allow_class, user_path

_EXTRAS = "overlay, confidence, outlier, translation, fusion or cityscapes"


def main(command: str, arguments: list[str]) -> None:
    parser = ArgumentParser(
        prog="cuebridge predict",
        description="Write a mask of class indices for each image, or a table of classes.",
    )
    add = parser.add_argument
    add("checkpoint", metavar="CHECKPOINT", type=user_path, help="a stage's, or an imported model")
    add(
        "input", metavar="INPUT", type=user_path, help="an image, a video, or a folder tree of them"
    )
    add("--out", metavar="DIR", type=user_path, required=True, help="where to write")
    add(
        "--extras",
        metavar="NAME",
        nargs="+",
        action="extend",
        default=[],
        help=f"also write {_EXTRAS}",
    )
    add("--overwrite", action="store_true", help="replace files in DIR, but never an input")
    meaning = "tile a working image of more pixels than this squared (default: 2048)"
    add("--tile", metavar="N", type=int, help=meaning)
    add_accelerator(parser)
    add_allow_class(parser)
    options = parser.parse_args(arguments)

    from ..inference import Predictor
    from ..networks import Pipeline
    from ..stages.process import keep_freed_memory

    keep_freed_memory()
    predictor = Predictor(
        options.checkpoint,
        accelerator=options.accelerator,
        tile=Pipeline.tile if options.tile is None else options.tile,
        allow=options.allow_class,
    )
    count, faults = predictor.write(
        options.input, options.out, options.extras, overwrite=options.overwrite
    )
    print(f"{options.out} holds the predictions for {count} image{'s' * (count != 1)}.")
    require(not faults, "\n".join([f"{len(faults)} could not be predicted:", *faults]))
