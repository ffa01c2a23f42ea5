"""`cuebridge import`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from ..core.errors import require
from .options import add_resize, geometry_of, key_values, user_path


def main(command: str, arguments: list[str]) -> None:
    _import(_parser().parse_args(arguments))


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="cuebridge import", description="Wrap your own trained model as a checkpoint."
    )
    add = parser.add_argument
    add("class_path", metavar="CLASS_PATH", help="module.Class, or a function that builds it")
    add("weights", metavar="WEIGHTS", type=user_path, help="its state_dict, or a .safetensors file")
    add("--out", metavar="FILE", type=user_path, required=True, help="the checkpoint to write")
    add("--classes", metavar="NAME", nargs="+", required=True, help="one per output, in order")
    # There is no default: a guess would give plausible but wrong predictions.
    rgb: dict[str, Any] = {"nargs": 3, "type": float, "metavar": ("R", "G", "B"), "required": True}
    add("--mean", **rgb, help="subtracted from RGB in [0, 1]; ImageNet's is 0.485 0.456 0.406")
    add("--std", **rgb, help="divides them after that; ImageNet's is 0.229 0.224 0.225")
    add("--task", choices=["segmentation", "classification"], default="segmentation")
    add("--arg", metavar="KEY=VALUE", action="append", default=[], help="a constructor argument")
    add("--stride", type=int, help="pad images to a multiple of this (32 for segmentation)")
    add_resize(parser)
    return parser


def _import(options: Namespace) -> None:
    from ..core.labels import LabelSpace
    from ..inference.importing import import_model
    from ..networks import ImportedNetwork
    from ..networks.base import allow_classes

    arguments, geometry = key_values(options.arg, "--arg"), geometry_of(options)
    require(
        max(*options.mean, *options.std) <= 1,
        "--mean and --std are for RGB in [0, 1]. Divide them by 255.",
    )
    names = [name.strip() for word in options.classes for name in word.split(",") if name.strip()]
    labels = LabelSpace(names, options.task)

    allow_classes([options.class_path])
    network = ImportedNetwork(
        len(labels),
        options.class_path,
        arguments,
        options.task,
        options.stride or (32 if options.task == "segmentation" else 1),
        tuple(options.mean),
        tuple(options.std),
    )
    import_model(network, options.weights, labels, geometry, options.out)
    print(
        f"Wrote {options.out}. To use it as the expert:\n  cuebridge run RECIPE "
        f"--stage_a.checkpoint={options.out} --allow-class {options.class_path}"
    )
