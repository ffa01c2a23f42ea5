"""Where the commands print."""

import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console


def make_console() -> Console:
    from rich.console import Console

    return Console(highlight=False, markup=False)


def printing_record(work: Callable[[], dict[str, Any]], *, as_json: bool) -> dict[str, Any]:
    """With `as_json`, the standard output holds the record that `work` gives, and nothing else."""
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        record = work()
    if as_json:
        print(json.dumps(record, indent=2))
    return record
