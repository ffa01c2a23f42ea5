"""`cuebridge init`."""

import shlex
from argparse import ArgumentParser
from pathlib import Path

from ..core.errors import require
from ..core.files import write_text
from .options import add_cache_dir, user_path

_DOMAINS = {"source": "the labelled simulator images", "target": "the real images"}


def main(command: str, arguments: list[str]) -> None:
    parser = ArgumentParser(
        prog="cuebridge init", description="Write a recipe for your own folders."
    )
    add = parser.add_argument
    for domain, meaning in _DOMAINS.items():
        add(f"--{domain}", metavar="DIR", type=user_path, required=True, help=meaning)
        add(
            f"--{domain}-format",
            metavar="NAME",
            default="folder",
            help="its reader (default: folder)",
        )
        meaning = "a setting of that reader; may be repeated"
        add(f"--{domain}-option", metavar="KEY=VALUE", action="append", default=[], help=meaning)
    add(
        "--out",
        metavar="FILE",
        type=user_path,
        default=Path("recipe.yaml"),
        help="(default: recipe.yaml)",
    )
    add_cache_dir(parser)
    options = parser.parse_args(arguments)
    require(not options.out.exists(), f"{options.out} exists. Name another file with --out.")

    from ..stages.starter import Starter
    from .readers import entry_of

    given = vars(options)
    source, target = (
        entry_of(given[f"{d}_format"], given[d], given[f"{d}_option"], f"--{d}-option")
        for d in _DOMAINS
    )
    starter = Starter(source, target, options.cache_dir)
    write_text(options.out, starter.recipe())
    print(*starter.remarks, sep="\n")
    print(f"Wrote {options.out}. Read it, and then: cuebridge run {shlex.quote(str(options.out))}")
