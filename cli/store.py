"""`cuebridge store list` and `cuebridge store prune`."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..core.errors import abridge
from .console import make_console
from .options import RUNS, add_store

if TYPE_CHECKING:
    from rich.table import Table

    from ..stages.runner.pruning import Entry


def main(command: str, arguments: list[str]) -> None:
    options = _parser().parse_args(arguments)

    from ..stages.runner.pruning import entries, finish_pruning, prune
    from ..stages.runner.store import Store

    console, store = make_console(), Store(options.store, RUNS / ".cache")
    shown = [entry for entry in entries(store) if options.action == "list" or entry.is_unused]
    if shown:
        console.print(_table(shown))
    if options.action == "list":
        unused = [entry for entry in shown if entry.is_unused]
        console.out(f"The store has {_amount(shown)}. Unused: {_amount(unused)}.")
    elif not shown:
        finish_pruning(store)
        console.out("Everything is in use. Delete the run folders that you do not need first.")
    elif options.yes or (sys.stdin.isatty() and input(f"Remove {_amount(shown)}? [y/N] ") == "y"):
        console.out(f"Removed {_amount(prune(store, {entry.folder for entry in shown}))}.")
    else:
        console.out(f"Nothing was removed. With --yes, {_amount(shown)} would be.")


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="cuebridge store")
    actions = parser.add_subparsers(required=True, dest="action")
    for action, meaning in (
        ("list", "show each stored job with its size and the runs that use it"),
        ("prune", "show what no run refers to and no process holds, and remove it"),
    ):
        add_store(actions.add_parser(action, help=meaning, description=f"{meaning.capitalize()}."))
    actions.choices["prune"].add_argument("--yes", action="store_true", help="do not ask")
    return parser


def _table(shown: Sequence[Entry]) -> Table:
    from rich import box, filesize
    from rich.table import Table
    from rich.text import Text

    table = Table("job", "size", "used by", box=box.SIMPLE_HEAD, pad_edge=False)
    for entry in shown:
        users = ["a running process"] * entry.is_held + [os.path.relpath(r) for r in entry.runs]
        name = entry.key if entry.folder.name == entry.key else f"{entry.key} (unfinished)"
        table.add_row(
            Text(name), filesize.decimal(entry.size), Text(abridge(users, 2) or "nothing")
        )
    return table


def _amount(shown: Sequence[Entry]) -> str:
    from rich import filesize

    size = filesize.decimal(sum(entry.size for entry in shown))
    return f"{len(shown)} job{'s' * (len(shown) != 1)} ({size})"
