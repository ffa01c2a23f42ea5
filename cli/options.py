"""Options that several commands take."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import require

if TYPE_CHECKING:
    from ..core.geometry import Geometry

RUNS = Path("runs")


def user_path(text: str) -> Path:
    return Path(text).expanduser()


def add_allow_class(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--allow-class",
        action="append",
        default=[],
        metavar="CLASS_PATH",
        help="let a checkpoint name this class of yours; may be repeated",
    )


def add_store(parser: ArgumentParser) -> None:
    meaning = "finished stages, shared between runs (default: %(default)s)"
    parser.add_argument(
        "--store", metavar="DIR", type=user_path, default=RUNS / ".store", help=meaning
    )


def add_cache_dir(parser: ArgumentParser) -> None:
    meaning = "for decoded and derived images (default: %(default)s)"
    parser.add_argument(
        "--cache-dir", metavar="DIR", type=user_path, default=RUNS / ".cache", help=meaning
    )


def add_accelerator(parser: ArgumentParser) -> None:
    choices, meaning = ["auto", "cpu", "gpu"], "by default a CUDA GPU, if there is one"
    parser.add_argument("--accelerator", choices=choices, default="auto", help=meaning)


def add_resize(parser: ArgumentParser) -> None:
    meaning = "the working resolution: the shorter side, or height and width"
    parser.add_argument("--resize", metavar="N", type=int, nargs="+", help=meaning)


def add_format(parser: ArgumentParser, *, required: bool) -> None:
    add = parser.add_argument
    add(
        "--format", metavar="NAME", required=required, help="a reader, such as folder or cityscapes"
    )
    meaning = "a setting of the reader, such as version=0.9.14; may be repeated"
    add("--option", metavar="KEY=VALUE", action="append", default=[], help=meaning)


def add_dataset(parser: ArgumentParser) -> None:
    """A checkpoint, and a dataset to try it on."""
    add = parser.add_argument
    add("checkpoint", metavar="CHECKPOINT", type=user_path, help="a stage's, or an imported model")
    add_format(parser, required=True)
    add("--root", metavar="DIR", type=user_path, help="the dataset's folder (streetworld has none)")
    for add_option in (add_resize, add_accelerator, add_cache_dir, add_allow_class):
        add_option(parser)


def geometry_of(options: Namespace) -> Geometry:
    from ..core.geometry import Geometry

    resize = options.resize or [None]
    require(len(resize) <= 2, "--resize takes the shorter side, or height and width.")
    return Geometry(tuple(resize) if len(resize) == 2 else resize[0])


def key_values(pairs: list[str], option: str) -> dict[str, Any]:
    """Each value is read as YAML. A key may be dotted."""
    from ..core.text import parse_yaml
    from ..stages.runner.settings import merge, nested

    values: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        require(bool(equals), f"Write {option} as KEY=VALUE, not {pair!r}.")
        values = merge(values, nested(key, parse_yaml(text, f"The value of {option} {key}")))
    return values
