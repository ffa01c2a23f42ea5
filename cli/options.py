"""Options that several commands take."""

from argparse import ArgumentParser


def add_allow_class(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--allow-class",
        action="append",
        default=[],
        metavar="CLASS_PATH",
        help="let a checkpoint name this class of yours; may be repeated",
    )
