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
    add("--format", metavar="NAME", required=required, help="a reader, such as camvid or idda")
    meaning = "a setting of the reader, such as version=0.9.14; may be repeated"
    add("--option", metavar="KEY=VALUE", action="append", default=[], help=meaning)


def geometry_of(options: Namespace) -> "Geometry":
    from ..core.geometry import Geometry

    resize = options.resize or [None]
    require(len(resize) <= 2, "--resize takes the shorter side, or height and width.")
    return Geometry(tuple(resize) if len(resize) == 2 else resize[0])


def key_values(pairs: list[str], option: str) -> dict[str, Any]:
    """Each value is read as YAML."""
    from ..core.text import parse_yaml

    values = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        require(bool(equals), f"Write {option} as KEY=VALUE, not {pair!r}.")
        values[key] = parse_yaml(text, f"The value of {option} {key}")
    return values
