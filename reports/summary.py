"""The table that closes a run."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

_HEADLINES = {"miou": "mIoU", "accuracy": "accuracy"}


def summary_table(stages: Mapping[str, Any]) -> Table:
    """Each stage's headline metric, in percent, from the `stages` of a `results.json`."""
    keys = list(dict.fromkeys(key for entry in stages.values() for key in entry["metrics"]))
    metric = next((m for m in _HEADLINES if any(key.endswith(f"/{m}") for key in keys)), "miou")
    shown = [
        key for key in keys if key.split("/")[2:] == [metric] and not key.startswith("source/")
    ]

    table = Table("stage", "", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    if not shown:
        table.caption = "No scores: the target has no labelled val or test split."
    for key in shown:
        heading = key.rpartition("/")[0].removeprefix("target/")
        table.add_column(Text(f"{heading}\n{_HEADLINES[metric]}"), justify="right", no_wrap=True)
    table.add_column("time", justify="right", no_wrap=True)
    table.columns[0].no_wrap = True
    for name, entry in stages.items():
        scores = (entry["metrics"].get(key) for key in shown)
        took = "reused" if entry["reused"] else str(timedelta(seconds=round(entry["seconds"])))
        cells = ["" if score is None else f"{100 * score:.1f}" for score in scores]
        table.add_row(Text(name), Text(entry["title"]), *cells, took)
    return table
