"""What a late fusion gains, and where each expert counts (Mütze, section 5.5.8)."""

import json
import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...core.tables import Table, column, percent, percent_grid, write_csv
from ..charts import bars, figure, heat_map


def weight_table(
    heading: str, groups: Sequence[str], experts: Sequence[str], sums: NDArray[np.float64]
) -> Table:
    """Each expert's mean weight in each group that has pixels, from `(groups, experts)` sums."""
    return [
        {heading: group, "pixels": round(row.sum())}
        | dict(zip(experts, (row / row.sum()).tolist(), strict=True))
        for group, row in zip(groups, sums, strict=True)
        if row.any()
    ]


def write_fusion(scores: Path, experts: Mapping[str, Path], split: str, folder: Path) -> None:
    """Report on a split, such as `target/test`, from each network's `scores.json`."""
    paths = {**experts, "fusion": scores}
    records = {name: json.loads(path.read_text(encoding="utf-8")) for name, path in paths.items()}
    fusion = records["fusion"]
    classes, names, sums = (
        fusion["classes"],
        fusion["experts"],
        np.array(fusion["influence"][split]),
    )

    metrics = [("mIoU", "miou"), *((name, f"iou/{name}") for name in classes)]
    iou = [
        {"class": label}
        | {name: r["metrics"].get(f"{split}/{metric}", math.nan) for name, r in records.items()}
        for label, metric in metrics
    ]
    write_csv(iou, folder / "iou.csv")
    series = {name: percent(iou, name) for name in records}
    with figure(
        folder / "iou.png", "IoU in percent", 7, 1.3 + 0.16 * len(iou) * len(series)
    ) as canvas:
        bars(canvas.add_subplot(), column(iou, "class"), series)

    starts = fusion["border_distances"]
    bands = [f"{a} to {b}" for a, b in pairwise(starts)] + [f"{starts[-1]} or more"]
    for name, heading, table in (
        ("class", "true class", weight_table("class", classes, names, sums.sum(1))),
        ("distance", "pixels from a border", weight_table("distance", bands, names, sums.sum(0))),
    ):
        write_csv(table, folder / f"weight_by_{name}.csv")
        shares = percent_grid(table, names)
        title = f"Mean weight in percent, by {heading}"
        heat_map(folder / f"weight_by_{name}.png", title, column(table, name), names, shares)
