"""The tables of `cuebridge evaluate`."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text


def evaluation_tables(record: Mapping[str, Any], classes: Sequence[str]) -> list[Table]:
    """What `evaluate` found, in percent: by class, and then over all of them."""
    metrics = dict(record["metrics"])
    by_class = Table("class", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("IoU", "F1", "PQ"):
        by_class.add_column(heading, justify="right")
    for name in classes:
        if f"iou/{name}" in metrics:
            scores = (metrics.pop(f"{metric}/{name}") for metric in ("iou", "f1", "pq"))
            by_class.add_row(Text(name), *(f"{100 * score:.1f}" for score in scores))
    overall = Table(
        f"{record['images']} {record['split']} images", box=box.SIMPLE_HEAD, pad_edge=False
    )
    overall.add_column("%", justify="right")
    for name, score in metrics.items():
        overall.add_row(Text(name), f"{100 * score:.1f}")
    return [table for table in (by_class, overall) if table.row_count]
