"""`cuebridge fit`, `validate` and `test`."""

from argparse import ArgumentParser

from ..networks.base import allow_classes
from ..stages.lightning_cli import StageCLI
from .options import add_allow_class


def main(command: str, arguments: list[str]) -> None:
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    add_allow_class(parser)
    ours, lightnings = parser.parse_known_args(arguments)
    allow_classes(ours.allow_class)
    StageCLI([command, *lightnings])
