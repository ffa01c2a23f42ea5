"""The table that closes a run."""

import re
from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from ..core.tables import deviation, mean

HEADLINES = {"miou": "mIoU", "accuracy": "accuracy"}
_OUTLIER_METRICS = {
    "ap": "AP",
    "fpr95": "FPR95",
    "auroc": "AUROC",
    "detected": "detected",
    "false_alarms": "false\nalarms",
}


def summary_table(stages: Mapping[str, Any], datasets: Collection[str]) -> Table:
    """Each stage's headline metric on these datasets but the source, with one row for its seeds.

    `stages` is that entry of a `results.json`.
    """
    keys = dict.fromkeys(key for entry in stages.values() for key in entry["metrics"])
    metric = next((m for m in HEADLINES if any(key.endswith(f"/{m}") for key in keys)), "miou")
    shown = [
        key
        for key in keys
        if key.split("/")[2:] == [metric] and key.split("/")[0] in {*datasets} - {"source"}
    ]

    table = Table("stage", "", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    if any("checkpoint" in entry and not entry["metrics"] for entry in stages.values()):
        table.caption = "No scores: the target has no labelled val or test split."
    for key in shown:
        heading = key.rpartition("/")[0].removeprefix("target/")
        table.add_column(Text(f"{heading}\n{HEADLINES[metric]}"), justify="right", no_wrap=True)
    table.add_column("time", justify="right", no_wrap=True)
    table.columns[0].no_wrap = True

    rows: dict[str, list[Any]] = {}
    for name, entry in stages.items():
        rows.setdefault(re.sub(r"/seed\d+$", "", name), []).append(entry)
    for name, seeds in rows.items():
        seconds = [entry["seconds"] for entry in seeds if not entry["reused"]]
        took = str(timedelta(seconds=round(sum(seconds)))) if seconds else "reused"
        took = "waiting" if any("waiting" in entry for entry in seeds) else took
        cells = [
            _spread([e["metrics"][key] for e in seeds if key in e["metrics"]]) for key in shown
        ]
        table.add_row(Text(name), Text(seeds[0]["title"]), *cells, took)
    return table


def outlier_table(stages: Mapping[str, Any]) -> Table | None:
    """What each outlier head finds in each split, in percent, by the score that it flags with."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("stage and split", overflow="fold")
    for heading in _OUTLIER_METRICS.values():
        table.add_column(heading, justify="right", no_wrap=True)
    for name, entry in stages.items():
        metrics = entry["metrics"]
        splits = [key.rpartition("/")[0] for key in metrics if key.endswith("/false_alarms")]
        if splits:
            table.add_row(Text(name))
        for split in splits:
            found = (metrics.get(f"{split}/{metric}") for metric in _OUTLIER_METRICS)
            cells = ("" if value is None else f"{100 * value:.1f}" for value in found)
            table.add_row(Text(f"  {split}"), *cells)
    return table if table.row_count else None


def _spread(scores: list[float]) -> str:
    middle = f"{100 * mean(scores):.1f}" if scores else ""
    return f"{middle} ± {100 * deviation(scores):.1f}" if len(scores) > 1 else middle
